//! A filter's tables, of any layout: lookups, adds, deletes and growth.

use super::geometry::{HashedItem, Probe};
use super::options::MAX_TABLES;
use super::placement::Placement;
use super::repeats::{MAX_COUNT, one_more};
use super::table::Table;
use crate::error::ensure;
use crate::kernel::batch::{self, BLOCK};
use crate::kernel::selection::Selection;
use crate::kernel::vector::dispatch;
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

    /// Stores one copy in the target, if that is simple. `probe` is the item's there.
    fn insert_quickly(table: &mut Table, probe: Probe) -> bool;

    /// Stores one copy, and tells which table changed, or the oldest that may have.
    fn insert(filter: &mut Tables<Self>, hashed: HashedItem, adding: AddOptions) -> Result<usize>;

    /// Runs between the two passes over a block of adds.
    fn look_ahead(&self, _table: &Table, _probes: &[Probe; BLOCK], _open: Selection) {}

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

    /// Starts an item's accesses in each of the tables that the cache cannot hold.
    #[inline(always)]
    pub fn prefetch(tables: &[Table], hashed: HashedItem) {
        for table in tables.iter().rev().take_while(|table| !table.is_cached(tables.len())) {
            table.slots().prefetch_both(table.geometry.probe::<S::Placement>(hashed));
        }
    }

    /// Whether the item is among the repeats or in the tables from `oldest` on.
    #[inline(always)]
    pub fn has(&self, hashed: HashedItem, oldest: usize) -> bool {
        for table in self.tables[oldest..].iter().rev() {
            if table.slots().has(table.geometry.probe::<S::Placement>(hashed)) {
                return true;
            }
        }
        self.layout.repeats(hashed) > 0
    }

    /// Hashes a single item. If it has several tables to read, it starts on all of them at once.
    #[inline(always)]
    fn hash_one(&self, item: &[u8]) -> HashedItem {
        let hashed = self.layout.hashed(item);
        if self.tables.len() > 1 {
            Self::prefetch(&self.tables, hashed);
        }
        hashed
    }

    #[inline(always)]
    fn hashes(&self, block: &[&[u8]]) -> [HashedItem; BLOCK] {
        batch::hashed(
            block,
            #[inline(always)]
            |item| self.layout.hashed(item),
        )
    }

    /// The first pass over the open items in one table.
    #[inline(always)]
    fn locate_and_prefetch(
        table: &Table,
        hashes: &[HashedItem; BLOCK],
        open: Selection,
        probes: &mut [Probe; BLOCK],
    ) {
        let slots = table.slots();
        open.each(
            #[inline(always)]
            |item| {
                probes[item] = slots.probe::<S::Placement>(hashes[item]);
                slots.prefetch_both(probes[item]);
            },
        );
    }

    /// The open items that are not in the filter.
    #[inline(always)]
    fn absent(
        &self,
        hashes: &[HashedItem; BLOCK],
        mut open: Selection,
        probes: &mut [Probe; BLOCK],
    ) -> Selection {
        for table in self.tables.iter().rev() {
            let slots = table.slots();
            open = if table.is_cached(self.tables.len()) {
                open.filter(
                    #[inline(always)]
                    |item| !slots.has(slots.probe::<S::Placement>(hashes[item])),
                )
            } else {
                Self::locate_and_prefetch(table, hashes, open, probes);
                open.filter(
                    #[inline(always)]
                    |item| !slots.has(probes[item]),
                )
            };
        }
        if self.layout.has_repeats() {
            open = open.filter(|item| self.layout.repeats(hashes[item]) == 0);
        }
        open
    }

    #[inline(always)]
    pub fn may_contain(&self, block: &[&[u8]], found: &mut [bool]) {
        match block {
            [item] => dispatch(
                #[inline(always)]
                || found[0] = self.has(self.hash_one(item), 0),
            ),
            _ => dispatch(
                #[inline(always)]
                || {
                    let all = Selection::first(block.len());
                    let absent =
                        self.absent(&self.hashes(block), all, &mut [Probe::default(); BLOCK]);
                    (all - absent).write_to(found);
                },
            ),
        }
    }

    /// Stores one copy, and tells the oldest table that may have changed. `quick` is the target
    /// and the item's probe there, unless the filter has grown since that was worked out.
    #[inline(always)]
    fn insert(
        &mut self,
        hashed: HashedItem,
        quick: Option<(usize, Probe)>,
        adding: AddOptions,
    ) -> Result<usize> {
        let changed = match quick {
            Some((target, probe)) if S::insert_quickly(&mut self.tables[target], probe) => target,
            _ => dispatch(
                #[inline(always)]
                || S::insert(self, hashed, adding),
            )?,
        };
        self.items = one_more(self.items);
        self.changes += 1;
        Ok(changed)
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        block: &[&[u8]],
        adding: AddOptions,
        outcomes: &mut [Outcome],
        refusal: &mut Option<Error>,
    ) {
        outcomes.fill(Outcome::Present);
        let mut record = |item: usize, result: Result<usize>| {
            outcomes[item] = if result.is_ok() { Outcome::Added } else { Outcome::Refused };
            result.map_err(|error| *refusal = Some(error)).ok()
        };
        let (target, tables) = (S::target(self), self.tables.len());
        match block {
            [item] => dispatch(
                #[inline(always)]
                || {
                    let hashed = if adding.if_absent {
                        self.hash_one(item)
                    } else {
                        self.layout.hashed(item)
                    };
                    if !(adding.if_absent && self.has(hashed, 0)) {
                        let probe = self.tables[target].geometry.probe::<S::Placement>(hashed);
                        record(0, self.insert(hashed, Some((target, probe)), adding));
                    }
                },
            ),
            _ => dispatch(
                #[inline(always)]
                || {
                    let (hashes, probes) = (&self.hashes(block), &mut [Probe::default(); BLOCK]);
                    let mut open = Selection::first(block.len());
                    if adding.if_absent {
                        open = self.absent(hashes, open, probes);
                    }
                    Self::locate_and_prefetch(&self.tables[target], hashes, open, probes);
                    self.layout.look_ahead(&self.tables[target], probes, open);
                    let mut oldest_changed = tables;
                    for item in open.iter() {
                        if adding.if_absent && self.has(hashes[item], oldest_changed) {
                            continue;
                        }
                        let quick = (self.tables.len() == tables).then_some((target, probes[item]));
                        let changed = record(item, self.insert(hashes[item], quick, adding));
                        oldest_changed = oldest_changed.min(changed.unwrap_or(tables));
                    }
                },
            ),
        }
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

    /// Appends a table with the item in it, and tells its position.
    #[cold]
    pub fn grow_with(&mut self, hashed: HashedItem, adding: AddOptions) -> Result<usize> {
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
        Ok(position)
    }

    pub fn count(&self, item: &[u8]) -> u64 {
        dispatch(
            #[inline(always)]
            || {
                let hashed = self.layout.hashed(item);
                let mut count = self.layout.repeats(hashed);
                for table in self.tables.iter() {
                    count += u64::from(
                        table.slots().copies(table.geometry.probe::<S::Placement>(hashed)),
                    );
                }
                count
            },
        )
    }

    #[inline(always)]
    fn remove(&mut self, hashed: HashedItem) -> bool {
        // Repeats match exactly, which makes them the newest table of all.
        if self.layout.remove_repeat(hashed) {
            return true;
        }
        for table in self.tables.iter_mut().rev() {
            let slots = table.slots_mut();
            let Probe { fingerprint, buckets } = slots.probe::<S::Placement>(hashed);
            if let Some(place) = slots.find_either(buckets, fingerprint) {
                slots.flip(place, fingerprint);
                table.used = table.used.saturating_sub(1);
                return true;
            }
        }
        false
    }

    pub fn delete(&mut self, item: &[u8]) -> bool {
        let deleted = dispatch(
            #[inline(always)]
            || self.remove(self.hash_one(item)),
        );
        if deleted {
            self.items = self.items.saturating_sub(1);
            self.deletes = one_more(self.deletes);
            self.changes += 1;
            S::after_delete(self);
        }
        deleted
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
