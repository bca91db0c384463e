//! What a layout says of one sub-filter.

use bytemuck::Pod;

use crate::Result;
use crate::kernel::hash::Hash;
use crate::memory::{ArraySource, Segments};

/// A sub-filter's dimensions.
pub(super) trait Shape: Copy {
    type Probe: Probe;

    fn capacity(&self) -> u64;
    fn rounds(&self) -> u32;
    fn hashes(&self) -> u32;
    fn memory(&self) -> usize;
    fn error_with(&self, items: u64) -> f64;
    fn allocate(&self, arrays: &mut ArraySource) -> Result<Segments>;
    fn probe(&self) -> Self::Probe;
}

/// Where an item's bits are, with all that does not depend on the item worked out.
pub(super) trait Probe: Copy {
    /// What one round reads.
    type Cell: Pod;

    /// Whether its array is always in one piece.
    const IS_WHOLE: bool;
    /// The rounds that most absent items fail in.
    const EAGER_ROUNDS: u32;
    /// The rounds that hardly any absent item passes.
    const WEEDING_ROUNDS: u32;

    /// A cell, and a pattern of bits in it.
    fn pick(self, hash: Hash, round: u32) -> (usize, u64);
    fn has(self, cell: Self::Cell, pattern: u64) -> bool;
    fn with(self, cell: Self::Cell, pattern: u64) -> Self::Cell;
}
