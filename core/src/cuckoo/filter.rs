//! A filter's tables, of any layout: lookups, adds, deletes and growth.

use super::table::{Moves, Probe, Table};
use super::{Adding, Cuckoo, Info, MAX_TABLES, Outcome};
use crate::batch::{self, BLOCK, PerItem, Selection};
use crate::cpu::dispatch;
use crate::error::ensure;
use crate::hash::Hash;
use crate::storage::{Few, Supply, charged};
use crate::{Error, MAX_EXPANSION, Result};

/// What a layout decides.
pub(super) trait Scheme: Sized {
    type Moves: Moves;

    fn hash(item: &[u8]) -> Hash;
    fn moves(&self) -> Self::Moves;
    fn print(&self, table: &Table, hash: Hash) -> u64;
    fn table_memory(table: &Table) -> usize;

    /// An empty or stored table for this position in the filter.
    fn table(
        &self,
        spec: &Spec,
        position: usize,
        buckets: u64,
        supply: &mut Supply,
    ) -> Result<Table>;

    /// The table that adds are likely to touch.
    fn target(filter: &Filter<Self>) -> usize;

    /// Stores one copy, and tells which table changed, or the oldest that may have.
    fn insert(filter: &mut Filter<Self>, hash: Hash, adding: Adding) -> Result<usize>;

    /// Runs between the two passes over a block of adds.
    fn look_ahead(&self, _table: &Table, _hashes: &[Hash]) {}

    fn after_delete(_filter: &mut Filter<Self>) {}

    /// The copies of an item that are counted outside the tables.
    fn repeats(&self, _hash: Hash) -> u64 {
        0
    }

    fn remove_repeat(&mut self, _hash: Hash) -> bool {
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
pub(super) struct Spec {
    pub bucket_size: u8,
    pub max_iterations: u16,
    pub expansion: u16,
}

/// Invariant: there is at least one table, and each has `expansion` times the buckets of the last.
pub(super) struct Filter<S> {
    pub tables: Few<Table>,
    pub spec: Spec,
    pub items: u64,
    pub deletes: u64,
    pub scheme: S,
}

impl<S: Scheme> Filter<S> {
    /// Builds `count` tables, each by `next`, which is told its position and its buckets.
    pub fn build(
        scheme: S,
        spec: Spec,
        (count, mut buckets): (u64, u64),
        mut next: impl FnMut(&S, usize, u64) -> Result<Table>,
    ) -> Result<Self> {
        ensure(spec.bucket_size > 0 && spec.max_iterations > 0, "a parameter is zero")?;
        ensure(spec.expansion <= MAX_EXPANSION, "the expansion is out of range")?;
        ensure((1..=MAX_TABLES as u64).contains(&count), "the number of tables is out of range")?;
        let mut tables = Vec::new();
        for position in 0..count as usize {
            ensure(buckets > 0, "a table has no buckets")?;
            tables.push(next(&scheme, position, buckets)?);
            buckets = buckets.saturating_mul(spec.expansion.into());
        }
        Ok(Self { tables: tables.into(), spec, items: 0, deletes: 0, scheme })
    }

    /// With `count` tables from `supply`.
    pub fn new(scheme: S, spec: Spec, sizes: (u64, u64), supply: &mut Supply) -> Result<Self> {
        Self::build(scheme, spec, sizes, |scheme, position, buckets| {
            scheme.table(&spec, position, buckets, supply)
        })
    }

    pub fn with_counts(self, items: u64, deletes: u64) -> Result<Self> {
        ensure(items.max(deletes) < 1 << 62, "a count is out of range")?;
        Ok(Self { items, deletes, ..self })
    }

    #[inline(always)]
    pub fn probe(&self, table: &Table, hash: Hash) -> Probe {
        let print = self.scheme.print(table, hash);
        locate(self.scheme.moves(), table, hash.0, print)
    }

    #[inline(always)]
    pub fn aim(&self, table: &Table, hash: Hash) -> Probe {
        let probe = self.probe(table, hash);
        table.prefetch(probe.buckets[0]);
        table.prefetch(probe.buckets[1]);
        probe
    }

    /// Hashes one item, and starts all of its memory accesses at once.
    #[inline(always)]
    fn aim_all(&self, item: &[u8]) -> Hash {
        let hash = S::hash(item);
        for table in self.tables.iter().rev() {
            self.aim(table, hash);
        }
        hash
    }

    #[inline(always)]
    fn hash_block(&self, block: &[&[u8]], table: usize, hashes: &mut PerItem<Hash>) {
        let table = &self.tables[table];
        batch::prepare(
            block,
            hashes,
            #[inline(always)]
            |item| {
                let hash = S::hash(item);
                self.aim(table, hash);
                hash
            },
        );
    }

    /// Whether the item is among the repeats or in the tables from `oldest` on.
    #[inline(always)]
    pub fn has(&self, hash: Hash, oldest: usize) -> bool {
        for table in self.tables[oldest..].iter().rev() {
            if table.copies(self.probe(table, hash)) > 0 {
                return true;
            }
        }
        self.scheme.repeats(hash) > 0
    }

    /// The positions of the items that are not in the filter.
    #[inline(always)]
    fn absent(&self, hashes: &[Hash]) -> Selection {
        if let &[hash] = hashes {
            for table in self.tables.iter().rev().skip(1) {
                self.aim(table, hash);
            }
            return Selection::all(usize::from(!self.has(hash, 0)));
        }
        let mut open = Selection::all(hashes.len());
        let probes = &mut [Probe::default(); BLOCK];
        for table in self.tables.iter().rev() {
            open.sift(
                probes,
                #[inline(always)]
                |item| self.aim(table, hashes[item]),
                #[inline(always)]
                |_, probe| table.copies(probe) == 0,
            );
        }
        open.retain(|item| self.scheme.repeats(hashes[item]) == 0);
        open
    }

    pub fn may_contain(&self, block: &[&[u8]], found: &mut [bool]) {
        dispatch(
            #[inline(always)]
            || {
                let hashes = &mut PerItem::new();
                self.hash_block(block, self.tables.len() - 1, hashes);
                found.fill(true);
                self.absent(hashes).iter().for_each(|item| found[item] = false);
            },
        );
    }

    pub fn add(
        &mut self,
        block: &[&[u8]],
        adding: Adding,
        outcomes: &mut [Outcome],
        refusal: &mut Option<Error>,
    ) {
        dispatch(
            #[inline(always)]
            || {
                let (hashes, target) = (&mut PerItem::new(), S::target(self));
                self.hash_block(block, target, hashes);
                let open = match adding.if_absent {
                    true => self.absent(hashes),
                    false => Selection::all(block.len()),
                };
                self.scheme.look_ahead(&self.tables[target], hashes);
                outcomes.fill(Outcome::Present);
                let mut oldest_changed = self.tables.len();
                for item in open.iter() {
                    if adding.if_absent && self.has(hashes[item], oldest_changed) {
                        continue;
                    }
                    outcomes[item] = match S::insert(self, hashes[item], adding) {
                        Ok(changed) => {
                            oldest_changed = oldest_changed.min(changed);
                            self.items += 1;
                            Outcome::Added
                        }
                        Err(error) => {
                            *refusal = Some(error);
                            Outcome::Refused
                        }
                    };
                }
            },
        );
    }

    /// Appends a table with the item in it, and tells its position.
    #[cold]
    pub fn grow_with(&mut self, hash: Hash, adding: Adding) -> Result<usize> {
        let (position, spec) = (self.tables.len(), self.spec);
        if spec.expansion == 0 {
            return Err(Error::Full);
        }
        if position >= MAX_TABLES || !(adding.may_grow)(position) {
            return Err(Error::TooManyTables);
        }
        let buckets = self.tables[position - 1].buckets.get().saturating_mul(spec.expansion.into());
        let list = charged((position + 1) * size_of::<Table>());
        let supply =
            &mut Supply::zeroed(adding.budget, self.memory() - self.tables.memory() + list);
        let mut table = self.scheme.table(&spec, position, buckets, supply)?;
        table.settle(self.probe(&table, hash));
        self.tables.push(table);
        Ok(position)
    }

    pub fn count(&self, item: &[u8]) -> u64 {
        dispatch(
            #[inline(always)]
            || {
                let hash = self.aim_all(item);
                let mut count = self.scheme.repeats(hash);
                for table in self.tables.iter() {
                    count += u64::from(table.copies(self.probe(table, hash)));
                }
                count
            },
        )
    }

    pub fn delete(&mut self, item: &[u8]) -> bool {
        let hash = self.aim_all(item);
        // Repeats match exactly, which makes them the newest table of all.
        let deleted = self.scheme.remove_repeat(hash)
            || (0..self.tables.len()).rev().any(|position| {
                let probe = self.probe(&self.tables[position], hash);
                let table = &mut self.tables[position];
                let place = table.find_either(probe.buckets, probe.print);
                place.map(|place| table.clear(place, probe.print)).is_some()
            });
        if deleted {
            self.items = self.items.saturating_sub(1);
            self.deletes += 1;
            S::after_delete(self);
        }
        deleted
    }

    pub fn drop_newest(&mut self) {
        self.tables.edit(|tables| drop(tables.pop()));
    }

    #[inline]
    pub fn info(&self) -> Info {
        let Spec { bucket_size, max_iterations, expansion } = self.spec;
        Info {
            buckets: self.tables[0].buckets.get(),
            tables: self.tables.len(),
            items: self.items,
            deletes: self.deletes,
            bucket_size,
            expansion,
            max_iterations,
            error: self.scheme.error(),
        }
    }

    #[inline]
    pub fn memory(&self) -> usize {
        let slots: usize = self.tables.iter().map(S::table_memory).sum();
        Cuckoo::BOXED + slots + self.tables.memory() + self.scheme.memory()
    }
}

/// The buckets of a fingerprint, from its item's hash or from its bucket in a newer table.
#[inline(always)]
pub(super) fn locate(moves: impl Moves, table: &Table, index: u64, print: u64) -> Probe {
    let first = table.buckets.remainder(index);
    Probe { print, buckets: [first, moves.other_bucket(table, first, print)] }
}
