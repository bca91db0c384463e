//! A filter of what was seen lately: generations of native chains.
//!
//! The window has three slices. So an item is found for at least a window after its latest add,
//! and is gone after four thirds of one. Four generations are alive, each with a quarter of the
//! error budget. After a clock is set back there are more, and new ones share what the others leave.

use super::chain::{BOXED, BloomLayout, Chain, MOST_PREFETCHED, Progress, SubFilterInfo};
use super::layout::native::Native;
use super::options::{BloomOptions, MIN_NATIVE_ERROR};
use super::search::{find, find_one};
use super::sizing::any_errs;
use crate::Result;
use crate::kernel::batch::BLOCK;
use crate::kernel::hash::Hash;
use crate::kernel::selection::Selection;
use crate::kernel::vector::dispatch;
use crate::limits::MAX_CAPACITY;
use crate::memory::{ArraySource, Budget, Defragmenter, Replacing, allocated_size};
use crate::plain::Block;
use crate::window::{Generation, Generations, Next};

const SLICES: u8 = 3;
const GENERATIONS: usize = SLICES as usize + 1;
/// A steady rate may be 10% above the capacity, and arrive unevenly, without causing growth.
const HEADROOM: f64 = 1.12;

/// What one generation holds.
pub(super) struct Slice {
    pub chain: Chain<Native>,
    /// Its items that a later generation has taken too, so that they are counted once.
    pub renewed: u64,
    /// Tells it from the others while a dump runs. It is not saved.
    pub serial: u64,
}

impl Slice {
    /// For a window that gets `capacity` items.
    fn new(layout: Native, capacity: u64, arrays: &mut ArraySource) -> Result<Self> {
        let steady = capacity as f64 / f64::from(SLICES);
        let capacity = match layout.expansion() {
            Some(_) => ((steady * HEADROOM + 2.0 * steady.sqrt()) as u64).min(MAX_CAPACITY),
            // Without growth, it must have room for a whole window's items arriving at once.
            None => capacity,
        };
        Ok(Self { chain: layout.chain(capacity, arrays)?, renewed: 0, serial: 0 })
    }
}

/// Invariant: the generations' layouts differ in nothing but the error.
pub(super) struct Window {
    /// What a generation usually gets: a quarter of the asked rate.
    pub generation_error: f64,
    /// The distinct items expected in a window.
    pub capacity: u64,
    /// Whether an item that an older generation has goes into the newest too.
    pub renews: bool,
    pub generations: Generations<Slice>,
}

impl Window {
    pub fn new(options: &BloomOptions, seconds: u32, arrays: &mut ArraySource) -> Result<Self> {
        let error = options.error / GENERATIONS as f64;
        let layout = Native::new(&BloomOptions { error, ..*options });
        let mut window = Self::empty(error, seconds, options.capacity);
        window.renews = !options.norenew;
        let first = Slice::new(layout, options.capacity, arrays)?;
        // Otherwise it would be accepted now, and refuse every add from its first rotation on.
        arrays.reserve((GENERATIONS - 1) * first.chain.memory())?;
        window.generations.push(first, 0)?;
        Ok(window)
    }

    pub fn empty(generation_error: f64, seconds: u32, capacity: u64) -> Self {
        let generations = Generations::empty(seconds, SLICES);
        Self { generation_error, capacity, renews: true, generations }
    }

    fn chains(&self) -> impl Iterator<Item = &Chain<Native>> {
        self.generations.all().iter().map(|generation| &generation.contents.chain)
    }

    #[inline]
    fn newest(&self) -> &Chain<Native> {
        &self.generations.newest().contents.chain
    }

    pub fn newest_has(&self, hash: Hash) -> bool {
        dispatch(|| find_one(&self.newest().sub_filters, hash))
    }

    pub fn older_has(&mut self, hash: Hash) -> bool {
        let (_, mut older) = self.generations.for_adding();
        older.any(|slice| dispatch(|| find_one(&slice.chain.sub_filters, hash)))
    }

    pub fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        let (usual_error, capacity) = (self.generation_error, self.capacity);
        let begin = |generations: &Generations<Slice>| {
            let Some(error) = error_left(generations, usual_error, now) else { return Ok(None) };
            let all: usize = generations.all().iter().map(|old| old.contents.chain.memory()).sum();
            let live: usize = generations.live(now).map(|slice| slice.chain.memory()).sum();
            let budget = &Replacing { budget, freed: all - live };
            let arrays = &mut ArraySource::zeroed(budget, BOXED + overhead(generations) + all);
            let layout = generations.newest().contents.chain.layout.with_error(error);
            Slice::new(layout, capacity, arrays).map(|slice| Some(Next::New(slice)))
        };
        let is_unused = |slice: &Slice| slice.chain.items() == 0;
        let Generation { start, contents: Slice { serial, .. } } = *self.generations.newest();
        let changed = self.generations.rotate(now, is_unused, begin, |_| {})?;
        let newest = self.generations.newest();
        if newest.start != start && is_unused(&newest.contents) {
            self.generations.for_adding().0.serial = serial + 1;
        }
        Ok(changed)
    }

    /// Frees what has expired, and tells whether there was any. It takes no more than it frees.
    pub fn free_expired(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        self.generations.free_expired(now, |_| {}).map_or_else(|| self.rotate(now, budget), Ok)
    }

    /// Starts a single item's accesses in all generations, which would else be waited for in turn.
    #[inline(always)]
    pub fn prefetch(&self, hash: Hash) {
        for chain in self.chains() {
            chain.prefetch_last(hash, MOST_PREFETCHED);
        }
    }

    #[inline(always)]
    fn hashed(&self, block: &[&[u8]]) -> [Hash; BLOCK] {
        let hashes = self.newest().hashed(block);
        if block.len() == 1 {
            self.prefetch(hashes[0]);
        }
        hashes
    }

    #[inline(always)]
    fn has(&self, item: &[u8], now: u64) -> bool {
        let hash = self.layout().hash(item);
        self.prefetch(hash);
        for slice in self.generations.live(now).rev() {
            if find_one(&slice.chain.sub_filters, hash) {
                return true;
            }
        }
        false
    }

    pub fn may_contain(&self, block: &[&[u8]], now: u64, found: &mut [bool]) {
        if let [item] = block {
            return dispatch(
                #[inline(always)]
                || found[0] = self.has(item, now),
            );
        }
        dispatch(
            #[inline(always)]
            || {
                let hashes = &self.newest().hashed(block);
                let all = Selection::first(block.len());
                let mut open = all;
                for slice in self.generations.live(now).rev() {
                    open = open - find(&slice.chain.sub_filters, hashes, open);
                }
                (all - open).write_to(found);
            },
        );
    }

    /// Every item goes into the newest generation. It is new if no other has it either.
    pub fn add(&mut self, block: &[&[u8]], new: &mut [bool], budget: &dyn Budget) -> Progress {
        let beside = BOXED + self.memory() - self.newest().memory();
        if !self.renews {
            return self.add_unseen(block, new, budget, beside);
        }
        dispatch(
            #[inline(always)]
            || {
                let hashes = &self.hashed(block);
                let (newest, older) = self.generations.for_adding();
                let progress = newest.chain.add_hashes(hashes, new, budget, beside);

                let mut unseen = Selection::first(block.len()).filter(|item| new[item]);
                for slice in older {
                    let seen = find(&slice.chain.sub_filters, hashes, unseen);
                    if !seen.is_empty() {
                        slice.renewed = slice.chain.items().min(slice.renewed + seen.len() as u64);
                        unseen = unseen - seen;
                    }
                }
                unseen.write_to(new);
                progress
            },
        )
    }

    /// Only the items that no older generation has go into the newest.
    fn add_unseen(
        &mut self,
        block: &[&[u8]],
        new: &mut [bool],
        budget: &dyn Budget,
        beside: usize,
    ) -> Progress {
        dispatch(
            #[inline(always)]
            || {
                let hashes = &mut self.hashed(block);
                let (newest, older) = self.generations.for_adding();
                let mut unseen = Selection::first(block.len());
                for slice in older {
                    unseen = unseen - find(&slice.chain.sub_filters, hashes, unseen);
                }
                unseen.write_to(new);
                let positions: Block<usize> = (0..block.len()).filter(|&item| new[item]).collect();
                for (packed, &item) in positions.iter().enumerate() {
                    hashes[packed] = hashes[item];
                }
                let answers = &mut [false; BLOCK][..positions.len()];
                let progress = newest.chain.add_hashes(hashes, answers, budget, beside);
                positions.iter().zip(answers).for_each(|(&item, is_new)| new[item] = *is_new);
                let taken = positions.get(progress.taken).copied().unwrap_or(block.len());
                Progress { taken, ..progress }
            },
        )
    }

    /// Whether only a clock set back could have made it so.
    pub fn is_irregular(&self) -> bool {
        self.generations.is_irregular()
            || self.chains().any(|chain| chain.layout.error != self.generation_error)
    }

    pub fn layout(&self) -> &Native {
        &self.newest().layout
    }

    pub fn error(&self) -> f64 {
        self.generation_error * GENERATIONS as f64
    }

    pub fn current_error(&self, now: u64) -> f64 {
        any_errs(self.generations.live(now).map(|slice| slice.chain.current_error()))
    }

    pub fn items(&self, now: u64) -> u64 {
        self.generations.live(now).map(|slice| slice.chain.items() - slice.renewed).sum()
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The steady rate, in items a window, at which every generation would be as large as it may.
    pub fn scaled_capacity(&self, room: usize) -> u64 {
        let newest = self.newest();
        let each = (room + self.chains().map(Chain::memory).sum::<usize>()) / GENERATIONS;
        match (newest.layout.expansion(), each.checked_sub(newest.memory())) {
            (Some(_), Some(room)) => newest.scaled_capacity(room) * u64::from(SLICES),
            _ => self.capacity,
        }
    }

    pub fn sub_filters(&self) -> Vec<SubFilterInfo> {
        self.chains().flat_map(Chain::sub_filters).collect()
    }

    pub fn memory(&self) -> usize {
        overhead(&self.generations) + self.chains().map(Chain::memory).sum::<usize>()
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.generations.relocate(defragmenter);
        self.generations.contents_mut().for_each(|slice| slice.chain.relocate(defragmenter));
    }
}

/// A window's bytes beside its chains.
fn overhead(generations: &Generations<Slice>) -> usize {
    allocated_size(size_of::<Window>()) + generations.memory()
}

/// The error that a generation beginning now may have, if enough is left for one.
fn error_left(generations: &Generations<Slice>, usual: f64, now: u64) -> Option<f64> {
    if generations.live(now).count() < GENERATIONS {
        return Some(usual);
    }
    let spent: f64 = generations.live(now).map(|slice| slice.chain.current_error()).sum();
    let error = (usual * GENERATIONS as f64 - spent) / GENERATIONS as f64;
    (error >= MIN_NATIVE_ERROR / 1000.0).then_some(error)
}
