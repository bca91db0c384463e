//! Ironbloom's data structures. Nothing here knows about Redis.
//!
//! Each structure has a folder, with its specification on top of `mod.rs`. The other modules are
//! what they share.

pub mod bloom;
pub mod count_min;
pub mod cuckoo;
pub mod t_digest;
pub mod top_k;

pub mod embedding;
pub mod limits;

mod bulk;
mod error;
mod kernel;
mod layout;
mod memory;
mod persist;

pub use error::{Error, Result};
pub use layout::Layout;
