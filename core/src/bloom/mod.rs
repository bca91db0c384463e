//! A scalable Bloom filter (Almeida, Baquero, Preguiça and Hutchison, 2007).
//!
//! A filter is a chain of sub-filters. An item is present if any of them has it. Adds go to the
//! last one, and when that holds its capacity, a larger and stricter one is appended. The asked
//! error rate is a budget that all of them share, so it holds after any growth.
//!
//! Invariant: bits are only ever set, so an added item is always found.
//!
//! | Module       | Job |
//! |--------------|-----|
//! | `chain`      | Lookups, adds and growth, for any layout |
//! | `sub_filter` | The loops that probe one sub-filter, for any layout |
//! | `native`     | Our layout: a few cache lines an item |
//! | `sizing`     | Its error model, and the size that a rate needs |
//! | `redisbloom` | RedisBloom's layout and encoding |
//! | `window`     | Native chains in rotation, so that items expire |
//! | `merge`      | The union of native filters |
//! | `encoding`   | The native header, and which encoding a filter takes |

mod chain;
mod format;
mod layout;
mod merge;
mod options;
mod plain;
pub(crate) mod raw;
mod sizing;
mod sub_filter;
mod window;

pub use chain::SubFilterInfo;
pub use options::{BloomOptions, MAX_ERROR, MAX_SUB_FILTERS, MAX_WINDOW_SECONDS, MIN_NATIVE_ERROR};
pub use plain::Bloom;
