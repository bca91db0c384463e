#![doc = include_str!("../README.md")]
#![deny(missing_docs)]

pub mod bloom;
pub mod count_min;
pub mod cuckoo;
pub mod embedding;
pub mod limits;
pub mod t_digest;
pub mod top_k;

mod bulk;
mod change_log;
mod error;
mod kernel;
mod layout;
mod memory;
mod persist;
mod plain;
mod sketch;
mod window;

pub use bloom::Bloom;
pub use count_min::CountMin;
pub use cuckoo::Cuckoo;
pub use error::{Error, Result};
pub use layout::Layout;
pub use t_digest::TDigest;
pub use top_k::TopK;
pub use window::Window;
