//! A filter's tables, what a layout decides for them, and their growth.

use super::geometry::{HashedItem, Pairs, Probe};
use super::options::MAX_TABLES;
use super::placement::Placement;
use super::repeats::MAX_COUNT;
use super::slots::Slots;
use super::table::Table;
use crate::error::ensure;
use crate::kernel::selection::Selection;
use crate::limits::EXPANSIONS;
use crate::memory::{ArraySource, Budget, OneOrMany};
use crate::{Error, Result};

/// What a filter takes beside its arrays.
pub(super) const BOXED: usize = 160;

/// How a batch is added.
#[derive(Clone, Copy)]
pub struct AddOptions<'a> {
    /// Skip an item that seems to be there.
    pub if_absent: bool,
    /// The most tables that a native filter may grow to.
    pub most_tables: usize,
    /// Whether another filter has taken these items already. Refusing one would then lose it.
    pub is_replayed: &'a dyn Fn() -> bool,
    /// What growth may take.
    pub budget: &'a dyn Budget,
}

/// What became of one item of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// A copy went in.
    #[default]
    Added,
    /// It seemed to be there, and was skipped.
    Present,
    /// There was no room.
    Refused,
}

/// A cuckoo filter's parameters and counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CuckooInfo {
    /// Of the first table.
    pub buckets: u64,
    /// One, and one more for each time that it grew.
    pub tables: usize,
    /// The copies that it holds.
    pub items: u64,
    /// Since the last compaction.
    pub deletes: u64,
    /// The slots of a bucket.
    pub bucket_size: u8,
    /// The next table's size over the last one's, or 0.
    pub expansion: u16,
    /// The most fingerprints that are moved to make room for one.
    pub max_iterations: u16,
    /// The rate that was asked for. RedisBloom's layout promises none.
    pub error: Option<f64>,
}

/// What a layout decides.
pub(super) trait CuckooLayout: Sized {
    type Placement: Placement;

    fn hashed(&self, item: &[u8]) -> HashedItem;

    /// An empty or stored table for this position in the filter.
    fn table(
        &self,
        parameters: &Parameters,
        position: usize,
        buckets: u64,
        arrays: &mut ArraySource,
    ) -> Result<Table>;

    /// The table that adds are likely to touch.
    fn target(filter: &Tables<Self>) -> usize;

    /// How many more fingerprints the target should take.
    fn room(table: &Table) -> u64;

    /// Stores one copy in the target, which has room, if it can. `probe` is the item's there.
    fn insert_in_target(&self, parameters: &Parameters, slots: Slots<true>, probe: Probe) -> bool;

    /// Stores a copy that the target did not take, whatever that takes.
    fn insert_elsewhere(
        filter: &mut Tables<Self>,
        hashed: HashedItem,
        adding: AddOptions,
    ) -> Result<()>;

    /// Runs between the two passes over a block of adds.
    fn look_ahead(&self, _table: &Table, _pairs: &Pairs, _open: Selection) {}

    fn after_delete(_filter: &mut Tables<Self>) {}

    /// Whether any copies are counted outside the tables.
    fn has_repeats(&self) -> bool {
        false
    }

    fn repeats(&self, _hashed: HashedItem) -> u64 {
        0
    }

    fn remove_repeat(&mut self, _hashed: HashedItem) -> bool {
        false
    }

    fn error(&self) -> Option<f64> {
        None
    }

    fn memory(&self) -> usize {
        0
    }
}

/// The parameters that both layouts store.
#[derive(Clone, Copy)]
pub(super) struct Parameters {
    pub bucket_size: u8,
    pub max_iterations: u16,
    pub expansion: u16,
}

/// Invariant: there is at least one table, and each has `expansion` times the buckets of the last.
pub(super) struct Tables<S> {
    pub tables: OneOrMany<Table>,
    pub parameters: Parameters,
    pub items: u64,
    pub deletes: u64,
    /// Counts the writes, so that a dump notices them. It is not saved.
    pub changes: u64,
    pub layout: S,
}

impl<S: CuckooLayout> Tables<S> {
    /// Builds `count` tables, each by `next`, which is told its position and its buckets.
    pub fn build(
        layout: S,
        parameters: Parameters,
        (count, mut buckets): (u64, u64),
        mut next: impl FnMut(&S, usize, u64) -> Result<Table>,
    ) -> Result<Self> {
        ensure(parameters.bucket_size > 0 && parameters.max_iterations > 0, "a parameter is zero")?;
        ensure(EXPANSIONS.contains(&parameters.expansion), "the expansion is out of range")?;
        ensure((1..=MAX_TABLES as u64).contains(&count), "the number of tables is out of range")?;
        let mut tables = Vec::new();
        for position in 0..count as usize {
            ensure(buckets > 0, "a table has no buckets")?;
            tables.push(next(&layout, position, buckets)?);
            buckets = buckets.saturating_mul(parameters.expansion.into());
        }
        Ok(Self { tables: tables.into(), parameters, items: 0, deletes: 0, changes: 0, layout })
    }

    /// With `count` tables from `arrays`.
    pub fn new(
        layout: S,
        parameters: Parameters,
        sizes: (u64, u64),
        arrays: &mut ArraySource,
    ) -> Result<Self> {
        Self::build(layout, parameters, sizes, |layout, position, buckets| {
            layout.table(&parameters, position, buckets, arrays)
        })
    }

    pub fn with_counts(self, items: u64, deletes: u64) -> Result<Self> {
        ensure(items.max(deletes) <= MAX_COUNT, "a count is out of range")?;
        Ok(Self { items, deletes, ..self })
    }

    pub fn slot_count(&self) -> u64 {
        self.tables.iter().map(|table| table.geometry.slot_count()).sum()
    }

    /// Whether the parameters and the limit on tables allow another.
    pub fn check_growth(&self, adding: AddOptions) -> Result<()> {
        match self.tables.len() {
            _ if self.parameters.expansion == 0 => Err(Error::Full),
            MAX_TABLES.. => Err(Error::TooManyTables),
            tables if tables >= adding.most_tables && !(adding.is_replayed)() => {
                Err(Error::TooManyTables)
            }
            _ => Ok(()),
        }
    }

    /// Appends a table with the item in it.
    #[cold]
    pub fn grow_with(&mut self, hashed: HashedItem, adding: AddOptions) -> Result<()> {
        let (position, parameters) = (self.tables.len(), self.parameters);
        self.check_growth(adding)?;
        let buckets = self.tables[position - 1]
            .geometry
            .buckets
            .get()
            .saturating_mul(parameters.expansion.into());
        let arrays =
            &mut ArraySource::zeroed(adding.budget, self.memory() + self.tables.overhead(1));
        let mut table = self.layout.table(&parameters, position, buckets, arrays)?;
        let slots = table.slots_mut();
        table.used = slots.try_place(slots.probe::<S::Placement>(hashed)).into();
        self.tables.push(table);
        Ok(())
    }

    pub fn drop_newest(&mut self) {
        self.tables.edit(|tables| drop(tables.pop()));
    }

    #[inline]
    pub fn info(&self) -> CuckooInfo {
        let Parameters { bucket_size, max_iterations, expansion } = self.parameters;
        CuckooInfo {
            buckets: self.tables[0].geometry.buckets.get(),
            tables: self.tables.len(),
            items: self.items,
            deletes: self.deletes,
            bucket_size,
            expansion,
            max_iterations,
            error: self.layout.error(),
        }
    }

    #[inline(always)]
    pub fn memory(&self) -> usize {
        BOXED + self.tables.memory() + self.layout.memory()
    }
}
