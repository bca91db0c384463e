//! Adding and deleting items, for any layout.

use bitvec::array::BitArray;

use super::geometry::{HashedItem, Probe};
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
        let probe = table.geometry.probe::<S::Placement>(hashed);
        if S::room(table) > 0 && S::insert_quickly(table.slots_mut(), probe) {
            table.used += 1;
            self.count_added(1);
            return Outcome::Added;
        }
        self.add_slowly(hashed, adding, refusal)
    }

    #[inline(always)]
    fn add_block(
        &mut self,
        block: &[&[u8]],
        adding: AddOptions,
        outcomes: &mut [Outcome],
        refusal: &mut Option<Error>,
    ) {
        let (hashes, probes) = (&self.hashes(block), &mut [Probe::default(); BLOCK]);
        let (mut open, mut doubtful) = (Selection::first(block.len()), Selection::NONE);
        outcomes.fill(Outcome::Added);
        if adding.if_absent {
            let absent = self.absent(hashes, open, probes);
            (open - absent).each(|item| outcomes[item] = Outcome::Present);
            (open, doubtful) = (absent, may_collide(hashes, absent));
        }
        let mut located_in = None;
        while !open.is_empty() {
            let target = S::target(self);
            if located_in.replace(target) != Some(target) {
                Self::locate_and_prefetch(&self.tables[target], hashes, open, probes);
                self.layout.look_ahead(&self.tables[target], probes, open);
            }
            let Some(item) = self.add_while_simple(target, probes, open, doubtful) else { return };
            if doubtful.contains(item) && self.has(hashes[item]) {
                outcomes[item] = Outcome::Present;
            } else {
                outcomes[item] = self.add_slowly(hashes[item], adding, refusal);
            }
            open = open - Selection::first(item + 1);
        }
    }

    /// Puts items in the target, in order, up to the first that needs more care, which it gives.
    #[inline(always)]
    fn add_while_simple(
        &mut self,
        target: usize,
        probes: &[Probe; BLOCK],
        items: Selection,
        doubtful: Selection,
    ) -> Option<usize> {
        let table = &mut self.tables[target];
        let (room, slots) = (S::room(table), table.slots_mut());
        let first_doubtful = (items & doubtful).iter().next().unwrap_or(BLOCK);
        let (mut added, mut stopped_at) = (0, None);
        for item in items.iter() {
            if added == room || item == first_doubtful || !S::insert_quickly(slots, probes[item]) {
                stopped_at = Some(item);
                break;
            }
            added += 1;
        }
        table.used += added;
        self.count_added(added);
        stopped_at
    }

    #[inline(never)]
    fn add_slowly(
        &mut self,
        hashed: HashedItem,
        adding: AddOptions,
        refusal: &mut Option<Error>,
    ) -> Outcome {
        let result = dispatch(
            #[inline(always)]
            || S::insert(self, hashed, adding),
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
            let slots = table.slots_mut();
            let Probe { fingerprint, buckets } = slots.probe::<S::Placement>(hashed);
            if let Some(place) = slots.find_either(buckets, fingerprint) {
                slots.flip(place, fingerprint);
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
