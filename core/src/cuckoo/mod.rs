//! A cuckoo filter (Fan, Andersen, Kaminsky and Mitzenmacher, 2014) that grows.
//!
//! A table is an array of buckets of a few slots. An item is a short fingerprint in one of two
//! buckets, and either bucket can be computed from the other and the fingerprint, so a
//! fingerprint can be moved to make room. A filter that runs out of room appends a table.
//!
//! Invariant: two items that collide in a table collide in every older one, and a delete takes
//! the newest match. If that slot was another item's, the other item matches the slot that the
//! deleted one left in the same or an older table. So a delete never loses another item.
//!
//! [`Cuckoo`] has an example. Inside, a call goes down this list:
//!
//! | Module      | Job |
//! |-------------|-----|
//! | `plain`     | The calls that applications make |
//! | `raw`       | A filter of either layout |
//! | `lookups`, `writes` | The loops over a filter's `tables`, for any layout |
//! | `layout`    | Ours, which is sized for an error rate, and RedisBloom's |
//! | `placement` | Eviction, and moving fingerprints to older tables |
//! | `slots`     | Searching slots of any width |
//!
//! Beside them, `table` and `geometry` describe one table, `sizing` chooses its size, `repeats`
//! counts the copies that it does not hold, and `format` stores it all.

mod current_error;
mod format;
mod geometry;
mod layout;
mod lookups;
mod options;
mod placement;
mod plain;
pub(crate) mod raw;
mod repeats;
mod sizing;
mod slots;
mod table;
pub(crate) mod tables;
mod writes;

pub use options::{CuckooOptions, MAX_ERROR, MAX_TABLES, MIN_ERROR};
pub use plain::Cuckoo;
pub use tables::CuckooInfo;
