//! A chain of sub-filters of any layout: lookups, adds and growth.

use super::options::MAX_SUB_FILTERS;
use super::search::{find, find_one};
use super::shape::Shape;
use super::sizing::any_errs;
use super::sub_filter::SubFilter;
use crate::error::ensure;
use crate::kernel::batch::{self, BLOCK};
use crate::kernel::hash::Hash;
use crate::kernel::selection::Selection;
use crate::kernel::vector::dispatch;
use crate::limits::MAX_CAPACITY;
use crate::memory::{ArraySource, Budget, Defragmenter, OneOrMany};
use crate::{Error, Result};

/// What a filter takes beside its arrays. A default one has 192 bytes of them, so more would show.
pub(super) const BOXED: usize = 80;
/// More accesses than this do not overlap, so a single item starts no more on speculation.
pub(super) const MOST_PREFETCHED: u32 = 12;

/// What a layout decides for a whole chain.
pub(super) trait BloomLayout {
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

    fn relocate(&mut self, _defragmenter: &mut Defragmenter) {}
}

/// One sub-filter, as `BF.DEBUG` shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubFilterInfo {
    /// The size of its bit array.
    pub bytes: usize,
    /// The bits that an item sets.
    pub hashes: u32,
    /// The items that it is sized for.
    pub capacity: u64,
    /// The items that it holds.
    pub items: u64,
    /// Its part of the error budget.
    pub error: f64,
}

/// How far a block of adds got.
pub(super) struct Progress {
    pub taken: usize,
    pub changed: bool,
    pub result: Result<()>,
}

/// Invariant: there is at least one sub-filter.
pub(super) struct Chain<P: BloomLayout> {
    pub sub_filters: OneOrMany<SubFilter<P::Shape>>,
    pub layout: P,
}

impl<P: BloomLayout> Chain<P> {
    pub fn new(layout: P, first: P::Shape, arrays: &mut ArraySource) -> Result<Self> {
        Ok(Self { sub_filters: OneOrMany::One(SubFilter::new(first, arrays)?), layout })
    }

    /// Decodes `count` sub-filters, each by `next`, which is told its position.
    pub fn decode(
        layout: P,
        count: u64,
        next: impl FnMut(usize) -> Result<SubFilter<P::Shape>>,
    ) -> Result<Self> {
        let most = if layout.expansion().is_some() { MAX_SUB_FILTERS } else { 1 };
        ensure((1..=most as u64).contains(&count), "the number of sub-filters is out of range")?;
        let sub_filters: Vec<_> = (0..count as usize).map(next).collect::<Result<_>>()?;
        Ok(Self { sub_filters: sub_filters.into(), layout })
    }

    #[inline(always)]
    fn last(&self) -> &SubFilter<P::Shape> {
        &self.sub_filters[self.sub_filters.len() - 1]
    }

    #[inline(always)]
    fn is_cached(&self) -> bool {
        batch::is_cached(self.last().bits.len(), self.sub_filters.len())
    }

    /// Prefetching here would be slower: a prefetch holds its place in the processor until its page
    /// is found, so the fewer instructions lie between two, the more of them overlap.
    #[inline(always)]
    pub fn hashed(&self, block: &[&[u8]]) -> [Hash; BLOCK] {
        batch::hashed(
            block,
            #[inline(always)]
            |item| self.layout.hash(item),
        )
    }

    /// Starts a single item's accesses in the last sub-filter, unless there are more than `most`.
    #[inline(always)]
    pub fn prefetch_last(&self, hash: Hash, most: u32) {
        if !self.is_cached() && self.last().shape.rounds() <= most {
            self.last().prober().prefetch(hash, 0..most);
        }
    }

    #[inline(always)]
    fn hash_one(&self, item: &[u8], most: u32) -> Hash {
        let hash = self.layout.hash(item);
        self.prefetch_last(hash, most);
        hash
    }

    #[inline(always)]
    pub fn prefetch(&self, item: &[u8]) {
        if !self.is_cached() {
            self.hash_one(item, MOST_PREFETCHED);
        }
    }

    #[inline(always)]
    pub fn may_contain(&self, block: &[&[u8]], found: &mut [bool]) {
        match block {
            [item] => dispatch(
                #[inline(always)]
                || found[0] = find_one(&self.sub_filters, self.hash_one(item, MOST_PREFETCHED)),
            ),
            _ => dispatch(
                #[inline(always)]
                || {
                    let hashes = &self.hashed(block);
                    find(&self.sub_filters, hashes, Selection::first(block.len())).write_to(found);
                },
            ),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, block: &[&[u8]], new: &mut [bool], budget: &dyn Budget) -> Progress {
        if let [item] = block {
            let answer = dispatch(
                #[inline(always)]
                || {
                    let hash = self.hash_one(item, u32::MAX);
                    let (last, closed) =
                        self.sub_filters.split_last_mut().expect("a chain is never empty");
                    if find_one(closed, hash) { Some(false) } else { last.insert_one(hash) }
                },
            );
            if let Some(changed) = answer {
                new[0] = changed;
                return Progress { taken: 1, changed, result: Ok(()) };
            }
        }
        dispatch(
            #[inline(always)]
            || self.add_hashes(&self.hashed(block), new, budget, BOXED),
        )
    }

    /// Adds as many items as `new` has room for. `beside` is the bytes that the value holds
    /// outside this chain.
    #[inline(always)]
    pub fn add_hashes(
        &mut self,
        hashes: &[Hash; BLOCK],
        new: &mut [bool],
        budget: &dyn Budget,
        beside: usize,
    ) -> Progress {
        let mut progress = Progress { taken: new.len(), changed: false, result: Ok(()) };
        let mut open = Selection::first(new.len());
        let mut unsearched = 0;
        loop {
            let (last, closed) = self.sub_filters.split_last_mut().expect("a chain is never empty");
            open = open - find(&closed[unsearched..], hashes, open);
            unsearched = closed.len();
            let before = last.items;
            let refused = last.insert(hashes, open, new);
            progress.changed |= last.items > before;
            let Some(refused) = refused else { return progress };
            progress.result = self.grow(budget, beside);
            if progress.result.is_err() {
                return Progress { taken: refused, ..progress };
            }
            open = open - Selection::first(refused);
        }
    }

    /// Adds every item, past the last sub-filter's capacity if the chain cannot grow.
    pub fn force(&mut self, hashes: &[Hash], budget: &dyn Budget) {
        for part in hashes.chunks(BLOCK) {
            let block = &mut [Hash::default(); BLOCK];
            block[..part.len()].copy_from_slice(part);
            let progress = dispatch(
                #[inline(always)]
                || self.add_hashes(block, &mut [false; BLOCK][..part.len()], budget, BOXED),
            );
            let last = self.sub_filters.last_mut().expect("a chain is never empty");
            part[progress.taken..].iter().for_each(|&hash| last.set(hash));
        }
    }

    /// The shape after `last` in a chain of `count` sub-filters.
    fn next_shape(&self, last: &P::Shape, count: usize) -> Result<P::Shape> {
        let expansion = self.layout.expansion().ok_or(Error::Full)?;
        if count >= MAX_SUB_FILTERS {
            return Err(Error::CannotGrow("it has 4096 sub-filters; use a larger EXPANSION"));
        }
        match last.capacity().checked_mul(expansion.into()) {
            Some(capacity @ ..=MAX_CAPACITY) => self.layout.after(last, capacity),
            _ => Err(Error::CannotGrow("its next sub-filter would pass the largest capacity")),
        }
    }

    #[cold]
    fn grow(&mut self, budget: &dyn Budget, beside: usize) -> Result<()> {
        let count = self.sub_filters.len();
        let shape = self.next_shape(&self.last().shape, count)?;
        let held = beside + self.memory() + self.sub_filters.overhead(1);
        self.sub_filters.push(SubFilter::new(shape, &mut ArraySource::zeroed(budget, held))?);
        Ok(())
    }

    pub fn items(&self) -> u64 {
        self.sub_filters.iter().map(|sub_filter| sub_filter.items).sum()
    }

    pub fn capacity(&self) -> u64 {
        self.sub_filters.iter().map(|sub_filter| sub_filter.shape.capacity()).sum()
    }

    /// The capacity after growing by up to `room` bytes.
    pub fn scaled_capacity(&self, room: usize) -> u64 {
        let (mut capacity, mut shape) = (self.capacity(), self.last().shape);
        let mut added = 0;
        for count in self.sub_filters.len().. {
            let Ok(next) = self.next_shape(&shape, count) else { break };
            added += next.memory();
            if added + self.sub_filters.overhead(count + 1 - self.sub_filters.len()) > room {
                break;
            }
            (capacity, shape) = (capacity + next.capacity(), next);
        }
        capacity
    }

    pub fn current_error(&self) -> f64 {
        any_errs(
            self.sub_filters.iter().map(|sub_filter| sub_filter.shape.error_with(sub_filter.items)),
        )
    }

    pub fn sub_filters(&self) -> Vec<SubFilterInfo> {
        let stage = |SubFilter { shape, items, bits }: &SubFilter<P::Shape>| SubFilterInfo {
            bytes: bits.len(),
            hashes: shape.hashes(),
            capacity: shape.capacity(),
            items: *items,
            error: self.layout.share(shape),
        };
        self.sub_filters.iter().map(stage).collect()
    }

    #[inline(always)]
    pub fn memory(&self) -> usize {
        self.sub_filters.memory() + self.layout.memory()
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.layout.relocate(defragmenter);
        self.sub_filters.relocate(defragmenter);
    }
}
