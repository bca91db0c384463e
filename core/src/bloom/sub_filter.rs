//! One sub-filter of any layout, and the loops that probe it.
//!
//! A layout probes in rounds, each one memory access. A block of items goes through a round
//! together, and only those that pass go on, so an absent item rarely costs a second one.

use std::ops::Range;

use bytemuck::Pod;

use crate::Result;
use crate::error::ensure;
use crate::kernel::batch::{BLOCK, CACHED, Selection};
use crate::kernel::hash::Hash;
use crate::limits::{CAPACITIES, MAX_CAPACITY};
use crate::memory::{ArraySource, At, HasArray, Segments, View};

/// The accesses of one pass. No item has more rounds than this.
pub(super) const SPOTS: usize = 1280;
/// A pass of fewer accesses than this mostly waits for the first.
const WORTHWHILE: usize = 64;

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

    /// The rounds that most absent items fail in.
    const EAGER_ROUNDS: u32;

    /// A cell, and a pattern of bits in it.
    fn pick(self, hash: Hash, round: u32) -> (usize, u64);
    fn has(self, cell: Self::Cell, pattern: u64) -> bool;
    fn with(self, cell: Self::Cell, pattern: u64) -> Self::Cell;
}

type Spot<'a, P, const WRITES: bool> = (At<'a, <P as Probe>::Cell, WRITES>, u64);

/// Room for the spots of one pass.
type Spots<'a, P, const WRITES: bool> = arrayvec::ArrayVec<Spot<'a, P, WRITES>, SPOTS>;

#[derive(Clone, Copy)]
struct Prober<'a, P, const WRITES: bool> {
    probe: P,
    bits: View<'a, WRITES>,
}

impl<'a, P: Probe, const WRITES: bool> Prober<'a, P, WRITES> {
    #[inline(always)]
    fn spot(self, hash: Hash, round: u32) -> Spot<'a, P, WRITES> {
        let (cell, pattern) = self.probe.pick(hash, round);
        (self.bits.cell(cell), pattern)
    }

    #[inline(always)]
    fn passes(self, (at, pattern): Spot<P, WRITES>) -> bool {
        self.probe.has(at.get(), pattern)
    }

    #[inline(always)]
    fn passes_all(self, spots: &[Spot<P, WRITES>]) -> bool {
        let mut passes = true;
        for &spot in spots {
            passes &= self.passes(spot);
        }
        passes
    }

    /// Appends an item's spots, and prefetches them.
    #[inline(always)]
    fn locate_and_prefetch(self, hash: Hash, rounds: Range<u32>, spots: &mut Spots<'a, P, WRITES>) {
        for round in rounds {
            let spot = self.spot(hash, round);
            spot.0.prefetch();
            spots.push(spot);
        }
    }

    /// Keeps the items that pass this round, in one loop, for bits that are in the cache.
    #[inline(always)]
    fn pass_directly(self, hashes: &[Hash; BLOCK], round: u32, passing: &mut Selection) {
        passing.retain(
            #[inline(always)]
            |item| self.passes(self.spot(hashes[item], round)),
        );
    }

    /// Keeps the items that pass these rounds.
    #[inline(always)]
    fn pass(self, hashes: &[Hash; BLOCK], rounds: Range<u32>, passing: &mut Selection) {
        let mut spots = Spots::<P, WRITES>::new();
        for item in passing.iter() {
            self.locate_and_prefetch(hashes[item], rounds.clone(), &mut spots);
        }
        let mut each = spots.chunks_exact(rounds.len());
        passing.retain(
            #[inline(always)]
            |_| self.passes_all(each.next().unwrap_or_default()),
        );
    }
}

impl<P: Probe> Prober<'_, P, true> {
    #[inline(always)]
    fn set(self, (at, pattern): Spot<P, true>) {
        at.set(self.probe.with(at.get(), pattern));
    }
}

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
    fn prober(&self) -> Prober<'_, S::Probe, false> {
        Prober { probe: self.shape.probe(), bits: self.bits.view() }
    }

    #[inline(always)]
    pub fn is_cached(&self) -> bool {
        self.bits.len() <= CACHED
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: Hash, rounds: u32) {
        let prober = self.prober();
        for round in 0..rounds.min(self.shape.rounds()) {
            prober.spot(hash, round).0.prefetch();
        }
    }

    #[inline(always)]
    pub fn has(&self, hash: Hash) -> bool {
        let (prober, rounds) = (self.prober(), self.shape.rounds());
        for round in 0..rounds {
            if !prober.passes(prober.spot(hash, round)) {
                return false;
            }
        }
        true
    }

    /// The open items that are here.
    #[inline(always)]
    pub fn matches(&self, hashes: &[Hash; BLOCK], open: &Selection) -> Selection {
        let (prober, rounds, mut passing) = (self.prober(), self.shape.rounds(), *open);
        // Most items end here, so this round is compiled by itself.
        if self.is_cached() {
            prober.pass_directly(hashes, 0, &mut passing);
        } else {
            prober.pass(hashes, 0..1, &mut passing);
        }
        let (mut round, mut before) = (1, open.len());
        while round < rounds && !passing.is_empty() {
            // Items that keep passing will need every round, and a few can afford spare ones.
            let are_present =
                8 * passing.len() >= 7 * before || round >= 3 * S::Probe::EAGER_ROUNDS;
            before = passing.len();
            let accesses = if are_present { 4 * BLOCK } else { WORTHWHILE };
            let mut step = ((accesses / before) as u32).clamp(1, rounds - round);
            if self.is_cached() && before >= 8 {
                step = 1;
                prober.pass_directly(hashes, round, &mut passing);
            } else if step == 1 {
                // The same as below, but with a constant step the inner loops compile away.
                prober.pass(hashes, round..round + 1, &mut passing);
            } else {
                prober.pass(hashes, round..round + step, &mut passing);
            }
            round += step;
        }
        passing
    }

    /// Adds a single item, and tells whether it was new, if there is room for it.
    #[inline(always)]
    pub fn insert_one(&mut self, hash: Hash) -> Option<bool> {
        if self.has(hash) {
            return Some(false);
        }
        if self.items >= self.shape.capacity() {
            return None;
        }
        self.set(hash);
        Some(true)
    }

    /// Adds a single item, whether or not it is new or has room.
    #[inline(always)]
    pub fn set(&mut self, hash: Hash) {
        let prober = Prober { probe: self.shape.probe(), bits: self.bits.view_mut() };
        for round in 0..self.shape.rounds() {
            prober.set(prober.spot(hash, round));
        }
        self.items += 1;
    }

    /// Adds the items in order, and marks the new ones. Stops at the first that has no room.
    #[inline(always)]
    pub fn insert(
        &mut self,
        hashes: &[Hash; BLOCK],
        open: &Selection,
        new: &mut [bool],
    ) -> Option<usize> {
        let (rounds, capacity) = (self.shape.rounds(), self.shape.capacity());
        let prober = Prober { probe: self.shape.probe(), bits: self.bits.view_mut() };
        let (mut spots, mut items) = (Spots::<S::Probe, true>::new(), open.iter());
        loop {
            spots.clear();
            for item in items.clone() {
                if spots.len() >= 3 * BLOCK || spots.remaining_capacity() < rounds as usize {
                    break;
                }
                prober.locate_and_prefetch(hashes[item], 0..rounds, &mut spots);
            }
            if spots.is_empty() {
                return None;
            }
            let mut rest = &spots[..];
            while let Some(own) = rest.split_off(..rounds as usize)
                && let Some(item) = items.next()
            {
                // An item that is here writes nothing, so it costs a forked child no copied page.
                if prober.passes_all(own) {
                    continue;
                }
                if self.items >= capacity {
                    return Some(item);
                }
                for &spot in own {
                    prober.set(spot);
                }
                self.items += 1;
                new[item] = true;
            }
        }
    }
}
