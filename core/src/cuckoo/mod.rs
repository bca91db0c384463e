//! A cuckoo filter (Fan, Andersen, Kaminsky and Mitzenmacher, 2014) that grows.
//!
//! A table is an array of buckets of a few slots. An item is a short fingerprint in one of two
//! buckets, and either bucket can be computed from the other and the fingerprint, so a
//! fingerprint can be moved to make room. A filter that runs out of room appends a table.
//!
//! Invariant: two items that collide in a table collide in every older one, and a delete takes
//! the newest match. If that slot was another item's, the other item matches the slot that the
//! deleted one left in the same or an older table. So a delete never loses another item.
//!
//! | Module       | Job |
//! |--------------|-----|
//! | `table`      | One table's array and dimensions |
//! | `slots`      | Searching slots of any width, and eviction |
//! | `filter`     | Lookups, adds, deletes and growth over the tables, for any layout |
//! | `native`     | Our layout: sized for an error rate, with exact counts for repeated items |
//! | `repeats`    | Those counts |
//! | `redisbloom` | RedisBloom's layout and encoding |
//! | `encoding`   | The native header, and which encoding a filter takes |

mod encoding;
mod filter;
mod native;
mod redisbloom;
mod repeats;
mod slots;
mod table;

use self::filter::Filter;
use self::native::Native;
use self::redisbloom::RedisBloom;
use crate::batch;
use crate::budget::Budget;
use crate::storage::{Supply, charged};
use crate::{Error, Layout, MAX_CAPACITY, MAX_EXPANSION, Result};

/// A higher rate is taken as this one.
pub const MAX_ERROR: f64 = 0.25;
pub const MIN_ERROR: f64 = 1e-9;
/// RedisBloom's own limit.
pub const MAX_TABLES: usize = 65_535;

/// What is not given is the layout's choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Params {
    pub layout: Layout,
    pub capacity: u64,
    pub bucket_size: Option<u8>,
    pub max_iterations: Option<u16>,
    /// The next table's size over the last one's. 0 means that there is no next.
    pub expansion: Option<u16>,
    pub error: Option<f64>,
}

impl Params {
    pub fn new(layout: Layout, capacity: u64) -> Self {
        Self {
            layout,
            capacity,
            bucket_size: None,
            max_iterations: None,
            expansion: None,
            error: None,
        }
    }

    fn check(&self) -> Result<()> {
        let in_range = (1..=MAX_CAPACITY).contains(&self.capacity)
            && self.bucket_size != Some(0)
            && self.max_iterations != Some(0)
            && self.expansion.is_none_or(|expansion| expansion <= MAX_EXPANSION)
            && self.error.is_none_or(|error| (MIN_ERROR..1.0).contains(&error));
        match self.layout {
            _ if !in_range => Err(Error::invalid("a parameter is out of range")),
            Layout::RedisBloom if self.error.is_some() => {
                Err(Error::invalid("ERROR needs the native layout"))
            }
            _ => Ok(()),
        }
    }
}

/// How a batch is added.
#[derive(Clone, Copy)]
pub struct Adding<'a> {
    /// Skip an item that seems to be there.
    pub if_absent: bool,
    /// The most tables that a native filter may grow to.
    pub most_tables: usize,
    /// Whether another filter has taken these items already. Refusing one would then lose it.
    pub is_replayed: &'a dyn Fn() -> bool,
    pub budget: &'a dyn Budget,
}

/// What became of one item of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Added,
    Present,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Info {
    /// Of the first table.
    pub buckets: u64,
    pub tables: usize,
    pub items: u64,
    /// Since the last compaction.
    pub deletes: u64,
    pub bucket_size: u8,
    pub expansion: u16,
    pub max_iterations: u16,
    pub error: Option<f64>,
}

pub struct Cuckoo(Kind);

enum Kind {
    Native(Filter<Native>),
    RedisBloom(Filter<RedisBloom>),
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
use any_kind;

impl Cuckoo {
    const BOXED: usize = charged(size_of::<Self>());

    pub fn new(params: Params, budget: &dyn Budget) -> Result<Self> {
        params.check()?;
        let supply = &mut Supply::zeroed(budget, Self::BOXED);
        Ok(Self(match params.layout {
            Layout::Native => Kind::Native(Native::filter(&params, supply)?),
            Layout::RedisBloom => Kind::RedisBloom(RedisBloom::filter(&params, supply)?),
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
        adding: Adding,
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

    #[inline]
    pub fn info(&self) -> Info {
        any_kind!(&self.0, filter => filter.info())
    }
}
