//! From files as people have them to batches of items.
//!
//! | Module | Job |
//! |---|---|
//! | `files` | A pass over all of the input |
//! | `source` | A file's or a pipe's bytes, more than once |
//! | `decoding` | Decompression, and UTF-16 |
//! | `cutting` | Cutting the text into batches of whole lines or rows |
//! | `workers` | Batches to all cores, and their results back in order |
//! | `batch`, `table` | A batch's lines or a column's cells, as `rules` allows them. `header` finds the column |
//!
//! Where a file can be read in two ways, reading stops with its name, the line, and the flag of
//! `options` that settles it. An item is never quoted, since it may be a password.

mod batch;
mod cutting;
mod decoding;
mod files;
mod header;
mod options;
mod rules;
mod source;
mod table;
mod workers;

pub use batch::Entry;
pub use files::Input;
pub use options::Reading;
pub use source::is_standard_stream;
