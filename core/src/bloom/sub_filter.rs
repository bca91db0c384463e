//! One sub-filter of any layout: its shape, its bits and its count.

use super::prober::Prober;
use super::shape::Shape;
use crate::Result;
use crate::error::ensure;
use crate::kernel::batch::BLOCK;
use crate::kernel::hash::Hash;
use crate::kernel::selection::Selection;
use crate::limits::{CAPACITIES, MAX_CAPACITY};
use crate::memory::{ArraySource, HasArray, Segments};

pub(super) struct SubFilter<S> {
    pub shape: S,
    pub bits: Segments,
    pub items: u64,
}

impl<S> HasArray for SubFilter<S> {
    #[inline(always)]
    fn array(&self) -> &Segments {
        &self.bits
    }

    fn array_mut(&mut self) -> &mut Segments {
        &mut self.bits
    }
}

impl<S: Shape> SubFilter<S> {
    pub fn new(shape: S, arrays: &mut ArraySource) -> Result<Self> {
        ensure(CAPACITIES.contains(&shape.capacity()), "a capacity is out of range")?;
        Ok(Self { bits: shape.allocate(arrays)?, shape, items: 0 })
    }

    pub fn with_items(self, items: u64) -> Result<Self> {
        ensure(items <= 2 * MAX_CAPACITY, "an item count is out of range")?;
        Ok(Self { items, ..self })
    }

    #[inline(always)]
    pub fn prober(&self) -> Prober<'_, S::Probe, false> {
        Prober::new(self.shape.probe(), self.shape.rounds(), self.bits.view())
    }

    #[inline(always)]
    fn prober_mut(&mut self) -> Prober<'_, S::Probe, true> {
        Prober::new(self.shape.probe(), self.shape.rounds(), self.bits.view_mut())
    }

    #[inline(always)]
    fn room(&self) -> u64 {
        self.shape.capacity().saturating_sub(self.items)
    }

    /// Adds a single item, and tells whether it was new, if there is room for it.
    #[inline(always)]
    pub fn insert_one(&mut self, hash: Hash) -> Option<bool> {
        if self.prober().passes_from(hash, 0) {
            return Some(false);
        }
        if self.room() == 0 {
            return None;
        }
        self.set(hash);
        Some(true)
    }

    /// Adds a single item, whether or not it is new or has room.
    #[inline(always)]
    pub fn set(&mut self, hash: Hash) {
        self.prober_mut().set(hash);
        self.items += 1;
    }

    /// Adds the items in order, and marks the new ones. Stops at the first that has no room.
    #[inline(always)]
    pub fn insert(
        &mut self,
        hashes: &[Hash; BLOCK],
        items: Selection,
        new: &mut [bool],
    ) -> Option<usize> {
        let (before, mut room) = (self.room(), self.room());
        let refused = self.prober_mut().insert(hashes, items, &mut room, new);
        self.items += before - room;
        refused
    }
}
