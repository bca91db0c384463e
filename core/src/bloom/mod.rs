//! A scalable Bloom filter (Almeida, Baquero, Preguiça and Hutchison, 2007).
//!
//! A filter is a chain of sub-filters. An item is present if any of them has it. Adds go to the
//! last one, and when that holds its capacity, a larger and stricter one is appended. The asked
//! error rate is a budget that all of them share, so it holds after any growth.
//!
//! Invariant: bits are only ever set, so an added item is always found.
//!
//! [`Bloom`] has an example. Inside, a call goes down this list:
//!
//! | Module       | Job |
//! |--------------|-----|
//! | `plain`      | The calls that applications make |
//! | `raw`        | A filter of any kind |
//! | `window`     | Native chains in rotation, so that items expire |
//! | `chain`      | Lookups, adds and growth, for any layout |
//! | `search`     | The order in which sub-filters and rounds are tried |
//! | `prober`     | The loops that test and set the bits of one `sub_filter` of any `shape` |
//! | `layout`     | Where an item's bits are: ours, in a few cache lines, and RedisBloom's |
//!
//! Beside them, `sizing` has the error model, `merge` the union of filters, `shared` their filling
//! by many threads, and `format` their stored forms.

mod chain;
mod format;
mod layout;
mod merge;
mod options;
mod plain;
mod prober;
pub(crate) mod raw;
mod search;
mod shape;
mod shared;
mod sizing;
mod sub_filter;
mod window;

pub use chain::SubFilterInfo;
pub use options::{BloomOptions, MAX_ERROR, MAX_SUB_FILTERS, MIN_NATIVE_ERROR};
pub use plain::Bloom;
pub use shared::{SharedBloom, fill_together};

pub use crate::window::MAX_WINDOW_SECONDS;
