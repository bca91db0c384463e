//! Quantiles of a stream: a t-digest (Dunning and Ertl, 2019), in RedisBloom's format.
//!
//! A digest keeps its first 6 × compression + 8 values exactly. After that it is a short list of
//! nodes, each the mean and the weight of some neighbouring values. Nodes are the lighter the
//! nearer they are to either end, so that the tails stay sharp.
//!
//! - A new value goes straight into the node whose stretch it falls in. Nothing waits in a buffer.
//! - A node that has grown too heavy for its place is cut in two.
//! - When the list is full, light neighbours are joined.
//!
//! Invariant: each step depends only on the value and on what a digest saves. So a query, a save
//! or a reload changes no later answer, and neither does the way that values are batched.
//!
//! | Module          | Job |
//! |-----------------|-----|
//! | `plain`         | The calls that applications make. [`TDigest`] has an example |
//! | `raw`           | A digest with or without a window |
//! | `window`        | The digest of a window's slices |
//! | `digest`        | A digest of either age |
//! | `exact`         | A young digest's values |
//! | `summary`       | An older one's nodes, and how a value enters them |
//! | `node`          | A node, and lists of them |
//! | `sizing`        | How many nodes there may be, and how heavy |
//! | `search`        | Which node a value belongs to |
//! | `cutting`       | Making a heavy node lighter |
//! | `joining`       | Making the nodes fewer |
//! | `segment`       | Where a node's values are taken to lie |
//! | `interpolation` | Straight lines that do not overflow |
//! | `query`         | Quantiles, ranks and means |
//! | `merge`         | One digest from several |
//! | `format`        | RedisBloom's snapshot format |

mod cutting;
pub(crate) mod digest;
mod exact;
mod format;
mod interpolation;
mod joining;
mod merge;
mod node;
mod plain;
mod query;
pub(crate) mod raw;
mod search;
mod segment;
mod sizing;
mod summary;
mod window;

pub use digest::{DEFAULT_COMPRESSION, MAX_COMPRESSION};
pub use plain::TDigest;
