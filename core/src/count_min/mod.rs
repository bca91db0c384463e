//! A count-min sketch (Cormode and Muthukrishnan, 2005), in RedisBloom's layout.
//!
//! An increment adds to one counter in each row, and the estimate is the least of them.
//! It exceeds the true count by more than 2 / width of the total with probability 2^-depth.
//!
//! Invariant: an estimate is never below the true count. So a counter never wraps, and one that
//! is full stays full, since it no longer says how much it holds.
//!
//! [`CountMin`] has an example.

pub(crate) mod counters;
mod format;
mod merge;
mod plain;
pub(crate) mod raw;
mod window;

pub use counters::{CellSize, dimensions};
pub use plain::CountMin;
