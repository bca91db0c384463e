//! A Bloom filter of any kind, with the budget and the clock in its caller's hands.

use super::chain::{BOXED, BloomLayout, Chain, SubFilterInfo};
use super::layout::native::Native;
use super::layout::redisbloom::{self, RedisBloom};
use super::options::BloomOptions;
use super::window::Window;
use crate::kernel::batch;
use crate::kernel::hash::Hash;
use crate::memory::{ArraySource, Budget, allocated_size};
use crate::persist::Value;
use crate::window::Clock;
use crate::{Error, Layout, Result};

/// What a batch of adds did. It stops at the first item that it cannot take.
#[derive(Debug, Default, PartialEq)]
pub struct Added {
    /// Whether anything changed. In a window, an item that was not new may have been renewed.
    pub changed: bool,
    /// Why it stopped early, if it did.
    pub error: Option<Error>,
}

/// A [`Bloom`](crate::Bloom) filter whose caller supplies the budget and the clock.
pub struct RawBloom(pub(super) Kind);

pub(super) enum Kind {
    Native(Chain<Native>),
    Window(Box<Window>),
    RedisBloom(Chain<RedisBloom>),
}

const _: () = assert!(allocated_size(size_of::<RawBloom>()) == BOXED);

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
pub(super) use any_kind;

impl RawBloom {
    /// An empty filter.
    pub fn new(options: BloomOptions, budget: &dyn Budget) -> Result<Self> {
        let options = options.checked()?;
        let arrays = &mut ArraySource::zeroed(budget, BOXED);
        Ok(Self(match (options.layout, options.window_seconds) {
            (Layout::RedisBloom, _) => {
                let first = RedisBloom::first(&options)?;
                Kind::RedisBloom(Chain::new(RedisBloom::new(&options), first, arrays)?)
            }
            (Layout::Native, None) => {
                Kind::Native(Native::new(&options).chain(options.capacity, arrays)?)
            }
            (Layout::Native, Some(seconds)) => {
                Kind::Window(Box::new(Window::new(&options, seconds, arrays)?))
            }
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

    /// Starts loading what a lookup of the item will read, for a caller who has other work first.
    #[inline(always)]
    pub fn prefetch(&self, item: &[u8]) {
        match &self.0 {
            Kind::Native(chain) => chain.prefetch(item),
            Kind::RedisBloom(chain) => chain.prefetch(item),
            Kind::Window(window) => window.prefetch(window.layout().hash(item)),
        }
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

    /// All that this filter, or a copy of it, needs to know of an item.
    #[inline]
    pub fn hash(&self, item: &[u8]) -> Hash {
        match &self.0 {
            Kind::Native(chain) => chain.layout.hash(item),
            Kind::Window(window) => window.layout().hash(item),
            Kind::RedisBloom(chain) => chain.layout.hash(item),
        }
    }

    /// Whether an item that was just added went in. A window that does not renew has passed over
    /// those that only an older generation has.
    #[inline]
    pub fn has_taken(&self, hash: Hash) -> bool {
        !matches!(&self.0, Kind::Window(window) if !window.renews && !window.newest_has(hash))
    }

    pub(crate) fn would_pass_over(&mut self, hash: Hash) -> bool {
        let Kind::Window(window) = &mut self.0 else { return false };
        !window.renews && window.older_has(hash)
    }

    /// Adds items that the original of this copy has taken. Where the copy is full and may not
    /// grow, they go in beyond its capacity, since refusing one would lose it.
    pub fn add_hashed(&mut self, hashes: &[Hash], budget: &dyn Budget) {
        match &mut self.0 {
            Kind::Native(chain) => chain.force(hashes, budget),
            Kind::Window(window) => window.generations.for_adding().0.chain.force(hashes, budget),
            Kind::RedisBloom(chain) => chain.force(hashes, budget),
        }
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

    /// The length of its window, if it has one.
    #[inline]
    pub fn window_seconds(&self) -> Option<u32> {
        if let Kind::Window(window) = &self.0 { Some(window.generations.seconds()) } else { None }
    }

    /// Whether adding an item that its window has makes it last longer. Nothing without a window.
    pub fn renews(&self) -> Option<bool> {
        if let Kind::Window(window) = &self.0 { Some(window.renews) } else { None }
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

    /// Each sub-filter, oldest first.
    pub fn sub_filters(&self) -> Vec<SubFilterInfo> {
        any_kind!(&self.0, filter => filter.sub_filters())
    }

    /// Nothing for a filter that does not grow.
    pub fn expansion(&self) -> Option<u16> {
        match &self.0 {
            Kind::Native(chain) => chain.layout.expansion(),
            Kind::Window(window) => window.layout().expansion(),
            Kind::RedisBloom(chain) => chain.layout.expansion(),
        }
    }

    /// The rate that was asked for.
    pub fn error(&self) -> f64 {
        match &self.0 {
            Kind::Native(chain) => chain.layout.error,
            Kind::Window(window) => window.error(),
            Kind::RedisBloom(chain) => chain.layout.asked_error(&chain.sub_filters[0].shape),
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
            Kind::Native(chain) => chain.layout.tightening(),
            Kind::Window(window) => window.layout().tightening(),
            Kind::RedisBloom(chain) => chain.layout.expansion().map(|_| redisbloom::TIGHTENING),
        }
    }
}
