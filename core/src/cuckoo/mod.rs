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
//! | Module       | Job |
//! |--------------|-----|
//! | `table`      | One table's array and dimensions |
//! | `slots`      | Searching slots of any width, and eviction |
//! | `filter`     | Lookups, adds, deletes and growth over the tables, for any layout |
//! | `native`     | Our layout: sized for an error rate, with exact counts for repeated items |
//! | `repeats`    | Those counts |
//! | `redisbloom` | RedisBloom's layout and encoding |
//! | `encoding`   | The native header, and which encoding a filter takes |

mod format;
mod geometry;
mod layout;
mod options;
mod placement;
mod plain;
pub(crate) mod raw;
mod repeats;
mod sizing;
mod slots;
mod table;
pub(crate) mod tables;

pub use options::{CuckooOptions, MAX_ERROR, MAX_TABLES, MIN_ERROR};
pub use tables::CuckooInfo;
pub use plain::Cuckoo;
