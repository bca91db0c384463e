//! RedisBloom's layout: one-byte fingerprints in tables whose size is a power of two.
//!
//! Every choice of slot, eviction and compaction is the one that RedisBloom makes, so that either
//! can be the other's replica. docs/formats.md has the encodings.

use super::filter::{Filter, Scheme, Spec, locate};
use super::table::{Moves, Table};
use super::{Adding, Params};
use crate::Result;
use crate::budget::Budget;
use crate::codec::{Reader, Sink, Source, Writer, narrow};
use crate::cpu::dispatch;
use crate::error::ensure;
use crate::hash::{Hash, murmur64};
use crate::storage::{Supply, charged};

const WIDTH: u8 = 8;

#[derive(Clone, Copy)]
pub(super) struct RedisBloom;

impl Moves for RedisBloom {
    #[inline(always)]
    fn other_bucket(self, table: &Table, bucket: u64, print: u64) -> u64 {
        (bucket ^ (print * 0x5bd1_e995)) & (table.buckets.get() - 1)
    }

    #[inline(always)]
    fn victim(self, table: &Table, _bucket: u64, _print: u64, step: u16) -> u8 {
        (step % u16::from(table.bucket_size)) as u8
    }
}

impl Scheme for RedisBloom {
    type Moves = Self;

    #[inline(always)]
    fn hash(item: &[u8]) -> Hash {
        let hash = murmur64(item, 0);
        Hash(hash, hash % 255 + 1)
    }

    #[inline(always)]
    fn moves(&self) -> Self {
        Self
    }

    #[inline(always)]
    fn print(&self, _table: &Table, hash: Hash) -> u64 {
        hash.1
    }

    #[inline]
    fn table_memory(table: &Table) -> usize {
        charged(table.bytes())
    }

    fn table(&self, spec: &Spec, _: usize, buckets: u64, supply: &mut Supply) -> Result<Table> {
        let slots = supply.whole(Table::bytes_for(buckets, spec.bucket_size, WIDTH))?;
        ensure(buckets.is_power_of_two(), "a number of buckets is not a power of two")?;
        Ok(Table::new(slots.into(), buckets, spec.bucket_size, WIDTH))
    }

    #[inline(always)]
    fn target(filter: &Filter<Self>) -> usize {
        filter.tables.len() - 1
    }

    #[inline(always)]
    fn insert(filter: &mut Filter<Self>, hash: Hash, adding: Adding) -> Result<usize> {
        let newest = filter.tables.len() - 1;
        let probe = filter.probe(&filter.tables[newest], hash);
        if filter.tables[newest].settle(probe) {
            return Ok(newest);
        }
        for table in &filter.tables[..newest] {
            filter.aim(table, hash);
        }
        for position in (0..newest).rev() {
            let probe = filter.probe(&filter.tables[position], hash);
            if filter.tables[position].settle(probe) {
                return Ok(position);
            }
        }
        if filter.tables[newest].evict(Self, probe, filter.spec.max_iterations) {
            return Ok(newest);
        }
        // RedisBloom applies its limit on tables before a batch, not during one.
        filter.grow_with(hash, Adding { may_grow: &|_| true, ..adding })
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

    pub fn load(source: &mut dyn Source, budget: &dyn Budget) -> Result<Filter<Self>> {
        let sizes = (source.unsigned()?, source.unsigned()?);
        let (items, deletes) = (source.unsigned()?, source.unsigned()?);
        let spec = Spec {
            bucket_size: narrow(source.unsigned()?)?,
            max_iterations: narrow(source.unsigned()?)?,
            expansion: narrow(source.unsigned()?)?,
        };
        let mut held = 0;
        let filter = Filter::build(Self, spec, sizes, |_, position, buckets| {
            ensure(source.unsigned()? == buckets, "a table's size does not follow the expansion")?;
            let supply = &mut Supply::stored(source, budget, held);
            Self.table(&spec, position, buckets, supply).inspect(|table| held += table.bytes())
        });
        filter?.with_counts(items, deletes)
    }

    pub fn decode(header: &[u8], supply: &mut Supply) -> Result<Filter<Self>> {
        let mut header = Reader(header);
        let (items, buckets) = (header.u64()?, header.u64()?);
        let (deletes, tables) = (header.u64()?, header.u64()?);
        let spec = Spec {
            bucket_size: narrow(header.u16()?.into())?,
            max_iterations: header.u16()?,
            expansion: header.u16()?,
        };
        header.finish()?;
        Filter::new(Self, spec, (tables, buckets), supply)?.with_counts(items, deletes)
    }
}

impl Filter<RedisBloom> {
    pub fn save(&self, sink: &mut dyn Sink) {
        let Spec { bucket_size, max_iterations, expansion } = self.spec;
        let counts =
            [self.tables.len() as u64, self.tables[0].buckets.get(), self.items, self.deletes];
        let spec = [bucket_size.into(), max_iterations.into(), expansion.into()];
        counts.into_iter().chain(spec).for_each(|field| sink.unsigned(field));
        for table in self.tables.iter() {
            sink.unsigned(table.buckets.get());
            table.slots.parts().for_each(|whole| sink.bytes(whole));
        }
    }

    pub fn header(&self) -> Vec<u8> {
        let Spec { bucket_size, max_iterations, expansion } = self.spec;
        let mut header = Writer::default();
        header.u64(self.items).u64(self.tables[0].buckets.get());
        header.u64(self.deletes).u64(self.tables.len() as u64);
        header.u16(bucket_size.into()).u16(max_iterations).u16(expansion);
        header.0
    }

    /// Without `thorough`, stops at the first table that it cannot empty.
    pub fn compact(&mut self, thorough: bool) {
        for position in (1..self.tables.len()).rev() {
            let (older, newer) = self.tables.split_at_mut(position);
            let emptied = dispatch(
                #[inline(always)]
                || {
                    newer[0].drain(|bucket, print| {
                        older
                            .iter_mut()
                            .any(|old| old.settle(locate(RedisBloom, old, bucket, print)))
                    })
                },
            );
            if emptied && position + 1 == self.tables.len() {
                self.drop_newest();
            } else if !emptied && !thorough {
                break;
            }
        }
        self.deletes = 0;
    }
}
