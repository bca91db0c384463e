//! The native layout: fingerprints as wide as the error rate needs, in any even number of buckets.
//!
//! ```text
//! (a, b) = the item's 128-bit hash;  w0 = the first table's width;  w = this table's
//! base   = 1 + (b * (2^w0 - 1) >> 64)
//! print  = base | (b << w0) mod 2^w
//! first  = a mod buckets
//! second = ((fold(base, GOLDEN) | 1) - first) mod buckets
//! ```
//!
//! A table's buckets are a multiple of the last one's, and its fingerprints extend the last one's,
//! so items that collide in it collide in every older table. An odd number less `first` is never
//! `first`, so the two buckets differ.
//!
//! A lookup compares 2 * bucket size slots in each table. The first table gets half of the error
//! budget and table t gets 1 / (t * (t + 1)) of the other half, so the rate holds after any growth.
//!
//! Copies of one item could fill both of its buckets. So the third copy and later ones are
//! counted in a map, under the whole hash.

use hashbrown::HashMap;

use super::filter::{Filter, Scheme, Spec, locate};
use super::table::{MAX_WIDTH, Moves, Probe, Table};
use super::{Adding, MAX_ERROR, MIN_ERROR, Params};
use crate::codec::Magic;
use crate::cpu::dispatch;
use crate::error::ensure;
use crate::hash::{GOLDEN, Hash, fold, reduce, xxh3};
use crate::storage::{Segments, Supply, charged};
use crate::{Error, Result};

pub(super) const MAGIC: Magic = Magic { letters: *b"ICUCKO", version: 1 };

/// Gives the first table 12-bit fingerprints.
const DEFAULT_ERROR: f64 = 0.004;
/// With fewer fingerprints, a bucket has too few partners for a large table to fill.
const MIN_WIDTH: u8 = 8;
const COPIES_IN_TABLE: u32 = 2;
/// The slots of a bucket that an eviction chooses among.
const LOOKAHEAD: u8 = 4;

pub(super) struct Native {
    error: f64,
    moves: Reflect,
    /// Invariant: no count is zero.
    repeats: HashMap<Hash, u64>,
}

/// The per cent of its slots at which a table counts as full. Evictions get long soon after.
#[inline(always)]
fn fullest(bucket_size: u8) -> u64 {
    match bucket_size {
        1 => 30,
        2 => 82,
        3 => 90,
        _ => 93,
    }
}

#[inline(always)]
fn room(table: &Table) -> u64 {
    (table.slot_count() * fullest(table.bucket_size) / 100).saturating_sub(table.used)
}

fn width(error: f64, bucket_size: u8, position: usize) -> u8 {
    let share = error / 2.0 / (position * (position + 1)).max(1) as f64;
    let prints = 2.0 * f64::from(bucket_size) / share;
    (libm::ceil(libm::log2(prints + 1.0)) as u8).max(MIN_WIDTH)
}

#[derive(Clone, Copy)]
pub(super) struct Reflect {
    base_width: u8,
}

impl Moves for Reflect {
    #[inline(always)]
    fn other_bucket(self, table: &Table, bucket: u64, print: u64) -> u64 {
        let base = print & ((1 << self.base_width) - 1);
        let other = table.buckets.remainder(fold(base, GOLDEN) | 1).wrapping_sub(bucket);
        other.min(other.wrapping_add(table.buckets.get()))
    }

    /// One whose other bucket has room, else one by hash. Those buckets are read all at once.
    #[inline(always)]
    fn victim(self, table: &Table, bucket: u64, print: u64, step: u16) -> u8 {
        let draw = fold(fold(print ^ u64::from(step) << 48, GOLDEN) ^ bucket, GOLDEN);
        let mut victim = reduce(draw, table.bucket_size.into()) as u8;
        for slot in 0..table.bucket_size.min(LOOKAHEAD) {
            let has_room = table.count(self.refuge(table, bucket, slot), 0) > 0;
            victim = std::hint::select_unpredictable(has_room, slot, victim);
        }
        victim
    }
}

impl Reflect {
    /// Where a slot's fingerprint would go if it were evicted.
    #[inline(always)]
    fn refuge(self, table: &Table, bucket: u64, slot: u8) -> u64 {
        self.other_bucket(table, bucket, table.get(table.place(bucket, slot)))
    }

    /// Uses the emptier bucket, which puts off evictions.
    #[inline(always)]
    fn place(self, table: &mut Table, probe: Probe, steps: u16) -> bool {
        let [first, second] = probe.buckets;
        let is_second_emptier = table.count(second, 0) > table.count(first, 0);
        match table.find(std::hint::select_unpredictable(is_second_emptier, second, first), 0) {
            Some(empty) => table.fill(empty, probe.print),
            None => return table.evict(self, probe, steps),
        }
        true
    }
}

impl Scheme for Native {
    type Moves = Reflect;

    #[inline(always)]
    fn hash(item: &[u8]) -> Hash {
        xxh3(item)
    }

    #[inline(always)]
    fn moves(&self) -> Reflect {
        self.moves
    }

    #[inline(always)]
    fn print(&self, table: &Table, hash: Hash) -> u64 {
        let base_width = self.moves.base_width;
        let base = 1 + reduce(hash.1, (1 << base_width) - 1);
        base | (hash.1 << base_width) & ((1 << table.width) - 1)
    }

    #[inline]
    fn table_memory(table: &Table) -> usize {
        Segments::memory_for(table.bytes())
    }

    fn table(
        &self,
        spec: &Spec,
        position: usize,
        buckets: u64,
        supply: &mut Supply,
    ) -> Result<Table> {
        let width = width(self.error, spec.bucket_size, position);
        if width > MAX_WIDTH {
            return Err(Error::CannotGrow("its error budget is spent; use a larger EXPANSION"));
        }
        let slots = supply.segments(Table::bytes_for(buckets, spec.bucket_size, width))?;
        Ok(Table::new(slots, buckets, spec.bucket_size, width))
    }

    #[inline(always)]
    fn target(filter: &Filter<Self>) -> usize {
        filter.tables.iter().rposition(|table| room(table) > 0).unwrap_or(0)
    }

    /// Fills the newest table with room, so that what deletes free in older ones is used again.
    #[inline(always)]
    fn insert(filter: &mut Filter<Self>, hash: Hash, adding: Adding) -> Result<usize> {
        let Spec { max_iterations, expansion, .. } = filter.spec;
        let newest = filter.tables.len() - 1;
        for position in (0..=newest).rev() {
            let table = &filter.tables[position];
            if room(table) == 0 && expansion > 0 {
                continue;
            }
            let probe = filter.probe(table, hash);
            if table.copies(probe) >= COPIES_IN_TABLE {
                break;
            }
            if filter.scheme.moves.place(&mut filter.tables[position], probe, max_iterations) {
                return Ok(position);
            }
        }
        filter.overflow(hash, adding)
    }

    /// Prefetches where the evictions that this block is about to need will look.
    #[inline(always)]
    fn look_ahead(&self, table: &Table, hashes: &[Hash]) {
        if hashes.len() == 1 || table.used < table.slot_count() / 4 * 3 {
            return;
        }
        for &hash in hashes {
            let probe = locate(self.moves, table, hash.0, self.print(table, hash));
            if table.copies(Probe { print: 0, ..probe }) == 0 {
                for slot in 0..table.bucket_size.min(LOOKAHEAD) {
                    table.prefetch(self.moves.refuge(table, probe.buckets[0], slot));
                }
            }
        }
    }

    #[inline(always)]
    fn repeats(&self, hash: Hash) -> u64 {
        if self.repeats.is_empty() { 0 } else { self.repeats.get(&hash).copied().unwrap_or(0) }
    }

    fn remove_repeat(&mut self, hash: Hash) -> bool {
        match self.repeats(hash) {
            0 => return false,
            1 if self.repeats.len() == 1 => self.repeats = HashMap::new(),
            1 => drop(self.repeats.remove(&hash)),
            _ => drop(self.repeats.entry(hash).and_modify(|count| *count -= 1)),
        }
        true
    }

    fn error(&self) -> Option<f64> {
        Some(self.error)
    }

    #[inline]
    fn memory(&self) -> usize {
        charged(self.repeats.allocation_size())
    }
}

impl Native {
    fn new(error: f64, bucket_size: u8) -> Self {
        let moves = Reflect { base_width: width(error, bucket_size, 0) };
        Self { error, moves, repeats: HashMap::new() }
    }

    pub fn filter(params: &Params, supply: &mut Supply) -> Result<Filter<Self>> {
        let spec = Spec {
            bucket_size: params.bucket_size.unwrap_or(4),
            max_iterations: params.max_iterations.unwrap_or(500),
            expansion: params.expansion.unwrap_or(2),
        };
        let (capacity, fullest) =
            (params.capacity as f64, fullest(spec.bucket_size) as f64 / 100.0);
        // A large table stops short of its slowest adds. A small one needs room for bad luck.
        let slots =
            (capacity / (fullest - 0.025)).max(capacity / fullest + 2.0 * capacity.sqrt() + 8.0);
        let buckets = (slots as u64).div_ceil(spec.bucket_size.into()).next_multiple_of(2);
        let error = params.error.unwrap_or(DEFAULT_ERROR).min(MAX_ERROR);
        Filter::new(Self::new(error, spec.bucket_size), spec, (1, buckets), supply)
    }

    pub fn decode(header: &[u8], supply: &mut Supply) -> Result<Filter<Self>> {
        let mut header = MAGIC.reader(header)?;
        let (error, bucket_size) = (header.f64()?, header.u8()?);
        let spec = Spec { bucket_size, max_iterations: header.u16()?, expansion: header.u16()? };
        let (items, deletes) = (header.u64()?, header.u64()?);
        let (buckets, tables) = (header.u64()?, header.u16()?);
        ensure((MIN_ERROR..=MAX_ERROR).contains(&error), "the error rate is out of range")?;
        ensure(buckets.is_multiple_of(2), "the number of buckets is odd")?;
        let scheme = Self::new(error, bucket_size);
        let mut filter = Filter::new(scheme, spec, (tables.into(), buckets), supply)?;
        for table in filter.tables.iter_mut() {
            table.used = header.u64()?;
            ensure(table.used <= table.slot_count(), "a table has more items than slots")?;
        }
        for _ in 0..header.u64()? {
            let (hash, count) = (Hash(header.u64()?, header.u64()?), header.u64()?);
            ensure((1..1 << 62).contains(&count), "a repeat count is out of range")?;
            ensure(
                filter.scheme.repeats.insert(hash, count).is_none(),
                "a repeat is listed twice",
            )?;
        }
        header.finish()?;
        filter.with_counts(items, deletes)
    }
}

impl Filter<Native> {
    /// For an item that no table took. A repeat is counted, and only a new item causes growth.
    fn overflow(&mut self, hash: Hash, adding: Adding) -> Result<usize> {
        if let Some(count) = self.scheme.repeats.get_mut(&hash) {
            *count += 1;
            return Ok(self.tables.len());
        }
        if !self.has(hash, 0) {
            return self.grow_with(hash, adding);
        }
        if self.scheme.repeats.len() == self.scheme.repeats.capacity() {
            adding.budget.admit(self.memory(), self.scheme.memory().max(128))?;
            self.scheme.repeats.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
        }
        self.scheme.repeats.insert(hash, 1);
        Ok(self.tables.len())
    }

    pub fn compact(&mut self) {
        let (moves, steps) = (self.scheme.moves, self.spec.max_iterations);
        while let [older @ .., newest] = &mut *self.tables
            && !older.is_empty()
            && newest.used <= older.iter().map(room).sum()
        {
            let mut rehouse = |bucket, print: u64| {
                older.iter_mut().rev().filter(|table| room(table) > 0).any(|table| {
                    let probe = locate(moves, table, bucket, print & ((1 << table.width) - 1));
                    moves.place(table, probe, steps)
                })
            };
            if !dispatch(|| newest.drain(&mut rehouse)) {
                break;
            }
            self.drop_newest();
        }
        self.scheme.repeats.shrink_to_fit();
        self.deletes = 0;
    }

    pub fn stamp(&self) -> u64 {
        fold(fold(self.items, GOLDEN) ^ self.deletes ^ (self.tables.len() as u64) << 48, GOLDEN)
    }

    pub fn header(&self) -> Vec<u8> {
        let Spec { bucket_size, max_iterations, expansion } = self.spec;
        let mut header = MAGIC.writer();
        header.f64(self.scheme.error).u8(bucket_size).u16(max_iterations).u16(expansion);
        header.u64(self.items).u64(self.deletes);
        header.u64(self.tables[0].buckets.get()).u16(self.tables.len() as u16);
        for table in self.tables.iter() {
            header.u64(table.used.min(table.slot_count()));
        }
        let mut repeats: Vec<_> = self.scheme.repeats.iter().collect();
        repeats.sort_unstable();
        header.u64(repeats.len() as u64);
        for (hash, count) in repeats {
            header.u64(hash.0).u64(hash.1).u64(*count);
        }
        header.0
    }
}
