//! What the structures' hot loops share: batches, vector paths, hashes and grids.

pub mod batch;
pub(crate) mod divisor;
pub(crate) mod grid;
pub(crate) mod hash;
pub(crate) mod prefetch;
pub(crate) mod selection;
pub mod vector;
