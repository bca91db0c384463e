//! RedisBloom's layout: one-byte fingerprints in tables whose size is a power of two.
//!
//! Every choice of slot, eviction and compaction is the one that RedisBloom makes, so that either
//! can be the other's replica.

use crate::cuckoo::geometry::{Bucket, Fingerprint, Geometry, HashedItem, Link, Probe};
use crate::cuckoo::options::CuckooOptions;
use crate::cuckoo::placement::Placement;
use crate::cuckoo::slots::Slots;
use crate::cuckoo::table::Table;
use crate::cuckoo::tables::{AddOptions, CuckooLayout, Parameters, Tables};
use crate::error::ensure;
use crate::kernel::divisor::Divisor;
use crate::kernel::hash::murmur64;
use crate::kernel::vector::dispatch;
use crate::memory::ArraySource;
use crate::{Error, Result};

const WIDTH: u8 = 8;
const DEFAULT_BUCKET_SIZE: u8 = 2;
/// A filter of up to this many slots grows however empty it is, as it would in RedisBloom.
const SMALL: u64 = 4096;
/// Where items come a few times each, chance collisions call for up to this many tables.
const FEW_TABLES: usize = 4;

#[derive(Clone, Copy)]
pub(in crate::cuckoo) struct RedisBloom;

impl Placement for RedisBloom {
    #[inline(always)]
    fn specialize<R>(geometry: Geometry, mut work: impl FnMut(Geometry) -> R) -> R {
        const USUAL: Geometry = Geometry::new(1, DEFAULT_BUCKET_SIZE, WIDTH);
        match geometry.bucket_size {
            DEFAULT_BUCKET_SIZE => work(Geometry { buckets: geometry.buckets, ..USUAL }),
            _ => work(geometry),
        }
    }

    #[inline(always)]
    fn link(self, fingerprint: Fingerprint) -> Link {
        Link(fingerprint.0 * 0x5bd1_e995)
    }

    #[inline(always)]
    fn first_bucket(buckets: Divisor, index: u64) -> Bucket {
        Bucket(index & (buckets.get() - 1))
    }

    #[inline(always)]
    fn other_bucket(buckets: Divisor, bucket: Bucket, link: Link) -> Bucket {
        Self::first_bucket(buckets, bucket.0 ^ link.0)
    }

    #[inline(always)]
    fn victim(
        self,
        slots: Slots<true>,
        _bucket: Bucket,
        _fingerprint: Fingerprint,
        step: u16,
    ) -> u8 {
        (step % u16::from(slots.bucket_size)) as u8
    }
}

/// Takes the first empty slot of the item's buckets. In this layout a slot is a byte of one array,
/// and the tables that are searched here are mostly full, so a plain loop is the fastest.
#[inline(always)]
fn try_place(table: &mut Table, hashed: HashedItem) -> bool {
    let Probe { fingerprint, buckets } = table.geometry.probe::<RedisBloom>(hashed);
    let bucket_size = usize::from(table.geometry.bucket_size);
    let slots = table.array.whole_mut();
    for bucket in buckets {
        for slot in &mut slots[bucket.0 as usize * bucket_size..][..bucket_size] {
            if *slot == 0 {
                *slot = fingerprint.0 as u8;
                return true;
            }
        }
    }
    false
}

impl CuckooLayout for RedisBloom {
    type Placement = Self;

    #[inline(always)]
    fn hashed(&self, item: &[u8]) -> HashedItem {
        let index = murmur64(item, 0);
        let fingerprint = Fingerprint(index % 255 + 1);
        HashedItem { index, fingerprint, link: self.link(fingerprint) }
    }

    fn table(
        &self,
        parameters: &Parameters,
        _: usize,
        buckets: u64,
        arrays: &mut ArraySource,
    ) -> Result<Table> {
        let geometry = Geometry::new(buckets, parameters.bucket_size, WIDTH);
        let array = arrays.whole(geometry.bytes())?;
        ensure(buckets.is_power_of_two(), "a number of buckets is not a power of two")?;
        Ok(Table::new(array.into(), geometry))
    }

    #[inline(always)]
    fn target(filter: &Tables<Self>) -> usize {
        filter.tables.len() - 1
    }

    #[inline(always)]
    fn room(_table: &Table) -> u64 {
        u64::MAX
    }

    #[inline(always)]
    fn insert_in_target(&self, _: &Parameters, slots: Slots<true>, probe: Probe) -> bool {
        slots.try_place(probe)
    }

    #[inline(always)]
    fn insert_elsewhere(
        filter: &mut Tables<Self>,
        hashed: HashedItem,
        adding: AddOptions,
    ) -> Result<()> {
        let newest = filter.tables.len() - 1;
        if filter.tables[..newest].iter_mut().rev().any(
            #[inline(always)]
            |table| try_place(table, hashed),
        ) {
            return Ok(());
        }
        let slots = filter.tables[newest].slots_mut();
        if slots.evict(Self, slots.probe::<Self>(hashed), filter.parameters.max_iterations) {
            return Ok(());
        }
        if filter.parameters.expansion > 0 && filter.is_too_empty(hashed) && !(adding.is_replayed)()
        {
            return Err(Error::CannotGrow(
                "it is nearly empty, and repeated items fill this one's buckets; use CF.ADDNX, or \
                 the native layout",
            ));
        }
        // RedisBloom applies its limit on tables before a batch, not during one.
        filter.grow_with(hashed, AddOptions { most_tables: usize::MAX, ..adding })
    }

    fn after_delete(filter: &mut Tables<Self>) {
        if filter.tables.len() > 1 && filter.deletes as f64 > filter.items as f64 * 0.1 {
            filter.compact(false);
        }
    }
}

impl RedisBloom {
    pub fn filter(options: &CuckooOptions, arrays: &mut ArraySource) -> Result<Tables<Self>> {
        let bucket_size = options.bucket_size.unwrap_or(DEFAULT_BUCKET_SIZE);
        let expansion = match options.expansion.unwrap_or(1) {
            0 => 0,
            expansion => expansion.next_power_of_two(),
        };
        let parameters = Parameters {
            bucket_size,
            max_iterations: options.max_iterations.unwrap_or(20),
            expansion,
        };
        let buckets = (options.capacity / u64::from(bucket_size)).next_power_of_two();
        Tables::new(Self, parameters, (1, buckets), arrays)
    }
}

impl Tables<RedisBloom> {
    /// Copies of one item can fill its buckets in every table, so a few adds could take any amount
    /// of memory. Other collisions get more leeway, since ordinary data has them now and then.
    fn is_too_empty(&self, hashed: HashedItem) -> bool {
        // By the birthday bound, chance collisions start after about the square root of the slots.
        if self.tables.len() < FEW_TABLES && self.items > self.slot_count().isqrt() {
            return false;
        }
        let newest = self.tables[self.tables.len() - 1].slots();
        let copies = newest.copies(newest.probe::<RedisBloom>(hashed));
        let slots_an_item = if copies == 2 * u32::from(newest.bucket_size) { 16 } else { 256 };
        self.items.saturating_mul(slots_an_item).max(SMALL) < self.slot_count()
    }

    /// Without `thorough`, stops at the first table that it cannot empty.
    pub fn compact(&mut self, thorough: bool) {
        for position in (1..self.tables.len()).rev() {
            let (older, newer) = self.tables.split_at_mut(position);
            let left = dispatch(
                #[inline(always)]
                || {
                    newer[0].slots_mut().drain(
                        RedisBloom,
                        #[inline(always)]
                        |hashed| older.iter_mut().any(|table| try_place(table, hashed)),
                    )
                },
            );
            if left == 0 && position + 1 == self.tables.len() {
                self.drop_newest();
            } else if left > 0 && !thorough {
                break;
            }
        }
        self.deletes = 0;
    }
}
