//! Looking items up in a filter's tables, newest first, for any layout.

use super::geometry::{HashedItem, NO_PAIRS, Pairs};
use super::table::Table;
use super::tables::{CuckooLayout, Tables};
use crate::kernel::batch::{self, BLOCK};
use crate::kernel::selection::Selection;
use crate::kernel::vector::dispatch;

impl<S: CuckooLayout> Tables<S> {
    /// Whether the item is among the repeats or in a table.
    #[inline(always)]
    pub fn has(&self, hashed: HashedItem) -> bool {
        for table in self.tables.iter().rev() {
            let is_here = table.slots().specialized::<S::Placement, _>(
                #[inline(always)]
                |slots| slots.has(slots.probe::<S::Placement>(hashed)),
            );
            if is_here {
                return true;
            }
        }
        self.layout.repeats(hashed) > 0
    }

    /// Hashes a single item. If it has several tables to read, it starts on all of them at once.
    #[inline(always)]
    pub fn hash_one(&self, item: &[u8]) -> HashedItem {
        let (hashed, tables) = (self.layout.hashed(item), self.tables.len());
        for table in
            self.tables.iter().rev().take_while(|table| tables > 1 && !table.is_cached(tables))
        {
            table.slots().prefetch_both(table.geometry.probe::<S::Placement>(hashed).buckets);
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

    /// Finds the open items' buckets in one table.
    #[inline(always)]
    pub fn locate(table: &Table, hashes: &[HashedItem; BLOCK], open: Selection, pairs: &mut Pairs) {
        let geometry = table.geometry;
        open.each(
            #[inline(always)]
            |item| pairs[item] = geometry.probe::<S::Placement>(hashes[item]).buckets,
        );
    }

    /// Starts loading those buckets, unless the table stays in the cache among as many as `tables`.
    #[inline(always)]
    pub fn prefetch(table: &Table, tables: usize, open: Selection, pairs: &Pairs) {
        if table.is_cached(tables) {
            return;
        }
        table.slots().specialized::<S::Placement, _>(
            #[inline(always)]
            |slots| {
                open.each(
                    #[inline(always)]
                    |item| slots.prefetch_both(pairs[item]),
                );
            },
        );
    }

    /// The open items that are not in the filter.
    #[inline(always)]
    pub fn absent(&self, hashes: &[HashedItem; BLOCK], mut open: Selection) -> Selection {
        let pairs = &mut NO_PAIRS.clone();
        for (age, table) in self.tables.iter().rev().enumerate() {
            match age {
                0 => Self::locate(table, hashes, open, pairs),
                _ => table
                    .geometry
                    .narrow(pairs[..open.end()].as_flattened_mut(), self.parameters.expansion),
            }
            Self::prefetch(table, self.tables.len(), open, pairs);
            open = table.slots().specialized::<S::Placement, _>(
                #[inline(always)]
                |slots| {
                    open.filter(
                        #[inline(always)]
                        |item| !slots.has(slots.probe_at(hashes[item], pairs[item])),
                    )
                },
            );
            if open.is_empty() {
                break;
            }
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
                    let absent = self.absent(&self.hashes(block), all);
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
                    count += table.slots().specialized::<S::Placement, _>(
                        #[inline(always)]
                        |slots| u64::from(slots.copies(slots.probe::<S::Placement>(hashed))),
                    );
                }
                count
            },
        )
    }
}
