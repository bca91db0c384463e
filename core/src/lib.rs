//! Ironbloom's data structures. Nothing here knows about Redis.
//!
//! Each structure has a folder, with its specification on top of `mod.rs`. The other modules are
//! what they share.

pub mod bloom;
pub mod count_min;
pub mod cuckoo;
pub mod t_digest;
pub mod top_k;

pub mod batch;
pub mod budget;
pub mod bulk;
pub mod codec;
pub mod cpu;
mod divisor;
mod error;
mod grid;
mod hash;
pub mod storage;
pub mod transfer;
mod value;

pub use error::{Error, Result};
pub use value::{Format, Value};

/// The most items that a filter, or one of its stages, can be sized for.
pub const MAX_CAPACITY: u64 = 1 << 48;

/// The largest factor by which a filter's next stage can exceed its last.
pub const MAX_EXPANSION: u16 = 32_768;

/// Whose hashing, sizing and encoding a filter uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Native,
    RedisBloom,
}

impl Layout {
    pub const ALL: [Self; 2] = [Self::Native, Self::RedisBloom];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::RedisBloom => "redisbloom",
        }
    }
}
