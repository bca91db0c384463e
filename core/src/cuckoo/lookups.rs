//! Looking items up in a filter's tables, newest first, for any layout.

use super::geometry::{HashedItem, Probe};
use super::table::Table;
use super::tables::{CuckooLayout, Tables};
use crate::kernel::batch::{self, BLOCK};
use crate::kernel::selection::Selection;
use crate::kernel::vector::dispatch;

impl<S: CuckooLayout> Tables<S> {
    /// Starts an item's accesses in each of the tables that the cache cannot hold.
    #[inline(always)]
    pub fn prefetch(tables: &[Table], hashed: HashedItem) {
        for table in tables.iter().rev().take_while(|table| !table.is_cached(tables.len())) {
            table.slots().prefetch_both(table.geometry.probe::<S::Placement>(hashed));
        }
    }

    /// Whether the item is among the repeats or in a table.
    #[inline(always)]
    pub fn has(&self, hashed: HashedItem) -> bool {
        for table in self.tables.iter().rev() {
            if table.slots().has(table.geometry.probe::<S::Placement>(hashed)) {
                return true;
            }
        }
        self.layout.repeats(hashed) > 0
    }

    /// Hashes a single item. If it has several tables to read, it starts on all of them at once.
    #[inline(always)]
    pub fn hash_one(&self, item: &[u8]) -> HashedItem {
        let hashed = self.layout.hashed(item);
        if self.tables.len() > 1 {
            Self::prefetch(&self.tables, hashed);
        }
        hashed
    }

    #[inline(always)]
    pub fn hashes(&self, block: &[&[u8]]) -> [HashedItem; BLOCK] {
        batch::hashed(
            block,
            #[inline(always)]
            |item| self.layout.hashed(item),
        )
    }

    /// The first pass over the open items in one table.
    #[inline(always)]
    pub fn locate_and_prefetch(
        table: &Table,
        hashes: &[HashedItem; BLOCK],
        open: Selection,
        probes: &mut [Probe; BLOCK],
    ) {
        let slots = table.slots();
        open.each(
            #[inline(always)]
            |item| {
                probes[item] = slots.probe::<S::Placement>(hashes[item]);
                slots.prefetch_both(probes[item]);
            },
        );
    }

    /// The open items that are not in the filter.
    #[inline(always)]
    pub fn absent(
        &self,
        hashes: &[HashedItem; BLOCK],
        mut open: Selection,
        probes: &mut [Probe; BLOCK],
    ) -> Selection {
        for table in self.tables.iter().rev() {
            let slots = table.slots();
            open = if table.is_cached(self.tables.len()) {
                open.filter(
                    #[inline(always)]
                    |item| !slots.has(slots.probe::<S::Placement>(hashes[item])),
                )
            } else {
                Self::locate_and_prefetch(table, hashes, open, probes);
                open.filter(
                    #[inline(always)]
                    |item| !slots.has(probes[item]),
                )
            };
        }
        if self.layout.has_repeats() {
            open = open.filter(|item| self.layout.repeats(hashes[item]) == 0);
        }
        open
    }

    #[inline(always)]
    pub fn may_contain(&self, block: &[&[u8]], found: &mut [bool]) {
        match block {
            [item] => dispatch(
                #[inline(always)]
                || found[0] = self.has(self.hash_one(item)),
            ),
            _ => dispatch(
                #[inline(always)]
                || {
                    let all = Selection::first(block.len());
                    let absent =
                        self.absent(&self.hashes(block), all, &mut [Probe::default(); BLOCK]);
                    (all - absent).write_to(found);
                },
            ),
        }
    }

    pub fn count(&self, item: &[u8]) -> u64 {
        dispatch(
            #[inline(always)]
            || {
                let hashed = self.layout.hashed(item);
                let mut count = self.layout.repeats(hashed);
                for table in self.tables.iter() {
                    count += u64::from(
                        table.slots().copies(table.geometry.probe::<S::Placement>(hashed)),
                    );
                }
                count
            },
        )
    }
}
