//! A scalable Bloom filter (Almeida, Baquero, Preguiça and Hutchison, 2007).
//!
//! A filter is a chain of sub-filters. An item is present if any of them has it. Adds go to the
//! last one, and when that holds its capacity, a larger and stricter one is appended. The asked
//! error rate is a budget that all of them share, so it holds after any growth.
//!
//! Invariant: bits are only ever set, so an added item is always found.
//!
//! | Module       | Job |
//! |--------------|-----|
//! | `chain`      | Lookups, adds and growth, for any layout |
//! | `sub_filter` | The loops that probe one sub-filter, for any layout |
//! | `native`     | Our layout: a few cache lines an item |
//! | `sizing`     | Its error model, and the size that a rate needs |
//! | `redisbloom` | RedisBloom's layout and encoding |
//! | `window`     | Native chains in rotation, so that items expire |
//! | `merge`      | The union of native filters |
//! | `encoding`   | The native header, and which encoding a filter takes |

mod chain;
mod encoding;
mod merge;
mod native;
mod redisbloom;
mod sizing;
mod sub_filter;
mod window;

use self::chain::{Chain, Plan};
use self::native::Native;
use self::redisbloom::RedisBloom;
use self::window::Window;
use crate::batch;
use crate::budget::Budget;
use crate::storage::{Supply, charged};
use crate::{Error, Layout, MAX_CAPACITY, MAX_EXPANSION, Result, Value};

/// A higher rate is taken as this one.
pub const MAX_ERROR: f64 = 0.25;
/// Below this, collisions of the 128-bit hash would show in the largest filters.
pub const MIN_NATIVE_ERROR: f64 = 1e-24;
pub const MAX_SUB_FILTERS: usize = 4096;
/// Ten years.
pub const MAX_WINDOW_SECONDS: u32 = 315_360_000;

/// Milliseconds since 1970. Only a filter with a window reads it.
pub type Clock<'a> = &'a dyn Fn() -> u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Params<'a> {
    pub layout: Layout,
    pub error: f64,
    pub capacity: u64,
    /// The next sub-filter's capacity over the last one's. 0 also means that there is no next.
    pub expansion: u16,
    pub nonscaling: bool,
    pub window_seconds: Option<u32>,
    pub seed: Option<&'a [u8]>,
    pub tightening: Option<f64>,
}

impl Params<'_> {
    pub fn new(error: f64, capacity: u64) -> Self {
        Self {
            layout: Layout::Native,
            error,
            capacity,
            expansion: 2,
            nonscaling: false,
            window_seconds: None,
            seed: None,
            tightening: None,
        }
    }

    fn scales(&self) -> bool {
        !self.nonscaling && self.expansion > 0
    }

    fn checked(mut self) -> Result<Self> {
        let is_ratio = |value: f64| value > 0.0 && value < 1.0;
        let in_range = is_ratio(self.error)
            && (1..=MAX_CAPACITY).contains(&self.capacity)
            && self.expansion <= MAX_EXPANSION
            && self.tightening.is_none_or(is_ratio)
            && self.window_seconds.is_none_or(|window| (1..=MAX_WINDOW_SECONDS).contains(&window));
        let extras =
            self.window_seconds.is_some() || self.seed.is_some() || self.tightening.is_some();
        match self.layout {
            _ if !in_range => Err(Error::invalid("a parameter is out of range")),
            Layout::Native if self.error < MIN_NATIVE_ERROR => {
                Err(Error::invalid(format!("error rate must be at least {MIN_NATIVE_ERROR:e}")))
            }
            Layout::RedisBloom if extras => {
                Err(Error::invalid("WINDOW, SEED and TIGHTENING need the native layout"))
            }
            _ => {
                self.error = self.error.min(MAX_ERROR);
                Ok(self)
            }
        }
    }
}

/// What a batch of adds did. It stops at the first item that it cannot take.
#[derive(Debug, Default, PartialEq)]
pub struct Added {
    /// Whether anything changed. In a window, an item that was not new may have been renewed.
    pub changed: bool,
    pub error: Option<Error>,
}

/// One sub-filter, as `BF.DEBUG` shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    pub bytes: usize,
    pub hashes: u32,
    pub capacity: u64,
    pub items: u64,
    pub error: f64,
}

pub struct Bloom(Kind);

enum Kind {
    Native(Chain<Native>),
    Window(Box<Window>),
    RedisBloom(Chain<RedisBloom>),
}

// A default filter has 192 bytes of lines, so a larger header would show in small keys.
const _: () = assert!(size_of::<Bloom>() <= 80);

/// Calls a method that every kind has.
macro_rules! any_kind {
    ($kind:expr, $filter:ident => $call:expr) => {
        match $kind {
            Kind::Native($filter) => $call,
            Kind::Window($filter) => $call,
            Kind::RedisBloom($filter) => $call,
        }
    };
}
use any_kind;

impl Bloom {
    const BOXED: usize = charged(size_of::<Self>());

    pub fn new(params: Params, budget: &dyn Budget) -> Result<Self> {
        let params = params.checked()?;
        let supply = &mut Supply::zeroed(budget, Self::BOXED);
        Ok(Self(match (params.layout, params.window_seconds) {
            (Layout::RedisBloom, _) => {
                let first = RedisBloom::first(&params)?;
                Kind::RedisBloom(Chain::new(RedisBloom::new(&params), first, supply)?)
            }
            (Layout::Native, None) => {
                Kind::Native(Native::new(&params).chain(params.capacity, supply)?)
            }
            (Layout::Native, Some(_)) => Kind::Window(Box::new(Window::new(&params, supply)?)),
        }))
    }

    /// Tells `answer`, a block at a time, whether each item may have been added.
    #[inline(always)]
    pub fn may_contain<'a>(
        &self,
        items: impl Iterator<Item = &'a [u8]>,
        clock: Clock,
        answer: impl FnMut(&[bool]),
    ) {
        let now = self.now(clock);
        let lookup = |block: &[&[u8]], found: &mut [bool]| match &self.0 {
            Kind::Native(chain) => chain.may_contain(block, found),
            Kind::Window(window) => window.may_contain(block, now, found),
            Kind::RedisBloom(chain) => chain.may_contain(block, found),
        };
        batch::answers(items, lookup, answer);
    }

    /// Tells `answer`, a block at a time, whether each item that went in was new.
    ///
    /// A window takes the items at the time of its last [`rotate`](Self::rotate).
    #[inline(always)]
    pub fn add<'a>(
        &mut self,
        items: impl Iterator<Item = &'a [u8]>,
        budget: &dyn Budget,
        mut answer: impl FnMut(&[bool]),
    ) -> Added {
        let mut changed = false;
        let result = batch::blocks(
            items,
            #[inline(always)]
            |block, new| {
                let progress = any_kind!(&mut self.0, filter => filter.add(block, new, budget));
                changed |= progress.changed;
                answer(&new[..progress.taken]);
                progress.result
            },
        );
        Added { changed, error: result.err() }
    }

    /// Brings a window up to `now`, and tells whether that changed it.
    pub fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        match &mut self.0 {
            Kind::Window(window) => window.rotate(now, budget),
            _ => Err(Error::invalid("the filter has no WINDOW")),
        }
    }

    /// Frees what a window no longer needs at `now`, and tells whether there was any.
    pub fn free_expired(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        match &mut self.0 {
            Kind::Window(window) => window.free_expired(now, budget),
            _ => Err(Error::invalid("the filter has no WINDOW")),
        }
    }

    #[inline]
    pub fn window_seconds(&self) -> Option<u32> {
        if let Kind::Window(window) = &self.0 { Some(window.seconds) } else { None }
    }

    #[inline]
    fn now(&self, clock: Clock) -> u64 {
        if self.window_seconds().is_some() { clock() } else { 0 }
    }

    /// The adds that answered "new", less those that have expired.
    pub fn items(&self, clock: Clock) -> u64 {
        match &self.0 {
            Kind::Native(chain) => chain.items(),
            Kind::Window(window) => window.items(clock()),
            Kind::RedisBloom(chain) => chain.items(),
        }
    }

    /// The items that fit before the next growth.
    pub fn capacity(&self) -> u64 {
        any_kind!(&self.0, filter => filter.capacity())
    }

    /// The items that would fit once the filter had grown as far as it may.
    pub fn scaled_capacity(&self, budget: &dyn Budget) -> u64 {
        let held = self.memory();
        let room = budget.ceiling(held).bytes.saturating_sub(held);
        any_kind!(&self.0, filter => filter.scaled_capacity(room))
    }

    pub fn stages(&self) -> Vec<Stage> {
        any_kind!(&self.0, filter => filter.stages())
    }

    /// Nothing for a filter that does not grow.
    pub fn expansion(&self) -> Option<u16> {
        match &self.0 {
            Kind::Native(chain) => chain.plan.expansion(),
            Kind::Window(window) => window.plan().expansion(),
            Kind::RedisBloom(chain) => chain.plan.expansion(),
        }
    }

    /// The rate that was asked for.
    pub fn error(&self) -> f64 {
        match &self.0 {
            Kind::Native(chain) => chain.plan.error,
            Kind::Window(window) => window.error(),
            Kind::RedisBloom(chain) => chain.plan.asked_error(&chain.subs[0].shape),
        }
    }

    /// The rate that the model gives for the items held now.
    pub fn current_error(&self, clock: Clock) -> f64 {
        match &self.0 {
            Kind::Native(chain) => chain.current_error(),
            Kind::Window(window) => window.current_error(clock()),
            Kind::RedisBloom(chain) => chain.current_error(),
        }
    }

    /// The ratio of each sub-filter's error to the one before, where that is constant.
    pub fn tightening(&self) -> Option<f64> {
        match &self.0 {
            Kind::Native(chain) => chain.plan.tightening(),
            Kind::Window(window) => window.plan().tightening(),
            Kind::RedisBloom(chain) => chain.plan.expansion().map(|_| redisbloom::TIGHTENING),
        }
    }
}

/// The chance that at least one of several independent filters errs.
fn any_errs(errors: impl Iterator<Item = f64>) -> f64 {
    errors.fold(0.0, |total, error| total + error * (1.0 - total))
}
