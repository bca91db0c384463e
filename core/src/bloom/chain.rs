//! A chain of sub-filters of any layout: lookups, adds and growth.
//!
//! A layout probes a sub-filter in rounds, each one memory access. A block of items goes through
//! a round together, and only those that pass go on, so an absent item rarely costs a second one.

use super::{Bloom, MAX_SUB_FILTERS, Stage, any_errs};
use crate::batch::{self, BLOCK, PerItem, Selection};
use crate::budget::Budget;
use crate::cpu::dispatch;
use crate::error::ensure;
use crate::hash::Hash;
use crate::storage::{Few, Mover, Supply, charged};
use crate::{Error, MAX_CAPACITY, Result};

/// A block this small would wait for each sub-filter in turn, so all are prefetched at once.
const SMALL_BLOCK: usize = 16;

/// What a layout decides for a whole chain.
pub(super) trait Plan {
    type Shape: Shape;

    fn hash(&self, item: &[u8]) -> Hash;
    fn expansion(&self) -> Option<u16>;
    /// The sub-filter of this capacity that follows `last`.
    fn after(&self, last: &Self::Shape, capacity: u64) -> Result<Self::Shape>;
    /// The part of the error budget that a sub-filter was sized for.
    fn share(&self, shape: &Self::Shape) -> f64;

    fn memory(&self) -> usize {
        0
    }

    fn relocate(&mut self, _mover: &mut Mover) {}
}

/// A sub-filter's dimensions, and how its bits are probed.
pub(super) trait Shape: Copy {
    type Bits;
    /// The place that one round reads.
    type Spot<'a>: Copy;

    /// The rounds that most absent items fail in.
    const EAGER_ROUNDS: u32;

    fn capacity(&self) -> u64;
    fn rounds(&self) -> u32;
    fn hashes(&self) -> u32;
    fn bytes(&self) -> usize;
    fn memory(&self) -> usize;
    fn error_with(&self, items: u64) -> f64;
    fn allocate(&self, supply: &mut Supply) -> Result<Self::Bits>;
    fn relocate(bits: &mut Self::Bits, mover: &mut Mover);

    /// Fills arrays of spots before they are aimed.
    fn nowhere<'a>() -> Self::Spot<'a>;
    fn aim<'a>(&self, bits: &'a Self::Bits, hash: Hash, round: u32) -> Self::Spot<'a>;
    fn prefetch(spot: Self::Spot<'_>);
    fn is_set(&self, spot: Self::Spot<'_>) -> bool;
    fn set(&self, bits: &mut Self::Bits, hash: Hash, round: u32);
}

pub(super) struct SubFilter<S: Shape> {
    pub shape: S,
    pub bits: S::Bits,
    pub items: u64,
}

impl<S: Shape> SubFilter<S> {
    pub fn new(shape: S, supply: &mut Supply) -> Result<Self> {
        ensure((1..=MAX_CAPACITY).contains(&shape.capacity()), "a capacity is out of range")?;
        Ok(Self { bits: shape.allocate(supply)?, shape, items: 0 })
    }

    pub fn with_items(self, items: u64) -> Result<Self> {
        ensure(items <= 2 * MAX_CAPACITY, "an item count is out of range")?;
        Ok(Self { items, ..self })
    }

    #[inline(always)]
    fn prefetch(&self, hash: Hash, rounds: u32) {
        for round in 0..rounds.min(self.shape.rounds()) {
            S::prefetch(self.shape.aim(&self.bits, hash, round));
        }
    }

    /// The first round that the item fails.
    #[inline(always)]
    fn first_clear(&self, hash: Hash) -> Option<u32> {
        let mut round = 0;
        while round < self.shape.rounds() {
            if !self.shape.is_set(self.shape.aim(&self.bits, hash, round)) {
                return Some(round);
            }
            round += 1;
        }
        None
    }

    /// Adds the open items in order, and marks the new ones. Stops at the first without room.
    #[inline(always)]
    fn insert(&mut self, hashes: &[Hash], open: &Selection, new: &mut [bool]) -> Option<usize> {
        let shape = self.shape;
        for item in open.iter() {
            // An item that is here writes nothing, so it costs a forked child no copied page.
            let Some(first_clear) = self.first_clear(hashes[item]) else { continue };
            if self.items >= shape.capacity() {
                return Some(item);
            }
            for round in first_clear..shape.rounds() {
                shape.set(&mut self.bits, hashes[item], round);
            }
            self.items += 1;
            new[item] = true;
        }
        None
    }

    /// Marks the open items that are here as found, and closes them.
    #[inline(always)]
    fn sift<'a>(
        &'a self,
        hashes: &[Hash],
        open: &mut Selection,
        spots: &mut [S::Spot<'a>; BLOCK],
        found: &mut [bool],
    ) {
        let mut passing = *open;
        for round in 0..self.shape.rounds() {
            passing.sift(
                spots,
                #[inline(always)]
                |item| {
                    let spot = self.shape.aim(&self.bits, hashes[item], round);
                    S::prefetch(spot);
                    spot
                },
                #[inline(always)]
                |_, spot| self.shape.is_set(spot),
            );
            if passing.is_empty() {
                return;
            }
        }
        passing.iter().for_each(|item| found[item] = true);
        open.retain(|item| !found[item]);
    }
}

/// Marks the open items that any of `subs` has as found, and closes them.
#[inline(always)]
pub(super) fn sift<S: Shape>(
    subs: &[SubFilter<S>],
    hashes: &[Hash],
    open: &mut Selection,
    found: &mut [bool],
) {
    if subs.is_empty() {
        return;
    }
    if hashes.len() <= SMALL_BLOCK {
        for sub in subs.iter().rev().take(BLOCK / hashes.len()) {
            for item in open.iter() {
                sub.prefetch(hashes[item], S::EAGER_ROUNDS);
            }
        }
    }
    if let [hash] = hashes {
        for sub in subs.iter().rev() {
            if !open.is_empty() && sub.first_clear(*hash).is_none() {
                (found[0], *open) = (true, Selection::all(0));
                return;
            }
        }
        return;
    }
    let spots = &mut [S::nowhere(); BLOCK];
    // The newest sub-filter is the largest, so it settles the most items.
    for sub in subs.iter().rev() {
        sub.sift(hashes, open, spots, found);
    }
}

/// How far a block of adds got.
pub(super) struct Progress {
    pub taken: usize,
    pub changed: bool,
    pub result: Result<()>,
}

/// Invariant: there is at least one sub-filter.
pub(super) struct Chain<P: Plan> {
    pub subs: Few<SubFilter<P::Shape>>,
    pub plan: P,
}

impl<P: Plan> Chain<P> {
    pub fn new(plan: P, first: P::Shape, supply: &mut Supply) -> Result<Self> {
        Ok(Self { subs: Few::One(SubFilter::new(first, supply)?), plan })
    }

    /// Decodes `count` sub-filters, each by `next`, which is told its position.
    pub fn decode(
        plan: P,
        count: u64,
        next: impl FnMut(usize) -> Result<SubFilter<P::Shape>>,
    ) -> Result<Self> {
        let most = if plan.expansion().is_some() { MAX_SUB_FILTERS } else { 1 };
        ensure((1..=most as u64).contains(&count), "the number of sub-filters is out of range")?;
        let subs: Vec<_> = (0..count as usize).map(next).collect::<Result<_>>()?;
        Ok(Self { subs: subs.into(), plan })
    }

    #[inline(always)]
    fn last(&self) -> &SubFilter<P::Shape> {
        &self.subs[self.subs.len() - 1]
    }

    /// Hashes a block, and prefetches the first `rounds` of each item in the last sub-filter.
    #[inline(always)]
    pub fn hash(&self, block: &[&[u8]], rounds: u32, hashes: &mut PerItem<Hash>) {
        let last = self.last();
        batch::prepare(
            block,
            hashes,
            #[inline(always)]
            |item| {
                let hash = self.plan.hash(item);
                last.prefetch(hash, rounds);
                hash
            },
        );
    }

    pub fn may_contain(&self, block: &[&[u8]], found: &mut [bool]) {
        dispatch(
            #[inline(always)]
            || {
                let hashes = &mut PerItem::new();
                self.hash(block, if block.len() <= SMALL_BLOCK { u32::MAX } else { 1 }, hashes);
                sift(&self.subs, hashes, &mut Selection::all(block.len()), found);
            },
        );
    }

    pub fn add(&mut self, block: &[&[u8]], new: &mut [bool], budget: &dyn Budget) -> Progress {
        dispatch(
            #[inline(always)]
            || {
                let hashes = &mut PerItem::new();
                self.hash(block, u32::MAX, hashes);
                self.add_hashes(hashes, new, budget, &|| Bloom::BOXED)
            },
        )
    }

    /// `beside` gives the bytes that the value holds outside this chain.
    #[inline(always)]
    pub fn add_hashes(
        &mut self,
        hashes: &[Hash],
        new: &mut [bool],
        budget: &dyn Budget,
        beside: &dyn Fn() -> usize,
    ) -> Progress {
        let mut progress = Progress { taken: hashes.len(), changed: false, result: Ok(()) };
        let mut open = Selection::all(hashes.len());
        let settled = &mut [false; BLOCK];
        let mut unsifted = 0;
        loop {
            let (last, closed) = self.subs.split_last_mut().expect("a chain is never empty");
            sift(&closed[unsifted..], hashes, &mut open, settled);
            unsifted = closed.len();
            let before = last.items;
            let refused = last.insert(hashes, &open, new);
            progress.changed |= last.items > before;
            let Some(refused) = refused else { return progress };
            progress.result = self.grow(budget, beside());
            if progress.result.is_err() {
                return Progress { taken: refused, ..progress };
            }
            open.retain(|item| item >= refused);
        }
    }

    /// The shape after `last` in a chain of `count` sub-filters.
    fn next_shape(&self, last: &P::Shape, count: usize) -> Result<P::Shape> {
        let expansion = self.plan.expansion().ok_or(Error::Full)?;
        if count >= MAX_SUB_FILTERS {
            return Err(Error::CannotGrow("it has 4096 sub-filters; use a larger EXPANSION"));
        }
        match last.capacity().checked_mul(expansion.into()) {
            Some(capacity @ ..=MAX_CAPACITY) => self.plan.after(last, capacity),
            _ => Err(Error::CannotGrow("its next sub-filter would pass the largest capacity")),
        }
    }

    /// The bytes of the list of sub-filters, once it has `count` of them.
    fn list_memory(count: usize) -> usize {
        charged(count * size_of::<SubFilter<P::Shape>>())
    }

    #[cold]
    fn grow(&mut self, budget: &dyn Budget, beside: usize) -> Result<()> {
        let count = self.subs.len();
        let shape = self.next_shape(&self.last().shape, count)?;
        let held = beside + self.memory() - self.subs.memory() + Self::list_memory(count + 1);
        self.subs.push(SubFilter::new(shape, &mut Supply::zeroed(budget, held))?);
        Ok(())
    }

    pub fn items(&self) -> u64 {
        self.subs.iter().map(|sub| sub.items).sum()
    }

    pub fn capacity(&self) -> u64 {
        self.subs.iter().map(|sub| sub.shape.capacity()).sum()
    }

    /// The capacity after growing by up to `room` bytes.
    pub fn scaled_capacity(&self, room: usize) -> u64 {
        let (mut capacity, mut shape) = (self.capacity(), self.last().shape);
        let mut added = 0;
        for count in self.subs.len().. {
            let Ok(next) = self.next_shape(&shape, count) else { break };
            added += next.memory();
            if added + Self::list_memory(count + 1) - self.subs.memory() > room {
                break;
            }
            (capacity, shape) = (capacity + next.capacity(), next);
        }
        capacity
    }

    pub fn current_error(&self) -> f64 {
        any_errs(self.subs.iter().map(|sub| sub.shape.error_with(sub.items)))
    }

    pub fn stages(&self) -> Vec<Stage> {
        let stage = |SubFilter { shape, items, .. }: &SubFilter<P::Shape>| Stage {
            bytes: shape.bytes(),
            hashes: shape.hashes(),
            capacity: shape.capacity(),
            items: *items,
            error: self.plan.share(shape),
        };
        self.subs.iter().map(stage).collect()
    }

    #[inline]
    pub fn memory(&self) -> usize {
        let bits: usize = self.subs.iter().map(|sub| sub.shape.memory()).sum();
        bits + self.subs.memory() + self.plan.memory()
    }

    pub fn relocate(&mut self, mover: &mut Mover) {
        self.plan.relocate(mover);
        self.subs.relocate(mover, |sub, mover| P::Shape::relocate(&mut sub.bits, mover));
    }
}
