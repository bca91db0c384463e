//! A filter of what was seen lately: native chains that take turns, and are dropped with age.
//!
//! A generation takes adds for a span, a third of the window, and is kept for a window after
//! that. So an item is found for at least a window after its latest add, is gone after four
//! thirds of one, and at most four generations are alive, each with a quarter of the error budget.
//!
//! Invariant: only `rotate` looks at the time when changing anything. Adds go to the newest
//! generation whatever the time is, so replaying the same rotations and adds gives the same bytes.

use super::chain::{Chain, Plan, Progress, sift};
use super::native::Native;
use super::{Bloom, Params, Stage, any_errs};
use crate::batch::{BLOCK, Selection};
use crate::budget::Budget;
use crate::cpu::dispatch;
use crate::storage::{Mover, Supply, charged};
use crate::{Error, MAX_CAPACITY, Result};

const SPANS: u64 = 3;
pub(super) const GENERATIONS: usize = SPANS as usize + 1;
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
}

/// Invariant: one to `GENERATIONS` generations, oldest first, all of the same plan.
pub(super) struct Window {
    pub seconds: u32,
    /// The distinct items expected in a window.
    pub capacity: u64,
    pub generations: Vec<Generation>,
}

impl Window {
    const BOXED: usize =
        charged(size_of::<Self>()) + charged(GENERATIONS * size_of::<Generation>());

    pub fn new(params: &Params, supply: &mut Supply) -> Result<Self> {
        let plan = Native::new(&Params { error: params.error / GENERATIONS as f64, ..*params });
        let mut window = Self::empty(params.window_seconds.unwrap_or(1), params.capacity);
        window.generations.push(window.generation(plan, 0, supply)?);
        Ok(window)
    }

    pub fn empty(seconds: u32, capacity: u64) -> Self {
        Self { seconds, capacity, generations: Vec::with_capacity(GENERATIONS) }
    }

    fn generation(&self, plan: Native, start: u64, supply: &mut Supply) -> Result<Generation> {
        let steady = self.capacity as f64 / SPANS as f64;
        let capacity = match plan.expansion() {
            Some(_) => ((steady * HEADROOM + 2.0 * steady.sqrt()) as u64).min(MAX_CAPACITY),
            // Without growth, it must have room for a whole window's items arriving at once.
            None => self.capacity,
        };
        Ok(Generation { chain: plan.chain(capacity, supply)?, start, renewed: 0 })
    }

    fn span(&self) -> u64 {
        (u64::from(self.seconds) * 1000).div_ceil(SPANS)
    }

    fn newest(&self) -> &Generation {
        self.generations.last().expect("a window is never empty")
    }

    /// Differs after each new generation, since they start at least a span apart.
    pub fn turn(&self) -> u64 {
        self.newest().start / self.span()
    }

    /// The generations that have not expired.
    fn live(&self, now: u64) -> &[Generation] {
        let lifetime = self.span() + u64::from(self.seconds) * 1000;
        let expired = self.generations.iter().take_while(|old| old.start + lifetime <= now).count();
        &self.generations[expired..]
    }

    pub fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        if now > LATEST {
            return Err(Error::invalid("the time is out of range"));
        }
        let start = self.newest().start;
        if now < start {
            // The clock was set back. Taking it that no time has passed loses no item.
            for generation in &mut self.generations {
                generation.start = generation.start.saturating_sub(start - now);
            }
            return Ok(true);
        }
        let expired = self.generations.len() - self.live(now).len();
        if now < start + self.span() {
            // They are freed when the next generation begins, which keeps the memory flat.
            let expired = &mut self.generations[..expired];
            let changed = expired.iter().any(|old| old.start != EXPIRED);
            expired.iter_mut().for_each(|old| old.start = EXPIRED);
            return Ok(changed);
        }
        let newest = if self.newest().chain.items() == 0 {
            Generation { start: now, ..self.generations.pop().expect("a window is never empty") }
        } else {
            let freed: usize =
                self.generations[..expired].iter().map(|old| old.chain.memory()).sum();
            let held = Bloom::BOXED + self.memory();
            let budget = &Replacing { budget, freed };
            self.generation(self.plan().clone(), now, &mut Supply::zeroed(budget, held))?
        };
        // Only forged times leave more than `SPANS` others alive.
        let surplus = self.generations.len().saturating_sub(SPANS as usize);
        self.generations.drain(..expired.max(surplus).min(self.generations.len()));
        self.generations.push(newest);
        Ok(true)
    }

    pub fn may_contain(&self, block: &[&[u8]], now: u64, found: &mut [bool]) {
        dispatch(
            #[inline(always)]
            || {
                let hashes = &self.newest().chain.hashed(block);
                let open = &mut Selection::all(block.len());
                for generation in self.live(now).iter().rev() {
                    sift(&generation.chain.subs, hashes, open, found);
                }
            },
        );
    }

    pub fn add(&mut self, block: &[&[u8]], new: &mut [bool], budget: &dyn Budget) -> Progress {
        dispatch(
            #[inline(always)]
            || {
                let (newest, older) = self.generations.split_last_mut().expect("never empty");
                let hashes = &newest.chain.hashed(block);
                let beside = || Bloom::BOXED + Self::BOXED + chains_memory(older);
                let progress = newest.chain.add_hashes(hashes, new, budget, &beside);

                let mut open = Selection::all(block.len());
                open.retain(|item| new[item]);
                let seen = &mut [false; BLOCK];
                for generation in older.iter_mut().rev().take_while(|old| old.start != EXPIRED) {
                    let before = open.len();
                    sift(&generation.chain.subs, hashes, &mut open, seen);
                    let renewed = generation.renewed + (before - open.len()) as u64;
                    generation.renewed = renewed.min(generation.chain.items());
                }
                new.iter_mut().zip(seen).for_each(|(new, seen)| *new &= !*seen);
                progress
            },
        )
    }

    pub fn plan(&self) -> &Native {
        &self.newest().chain.plan
    }

    pub fn error(&self) -> f64 {
        self.plan().error * GENERATIONS as f64
    }

    pub fn current_error(&self, now: u64) -> f64 {
        any_errs(self.live(now).iter().map(|generation| generation.chain.current_error()))
    }

    pub fn items(&self, now: u64) -> u64 {
        self.live(now).iter().map(|generation| generation.chain.items() - generation.renewed).sum()
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The steady rate, in items a window, at which every generation would be as large as it may.
    pub fn scaled_capacity(&self, room: usize) -> u64 {
        let newest = &self.newest().chain;
        let each = (room + chains_memory(&self.generations)) / GENERATIONS;
        match (newest.plan.expansion(), each.checked_sub(newest.memory())) {
            (Some(_), Some(room)) => newest.scaled_capacity(room) * SPANS,
            _ => self.capacity,
        }
    }

    pub fn stages(&self) -> Vec<Stage> {
        self.generations.iter().flat_map(|generation| generation.chain.stages()).collect()
    }

    pub fn memory(&self) -> usize {
        Self::BOXED + chains_memory(&self.generations)
    }

    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.generations.iter().flat_map(|generation| generation.chain.parts())
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.generations.iter_mut().flat_map(|generation| generation.chain.parts_mut())
    }

    pub fn relocate(&mut self, mover: &mut Mover) {
        mover.vec(&mut self.generations);
        self.generations.iter_mut().for_each(|generation| generation.chain.relocate(mover));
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
    fn ceiling(&self, held: usize) -> crate::budget::Ceiling {
        self.budget.ceiling(held)
    }

    fn admit(&self, held: usize, more: usize) -> Result<()> {
        match more.checked_sub(self.freed) {
            Some(more @ 1..) => self.budget.admit(held, more),
            _ => Ok(()),
        }
    }
}
