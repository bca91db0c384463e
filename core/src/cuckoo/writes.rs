//! Adding and deleting items, for any layout.

use bitvec::array::BitArray;

use super::geometry::{HashedItem, NO_PAIRS, Pairs};
use super::repeats::{MAX_COUNT, one_more};
use super::tables::{AddOptions, CuckooLayout, Outcome, Tables};
use crate::Error;
use crate::kernel::batch::BLOCK;
use crate::kernel::hash::{GOLDEN, reduce};
use crate::kernel::selection::Selection;
use crate::kernel::vector::dispatch;

/// The items that adding an earlier one of the block might make seem present. Two items can only
/// collide if they have the same link.
#[inline(always)]
fn may_collide(hashes: &[HashedItem; BLOCK], items: Selection) -> Selection {
    let mut seen = BitArray::<[u64; 64]>::ZERO;
    items.filter(
        #[inline(always)]
        |item| {
            let bit = reduce(hashes[item].link.0.wrapping_mul(GOLDEN), seen.len() as u64);
            seen.replace(bit as usize, true)
        },
    )
}

impl<S: CuckooLayout> Tables<S> {
    /// Tries every item of a block, in order. `refusal` gets the reason for the last refused.
    #[inline(always)]
    pub fn add(
        &mut self,
        block: &[&[u8]],
        adding: AddOptions,
        outcomes: &mut [Outcome],
        refusal: &mut Option<Error>,
    ) {
        match block {
            [item] => dispatch(
                #[inline(always)]
                || outcomes[0] = self.add_one(item, adding, refusal),
            ),
            _ => dispatch(
                #[inline(always)]
                || self.add_block(block, adding, outcomes, refusal),
            ),
        }
    }

    #[inline(always)]
    fn add_one(&mut self, item: &[u8], adding: AddOptions, refusal: &mut Option<Error>) -> Outcome {
        let hashed = if adding.if_absent { self.hash_one(item) } else { self.layout.hashed(item) };
        if adding.if_absent && self.has(hashed) {
            return Outcome::Present;
        }
        let target = S::target(self);
        let table = &mut self.tables[target];
        let is_placed = S::room(table) > 0
            && table.slots_mut().specialized::<S::Placement, _>(
                #[inline(always)]
                |slots| {
                    let probe = slots.probe::<S::Placement>(hashed);
                    self.layout.insert_in_target(&self.parameters, slots, probe)
                },
            );
        if !is_placed {
            return self.add_elsewhere(hashed, adding, refusal);
        }
        table.used += 1;
        self.count_added(1);
        Outcome::Added
    }

    #[inline(always)]
    fn add_block(
        &mut self,
        block: &[&[u8]],
        adding: AddOptions,
        outcomes: &mut [Outcome],
        refusal: &mut Option<Error>,
    ) {
        let (hashes, pairs) = (&self.hashes(block), &mut NO_PAIRS.clone());
        let (mut open, mut doubtful) = (Selection::first(block.len()), Selection::NONE);
        outcomes.fill(Outcome::Added);
        if adding.if_absent {
            let absent = self.absent(hashes, open);
            (open - absent).each(|item| outcomes[item] = Outcome::Present);
            (open, doubtful) = (absent, may_collide(hashes, absent));
        }
        let mut located_in = None;
        while !open.is_empty() {
            let target = S::target(self);
            if located_in.replace(target) != Some(target) {
                let table = &self.tables[target];
                Self::locate(table, hashes, open, pairs);
                Self::prefetch(table, 1, open, pairs);
                self.layout.look_ahead(table, pairs, open);
            }
            let Some(item) = self.add_to_target(target, hashes, pairs, open, doubtful) else {
                return;
            };
            open = open - Selection::first(item);
            if S::target(self) != target {
                // It has just filled up, so the item has the next one to try.
                continue;
            }
            if !doubtful.contains(item) {
                outcomes[item] = self.add_elsewhere(hashes[item], adding, refusal);
            } else if self.has(hashes[item]) {
                outcomes[item] = Outcome::Present;
            } else {
                doubtful = doubtful - Selection::only(item);
                continue;
            }
            open = open - Selection::only(item);
        }
    }

    /// Puts items in the target, in order, up to the first that is doubtful or that the target
    /// does not take, which it gives.
    #[inline(always)]
    fn add_to_target(
        &mut self,
        target: usize,
        hashes: &[HashedItem; BLOCK],
        pairs: &Pairs,
        items: Selection,
        doubtful: Selection,
    ) -> Option<usize> {
        let table = &mut self.tables[target];
        let (room, mut added) = (S::room(table), 0);
        let first_doubtful = (items & doubtful).iter().next().unwrap_or(BLOCK);
        let stopped_at = table.slots_mut().specialized::<S::Placement, _>(
            #[inline(always)]
            |slots| {
                items.find(
                    #[inline(always)]
                    |item| {
                        let probe = slots.probe_at(hashes[item], pairs[item]);
                        let is_placed = added < room
                            && item != first_doubtful
                            && self.layout.insert_in_target(&self.parameters, slots, probe);
                        added += u64::from(is_placed);
                        !is_placed
                    },
                )
            },
        );
        table.used += added;
        self.count_added(added);
        stopped_at
    }

    #[inline(never)]
    fn add_elsewhere(
        &mut self,
        hashed: HashedItem,
        adding: AddOptions,
        refusal: &mut Option<Error>,
    ) -> Outcome {
        let result = dispatch(
            #[inline(always)]
            || S::insert_elsewhere(self, hashed, adding),
        );
        if let Err(error) = result {
            *refusal = Some(error);
            return Outcome::Refused;
        }
        self.count_added(1);
        Outcome::Added
    }

    #[inline(always)]
    fn count_added(&mut self, items: u64) {
        self.items = MAX_COUNT.min(self.items + items);
        self.changes += items;
    }

    #[inline(always)]
    fn remove(&mut self, hashed: HashedItem) -> bool {
        // Repeats match exactly, which makes them the newest table of all.
        if self.layout.remove_repeat(hashed) {
            return true;
        }
        for table in self.tables.iter_mut().rev() {
            let is_cleared = table.slots_mut().specialized::<S::Placement, _>(
                #[inline(always)]
                |slots| slots.try_clear(slots.probe::<S::Placement>(hashed)),
            );
            if is_cleared {
                table.used = table.used.saturating_sub(1);
                return true;
            }
        }
        false
    }

    pub fn delete(&mut self, item: &[u8]) -> bool {
        let deleted = dispatch(
            #[inline(always)]
            || self.remove(self.hash_one(item)),
        );
        if deleted {
            self.items = self.items.saturating_sub(1);
            self.deletes = one_more(self.deletes);
            self.changes += 1;
            S::after_delete(self);
        }
        deleted
    }
}
