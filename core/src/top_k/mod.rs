//! The most frequent items of a stream, in the cells of RedisBloom's HeavyKeeper (Gong et al.,
//! 2018).
//!
//! A cell is a fingerprint and a count. An item has a cell to choose from in each row, and counts
//! in one of them. If it has none, it wears down the lowest: each unit of its weight takes 1 from
//! a count c with probability decay^c, but at least 1/4, and it takes over a cell that reaches 0.
//!
//! A leader's cell is hardly ever the lowest of another item's, so it keeps an exact count. A late
//! item pays at most four times its lowest cell to get in. With the default dimensions that is
//! under 1/k of all weight, and so is the least count on the list. So an item with over 2/k of the
//! weight is listed, whenever it comes.
//!
//! Invariant: all randomness comes from a generator whose state is saved with the sketch, so a
//! replica or a reloaded key makes the same draws.
//!
//! | Module     | Job |
//! |------------|-----|
//! | `plain`    | The calls that applications make. [`TopK`] has an example |
//! | `raw`      | A sketch with or without a window |
//! | `keeper`   | Counting in the cells |
//! | `merge`    | The leaders of several sketches |
//! | `window`   | The leaders of a window's slices |
//! | `totals`   | The counts of its closed slices |
//! | `decay`    | The draws that wear a count down |
//! | `list`     | The k leaders: a heap with an index |
//! | `format`   | RedisBloom's snapshot format |

mod decay;
mod format;
pub(crate) mod keeper;
mod list;
mod merge;
mod options;
mod plain;
pub(crate) mod raw;
mod totals;
mod window;

pub use options::{MAX_K, TopKOptions};
pub use plain::TopK;
