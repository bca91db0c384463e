//! RedisBloom's layout: one-byte fingerprints in tables whose size is a power of two.
//!
//! Every choice of slot, eviction and compaction is the one that RedisBloom makes, so that either
//! can be the other's replica.

use crate::cuckoo::geometry::{Geometry, Key, Probe};
use crate::cuckoo::options::Params;
use crate::cuckoo::placement::Moves;
use crate::cuckoo::slots::Slots;
use crate::cuckoo::table::Table;
use crate::cuckoo::tables::{Adding, Filter, Scheme, Spec};
use crate::error::ensure;
use crate::kernel::divisor::Divisor;
use crate::kernel::hash::murmur64;
use crate::kernel::vector::dispatch;
use crate::memory::Supply;
use crate::{Error, Result};

const WIDTH: u8 = 8;
/// A filter of up to this many slots grows however empty it is, as it would in RedisBloom.
const SMALL: u64 = 4096;

#[derive(Clone, Copy)]
pub(in crate::cuckoo) struct RedisBloom;

impl Moves for RedisBloom {
    #[inline(always)]
    fn link(self, print: u64) -> u64 {
        print * 0x5bd1_e995
    }

    #[inline(always)]
    fn first_bucket(buckets: Divisor, index: u64) -> u64 {
        index & (buckets.get() - 1)
    }

    #[inline(always)]
    fn other_bucket(buckets: Divisor, bucket: u64, link: u64) -> u64 {
        Self::first_bucket(buckets, bucket ^ link)
    }

    #[inline(always)]
    fn victim(self, slots: Slots<true>, _bucket: u64, _print: u64, step: u16) -> u8 {
        (step % u16::from(slots.bucket_size)) as u8
    }
}

#[inline(always)]
fn settle(table: &mut Table, key: Key) -> bool {
    let slots = table.slots_mut();
    slots.settle(slots.probe::<RedisBloom>(key))
}

impl Scheme for RedisBloom {
    type Moves = Self;

    #[inline(always)]
    fn key(&self, item: &[u8]) -> Key {
        let index = murmur64(item, 0);
        let print = index % 255 + 1;
        Key { index, print, link: self.link(print) }
    }

    fn table(&self, spec: &Spec, _: usize, buckets: u64, supply: &mut Supply) -> Result<Table> {
        let geometry = Geometry::new(buckets, spec.bucket_size, WIDTH);
        let array = supply.whole(geometry.bytes())?;
        ensure(buckets.is_power_of_two(), "a number of buckets is not a power of two")?;
        Ok(Table::new(array.into(), geometry))
    }

    #[inline(always)]
    fn target(filter: &Filter<Self>) -> usize {
        filter.tables.len() - 1
    }

    #[inline(always)]
    fn insert_quickly(table: &mut Table, probe: Probe) -> bool {
        table.slots_mut().settle(probe)
    }

    #[inline(always)]
    fn insert(filter: &mut Filter<Self>, key: Key, adding: Adding) -> Result<usize> {
        let newest = filter.tables.len() - 1;
        Filter::<Self>::prefetch(&filter.tables[..newest], key);
        for (position, table) in filter.tables.iter_mut().enumerate().rev() {
            if settle(table, key) {
                return Ok(position);
            }
        }
        let slots = filter.tables[newest].slots_mut();
        if slots.evict(Self, slots.probe::<Self>(key), filter.spec.max_iterations) {
            return Ok(newest);
        }
        if filter.spec.expansion > 0 && filter.is_too_empty(key) && !(adding.is_replayed)() {
            return Err(Error::CannotGrow(
                "it is nearly empty, and repeated items fill this one's buckets; use CF.ADDNX, or \
                 the native layout",
            ));
        }
        // RedisBloom applies its limit on tables before a batch, not during one.
        filter.grow_with(key, Adding { most_tables: usize::MAX, ..adding })
    }

    fn after_delete(filter: &mut Filter<Self>) {
        if filter.tables.len() > 1 && filter.deletes as f64 > filter.items as f64 * 0.1 {
            filter.compact(false);
        }
    }
}

impl RedisBloom {
    pub fn filter(params: &Params, supply: &mut Supply) -> Result<Filter<Self>> {
        let bucket_size = params.bucket_size.unwrap_or(2);
        let expansion = match params.expansion.unwrap_or(1) {
            0 => 0,
            expansion => expansion.next_power_of_two(),
        };
        let spec =
            Spec { bucket_size, max_iterations: params.max_iterations.unwrap_or(20), expansion };
        let buckets = (params.capacity / u64::from(bucket_size)).next_power_of_two();
        Filter::new(Self, spec, (1, buckets), supply)
    }
}

impl Filter<RedisBloom> {
    /// Copies of an item can fill its buckets in every table, so a few adds could take any amount
    /// of memory. An item that is not there yet gets more leeway, since bad luck stops those too.
    fn is_too_empty(&self, key: Key) -> bool {
        let slots_an_item = if self.has(key, 0) { 16 } else { 256 };
        self.items.saturating_mul(slots_an_item).max(SMALL) < self.slot_count()
    }

    /// Without `thorough`, stops at the first table that it cannot empty.
    pub fn compact(&mut self, thorough: bool) {
        for position in (1..self.tables.len()).rev() {
            let (older, newer) = self.tables.split_at_mut(position);
            let left = dispatch(
                #[inline(always)]
                || {
                    let rehouse = |key| older.iter_mut().any(|table| settle(table, key));
                    newer[0].slots_mut().drain(RedisBloom, rehouse)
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
