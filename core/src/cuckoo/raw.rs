//! A cuckoo filter of either layout, with the limits in its caller's hands.

use super::layout::native::Native;
use super::layout::redisbloom::RedisBloom;
use super::options::CuckooOptions;
use super::tables::{AddOptions, BOXED, CuckooInfo, Outcome, Tables};
use crate::kernel::batch;
use crate::memory::{ArraySource, Budget, allocated_size};
use crate::{Error, Layout, Result};

/// A [`Cuckoo`](crate::Cuckoo) filter whose caller supplies the limits.
pub struct RawCuckoo(pub(super) Kind);

pub(super) enum Kind {
    Native(Tables<Native>),
    RedisBloom(Tables<RedisBloom>),
}

/// Calls a method that both kinds have.
macro_rules! any_kind {
    ($kind:expr, $filter:ident => $call:expr) => {
        match $kind {
            Kind::Native($filter) => $call,
            Kind::RedisBloom($filter) => $call,
        }
    };
}
pub(super) use any_kind;

const _: () = assert!(allocated_size(size_of::<RawCuckoo>()) == BOXED);

impl RawCuckoo {
    /// An empty filter.
    pub fn new(options: CuckooOptions, budget: &dyn Budget) -> Result<Self> {
        options.check()?;
        let arrays = &mut ArraySource::zeroed(budget, BOXED);
        Ok(Self(match options.layout {
            Layout::Native => Kind::Native(Native::filter(&options, arrays)?),
            Layout::RedisBloom => Kind::RedisBloom(RedisBloom::filter(&options, arrays)?),
        }))
    }

    /// Tells `answer`, a block at a time, whether each item may be in the filter.
    #[inline(always)]
    pub fn may_contain<'a>(
        &self,
        items: impl Iterator<Item = &'a [u8]>,
        answer: impl FnMut(&[bool]),
    ) {
        let lookup = |block: &[&[u8]], found: &mut [bool]| {
            any_kind!(&self.0, filter => filter.may_contain(block, found));
        };
        batch::answers(items, lookup, answer);
    }

    /// Tries every item, and returns why the last refused one was refused.
    #[inline(always)]
    pub fn add<'a>(
        &mut self,
        items: impl Iterator<Item = &'a [u8]>,
        adding: AddOptions,
        answer: impl FnMut(&[Outcome]),
    ) -> Option<Error> {
        let mut refusal = None;
        let add = |block: &[&[u8]], outcomes: &mut [Outcome]| {
            any_kind!(&mut self.0, filter => filter.add(block, adding, outcomes, &mut refusal));
        };
        batch::answers(items, add, answer);
        refusal
    }

    /// Never less than the times that the item was added and not deleted.
    pub fn count(&self, item: &[u8]) -> u64 {
        any_kind!(&self.0, filter => filter.count(item))
    }

    /// Removes one copy. Deleting an item that was never added may remove another.
    pub fn delete(&mut self, item: &[u8]) -> bool {
        any_kind!(&mut self.0, filter => filter.delete(item))
    }

    /// Moves fingerprints into older tables, and frees the newest ones that this empties.
    pub fn compact(&mut self) {
        any_kind!(&mut self.0, filter => filter.changes += 1);
        match &mut self.0 {
            Kind::Native(filter) => filter.compact(),
            Kind::RedisBloom(filter) => filter.compact(true),
        }
    }

    /// Its parameters and counts.
    #[inline]
    pub fn info(&self) -> CuckooInfo {
        any_kind!(&self.0, filter => filter.info())
    }
}
