//! The loops that test and set a sub-filter's bits, for any layout.
//!
//! A layout probes in rounds, each one memory access. A block of items goes through a round
//! together, and only those that pass go on, so an absent item rarely costs a second one.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::shape::Probe;
use crate::kernel::batch::BLOCK;
use crate::kernel::hash::Hash;
use crate::kernel::selection::Selection;
use crate::memory::{At, View};

/// The accesses of one pass. No item has more rounds than this.
pub(super) const MOST_SPOTS: usize = 1280;

/// A cell, and the pattern of an item's bits in it.
type Spot<'a, P, const WRITES: bool> = (At<'a, <P as Probe>::Cell, WRITES>, u64);

/// Room for the spots of one pass.
pub(super) type Spots<'a, P, const WRITES: bool> = ArrayVec<Spot<'a, P, WRITES>, MOST_SPOTS>;

/// A sub-filter's bits and dimensions. It is a copy of all that a loop needs, which so stays in
/// registers.
#[derive(Clone, Copy)]
pub(super) struct Prober<'a, P, const WRITES: bool> {
    probe: P,
    pub rounds: u32,
    bits: View<'a, WRITES>,
}

impl<'a, P: Probe, const WRITES: bool> Prober<'a, P, WRITES> {
    #[inline(always)]
    pub fn new(probe: P, rounds: u32, bits: View<'a, WRITES>) -> Self {
        Self { probe, rounds, bits: if P::IS_WHOLE { bits.in_one_piece() } else { bits } }
    }

    #[inline(always)]
    fn spot(self, hash: Hash, round: u32) -> Spot<'a, P, WRITES> {
        let (cell, pattern) = self.probe.pick(hash, round);
        (self.bits.cell(cell), pattern)
    }

    #[inline(always)]
    fn passes(self, (at, pattern): Spot<P, WRITES>) -> bool {
        self.probe.has(at.get(), pattern)
    }

    /// Starts an item's accesses in those of these rounds that there are.
    #[inline(always)]
    pub fn prefetch(self, hash: Hash, rounds: Range<u32>) {
        for round in rounds.start..rounds.end.min(self.rounds) {
            self.spot(hash, round).0.prefetch();
        }
    }

    /// Whether one item passes every round from `first` on.
    #[inline(always)]
    pub fn passes_from(self, hash: Hash, first: u32) -> bool {
        for round in first..self.rounds {
            if !self.passes(self.spot(hash, round)) {
                return false;
            }
        }
        true
    }

    /// The items that pass a round whose cells are in the cache, or on their way there.
    #[inline(always)]
    pub fn test(self, hashes: &[Hash; BLOCK], items: Selection, round: u32) -> Selection {
        items.filter(
            #[inline(always)]
            |item| self.passes(self.spot(hashes[item], round)),
        )
    }

    /// Finds the items' cells for some rounds, item by item, and starts loading them.
    #[inline(always)]
    pub fn locate_and_prefetch(
        self,
        hashes: &[Hash; BLOCK],
        items: Selection,
        rounds: Range<u32>,
        spots: &mut Spots<'a, P, WRITES>,
    ) {
        spots.clear();
        items.each(
            #[inline(always)]
            |item| {
                for round in rounds.clone() {
                    let spot = self.spot(hashes[item], round);
                    spot.0.prefetch();
                    spots.push(spot);
                }
            },
        );
    }

    /// The items that pass the `rounds` spots that were located for each.
    #[inline(always)]
    pub fn test_located(
        self,
        items: Selection,
        rounds: u32,
        mut spots: &[Spot<P, WRITES>],
    ) -> Selection {
        items.filter(
            #[inline(always)]
            |_| self.passes_all(spots.split_off(..rounds as usize).unwrap_or_default()),
        )
    }

    #[inline(always)]
    fn passes_all(self, spots: &[Spot<P, WRITES>]) -> bool {
        let mut passes = true;
        for &spot in spots {
            passes &= self.passes(spot);
        }
        passes
    }
}

impl<P: Probe> Prober<'_, P, true> {
    #[inline(always)]
    fn set_spot(self, (at, pattern): Spot<P, true>) {
        at.set(self.probe.with(at.get(), pattern));
    }

    #[inline(always)]
    pub fn set(self, hash: Hash) {
        for round in 0..self.rounds {
            self.set_spot(self.spot(hash, round));
        }
    }

    /// Adds the items in order, and marks the new ones, for which there is `room`. Stops at the
    /// first that has none, and gives it.
    #[inline(always)]
    pub fn insert(
        self,
        hashes: &[Hash; BLOCK],
        items: Selection,
        room: &mut u64,
        new: &mut [bool],
    ) -> Option<usize> {
        let (rounds, spots) = (self.rounds as usize, &mut Spots::<P, true>::new());
        // As many items as the L1 cache has room for.
        let at_once = (3 * BLOCK).div_ceil(rounds);
        for first in (0..items.end()).step_by(at_once) {
            let part = items & Selection::first(BLOCK.min(first + at_once));
            let part = part - Selection::first(first);
            self.locate_and_prefetch(hashes, part, 0..self.rounds, spots);
            let mut rest = &spots[..];
            let refused = part.find(
                #[inline(always)]
                |item| {
                    let own = rest.split_off(..rounds).unwrap_or_default();
                    // An item that is here writes nothing, so it costs a forked child no page.
                    let unset = self.after_passing(own);
                    if unset.is_empty() || *room == 0 {
                        return !unset.is_empty();
                    }
                    for &spot in unset {
                        self.set_spot(spot);
                    }
                    *room -= 1;
                    new[item] = true;
                    false
                },
            );
            if refused.is_some() {
                return refused;
            }
        }
        None
    }

    /// The spots from the first that does not pass.
    #[inline(always)]
    fn after_passing<'s, 'a>(self, mut spots: &'s [Spot<'a, P, true>]) -> &'s [Spot<'a, P, true>] {
        while let [first, rest @ ..] = spots
            && self.passes(*first)
        {
            spots = rest;
        }
        spots
    }
}
