//! Storing the structures: fields, headers, chunks and files.

pub mod chunks;
mod fields;
pub mod file;
mod headers;
mod value;

pub(crate) use fields::{Digest, narrow};
pub use fields::{Field, Fields, Sink, Source};
pub(crate) use headers::{Magic, Reader, Writer, record};
pub use value::{Format, Value};
