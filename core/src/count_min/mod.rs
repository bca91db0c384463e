//! A count-min sketch (Cormode and Muthukrishnan, 2005), in RedisBloom's layout.
//!
//! An increment adds to one 32-bit counter in each row, and the estimate is the least of them.
//! It exceeds the true count by more than 2 / width of the total with probability 2^-depth.
//!
//! Invariant: an estimate is never below the true count. So a counter never wraps, and one that
//! is full stays full, since it no longer says how much it holds.
//!
//! [`CountMin`] has an example.

mod format;
pub(crate) mod merge;
mod plain;
pub(crate) mod raw;

pub use plain::CountMin;
pub use raw::dimensions;
