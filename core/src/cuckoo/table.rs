//! One table: its array, its dimensions and how full it is.

use super::geometry::Geometry;
use super::slots::Slots;
use crate::kernel::batch;
use crate::memory::{HasArray, Segments};

pub(super) struct Table {
    pub array: Segments,
    pub geometry: Geometry,
    /// The slots in use. Only the native layout saves this count, and relies on it.
    pub used: u64,
}

impl HasArray for Table {
    #[inline(always)]
    fn array(&self) -> &Segments {
        &self.array
    }

    fn array_mut(&mut self) -> &mut Segments {
        &mut self.array
    }
}

impl Table {
    pub fn new(array: Segments, geometry: Geometry) -> Self {
        Self { array, geometry, used: 0 }
    }

    /// In a filter that has this many.
    #[inline(always)]
    pub fn is_cached(&self, tables: usize) -> bool {
        batch::is_cached(self.array.len(), tables)
    }

    #[inline(always)]
    pub fn slots(&self) -> Slots<'_, false> {
        Slots { geometry: self.geometry, view: self.array.view() }
    }

    #[inline(always)]
    pub fn slots_mut(&mut self) -> Slots<'_, true> {
        Slots { geometry: self.geometry, view: self.array.view_mut() }
    }
}
