//! A filter of what was seen lately: native chains that take turns, and are dropped with age.
//!
//! A generation takes adds for a span, a third of the window, and is kept for a window after
//! that. So an item is found for at least a window after its latest add, is gone after four
//! thirds of one, and at most four generations are alive, each with a quarter of the error budget.
//!
//! A generation expires by the clock that began it, as a key does. So one that a clock set back
//! finds in the future stays until that time has come and gone, and newer ones take their turns
//! beside it, within what it leaves of the error budget.
//!
//! Invariant: only `rotate` looks at the time when changing anything. Adds go to the newest
//! generation whatever the time is, so replaying the same rotations and adds gives the same bytes.

use super::chain::{BOXED, BloomLayout, Chain, Progress, SubFilterInfo, mark_present};
use super::layout::native::Native;
use super::options::{BloomOptions, MIN_NATIVE_ERROR};
use super::sizing::any_errs;
use crate::kernel::batch::{BLOCK, Selection};
use crate::kernel::vector::dispatch;
use crate::limits::MAX_CAPACITY;
use crate::memory::{ArraySource, Budget, Defragmenter, allocated_size};
use crate::{Error, Result};

const SPANS: u64 = 3;
pub(super) const GENERATIONS: usize = SPANS as usize + 1;
/// With those that a clock set back has left in the future.
pub(super) const MOST_GENERATIONS: usize = 4 * GENERATIONS;
/// A steady rate may be 10% above the capacity, and arrive unevenly, without causing growth.
const HEADROOM: f64 = 1.12;
/// Sums of a time and a lifetime cannot overflow.
pub(super) const LATEST: u64 = 1 << 53;

/// The start of a generation that a rotation has found expired. Adds have no clock to tell by.
const EXPIRED: u64 = 0;

pub(super) struct Generation {
    pub chain: Chain<Native>,
    pub start: u64,
    /// Its items that a later generation has taken too, so that they are counted once.
    pub renewed: u64,
    /// Tells it from the others while a dump runs. It is not saved.
    pub serial: u64,
}

/// Invariant: one to `MOST_GENERATIONS` generations, in the order in which they began. Their plans
/// differ in nothing but the error.
pub(super) struct Window {
    /// What a generation usually gets: a quarter of the asked rate.
    pub generation_error: f64,
    pub seconds: u32,
    /// The distinct items expected in a window.
    pub capacity: u64,
    pub generations: Vec<Generation>,
}

impl Window {
    pub fn new(options: &BloomOptions, arrays: &mut ArraySource) -> Result<Self> {
        let layout =
            Native::new(&BloomOptions { error: options.error / GENERATIONS as f64, ..*options });
        let seconds = options.window_seconds.unwrap_or(1);
        let mut window = Self::empty(layout.error, seconds, options.capacity);
        window.generations.push(window.generation(layout, 0, arrays)?);
        Ok(window)
    }

    pub fn empty(generation_error: f64, seconds: u32, capacity: u64) -> Self {
        Self { generation_error, seconds, capacity, generations: Vec::with_capacity(GENERATIONS) }
    }

    /// The bytes beside the chains.
    fn overhead(&self) -> usize {
        allocated_size(size_of::<Self>())
            + allocated_size(self.generations.capacity() * size_of::<Generation>())
    }

    fn next_serial(&self) -> u64 {
        self.generations.last().map_or(0, |newest| newest.serial + 1)
    }

    fn generation(
        &self,
        layout: Native,
        start: u64,
        arrays: &mut ArraySource,
    ) -> Result<Generation> {
        let steady = self.capacity as f64 / SPANS as f64;
        let capacity = match layout.expansion() {
            Some(_) => ((steady * HEADROOM + 2.0 * steady.sqrt()) as u64).min(MAX_CAPACITY),
            // Without growth, it must have room for a whole window's items arriving at once.
            None => self.capacity,
        };
        let chain = layout.chain(capacity, arrays)?;
        Ok(Generation { chain, start, renewed: 0, serial: self.next_serial() })
    }

    fn span(&self) -> u64 {
        (u64::from(self.seconds) * 1000).div_ceil(SPANS)
    }

    fn newest(&self) -> &Generation {
        self.generations.last().expect("a window is never empty")
    }

    /// Differs after each new generation, as long as they start a span apart.
    pub fn turn(&self) -> u64 {
        self.newest().start / self.span()
    }

    /// Whether each generation is still alive.
    fn liveness(&self, now: u64) -> [bool; MOST_GENERATIONS] {
        let lifetime = self.span() + u64::from(self.seconds) * 1000;
        let (mut alive, mut latest) = ([false; MOST_GENERATIONS], 0);
        for (alive, &Generation { start, .. }) in alive.iter_mut().zip(&self.generations) {
            latest = latest.max(start);
            // A clock that was set back may have been corrected just now. What was added in
            // between is then no older than what came before it.
            let is_corrected = start != EXPIRED && (latest..latest + lifetime).contains(&now);
            *alive = now < start + lifetime || is_corrected;
        }
        alive
    }

    fn live(&self, now: u64) -> impl DoubleEndedIterator<Item = &Generation> {
        let both = self.generations.iter().zip(self.liveness(now));
        both.filter_map(|(generation, is_alive)| is_alive.then_some(generation))
    }

    fn keep_only(&mut self, alive: [bool; MOST_GENERATIONS]) {
        let mut alive = alive.into_iter();
        self.generations.retain(|_| alive.next() == Some(true));
    }

    pub fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        if now > LATEST {
            return Err(Error::invalid("the time is out of range"));
        }
        let (start, mut alive) = (self.newest().start, self.liveness(now));
        if (start..start + self.span()).contains(&now) {
            return Ok(self.mark_expired(alive));
        }
        let is_unused = self.newest().chain.items() == 0 && now > start;
        let last = self.generations.len() - 1;
        if is_unused {
            (self.generations[last].serial, alive[last]) = (self.next_serial(), true);
            self.generations[last].start = now;
        } else if let Some(error) = self.error_left(now) {
            let live: usize = self.live(now).map(|generation| generation.chain.memory()).sum();
            let budget = &Replacing { budget, freed: chains_memory(&self.generations) - live };
            let arrays = &mut ArraySource::zeroed(budget, BOXED + self.memory());
            let newest = self.generation(self.layout().with_error(error), now, arrays)?;
            self.keep_only(alive);
            self.generations.push(newest);
            return Ok(true);
        } else if now > start {
            // No further generation fits, so the newest goes on, and keeps its items for longer.
            (self.generations[last].start, alive[last]) = (now, true);
        } else {
            return Ok(self.mark_expired(alive));
        }
        self.keep_only(alive);
        Ok(true)
    }

    /// They are freed when the next generation begins, which keeps the memory flat.
    fn mark_expired(&mut self, alive: [bool; MOST_GENERATIONS]) -> bool {
        let mut changed = false;
        for (old, _) in self.generations.iter_mut().zip(alive).filter(|(_, is_alive)| !is_alive) {
            changed |= std::mem::replace(&mut old.start, EXPIRED) != EXPIRED;
        }
        changed
    }

    /// The error that a generation beginning now may have, if there is room for one.
    fn error_left(&self, now: u64) -> Option<f64> {
        let others = self.live(now).count();
        if others < GENERATIONS {
            return Some(self.generation_error);
        }
        let spent: f64 = self.live(now).map(|generation| generation.chain.current_error()).sum();
        let error = (self.error() - spent) / GENERATIONS as f64;
        (others < MOST_GENERATIONS && error >= MIN_NATIVE_ERROR / 1000.0).then_some(error)
    }

    /// Frees what has expired, and tells whether there was any. It takes no more than it frees.
    pub fn free_expired(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        let (count, alive) = (self.generations.len(), self.liveness(now.min(LATEST)));
        if !alive[count - 1] {
            return self.rotate(now, budget);
        }
        self.keep_only(alive);
        Ok(self.generations.len() < count)
    }

    pub fn may_contain(&self, block: &[&[u8]], now: u64, found: &mut [bool]) {
        dispatch(
            #[inline(always)]
            || {
                let hashes = &self.newest().chain.hashed(block);
                let open = &mut Selection::all(block.len());
                for generation in self.live(now).rev() {
                    mark_present(&generation.chain.sub_filters, hashes, open, found);
                }
            },
        );
    }

    pub fn add(&mut self, block: &[&[u8]], new: &mut [bool], budget: &dyn Budget) -> Progress {
        dispatch(
            #[inline(always)]
            || {
                let overhead = BOXED + self.overhead();
                let (newest, older) = self.generations.split_last_mut().expect("never empty");
                let hashes = &newest.chain.hashed(block);
                let beside = || overhead + chains_memory(older);
                let progress = newest.chain.add_hashes(hashes, new, budget, &beside);

                let mut open = Selection::all(block.len());
                open.retain(|item| new[item]);
                let seen = &mut [false; BLOCK];
                for generation in older.iter_mut().rev().filter(|old| old.start != EXPIRED) {
                    let before = open.len();
                    mark_present(&generation.chain.sub_filters, hashes, &mut open, seen);
                    let renewed = generation.renewed + (before - open.len()) as u64;
                    generation.renewed = renewed.min(generation.chain.items());
                }
                new.iter_mut().zip(seen).for_each(|(new, seen)| *new &= !*seen);
                progress
            },
        )
    }

    /// Whether only a clock set back could have made it so.
    pub fn is_irregular(&self) -> bool {
        let generations = &self.generations;
        generations.len() > GENERATIONS
            || !generations.is_sorted_by_key(|generation| generation.start)
            || generations.iter().any(|each| each.chain.layout.error != self.generation_error)
    }

    pub fn layout(&self) -> &Native {
        &self.newest().chain.layout
    }

    pub fn error(&self) -> f64 {
        self.generation_error * GENERATIONS as f64
    }

    pub fn current_error(&self, now: u64) -> f64 {
        any_errs(self.live(now).map(|generation| generation.chain.current_error()))
    }

    pub fn items(&self, now: u64) -> u64 {
        self.live(now).map(|generation| generation.chain.items() - generation.renewed).sum()
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The steady rate, in items a window, at which every generation would be as large as it may.
    pub fn scaled_capacity(&self, room: usize) -> u64 {
        let newest = &self.newest().chain;
        let each = (room + chains_memory(&self.generations)) / GENERATIONS;
        match (newest.layout.expansion(), each.checked_sub(newest.memory())) {
            (Some(_), Some(room)) => newest.scaled_capacity(room) * SPANS,
            _ => self.capacity,
        }
    }

    pub fn sub_filters(&self) -> Vec<SubFilterInfo> {
        self.generations.iter().flat_map(|generation| generation.chain.sub_filters()).collect()
    }

    pub fn memory(&self) -> usize {
        self.overhead() + chains_memory(&self.generations)
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.vec(&mut self.generations);
        self.generations.iter_mut().for_each(|generation| generation.chain.relocate(defragmenter));
    }
}

fn chains_memory(generations: &[Generation]) -> usize {
    generations.iter().map(|generation| generation.chain.memory()).sum()
}

/// A budget for an allocation that takes the place of `freed` bytes.
struct Replacing<'a> {
    budget: &'a dyn Budget,
    freed: usize,
}

impl Budget for Replacing<'_> {
    fn ceiling(&self, held: usize) -> crate::memory::Ceiling {
        self.budget.ceiling(held)
    }

    fn admit(&self, held: usize, more: usize) -> Result<()> {
        match more.checked_sub(self.freed) {
            Some(more @ 1..) => self.budget.admit(held, more),
            _ => Ok(()),
        }
    }
}
