//! How a cuckoo filter is stored. docs/formats.md describes the bytes.

use super::filter::{Filter, MAX_COUNT, Spec};
use super::native::{Native, width_for};
use super::redisbloom::RedisBloom;
use super::table::MAX_WIDTH;
use super::{Cuckoo, Kind, MAX_ERROR, MIN_ERROR, any_kind};
use crate::budget::Budget;
use crate::codec::{Magic, Sink, Source};
use crate::error::ensure;
use crate::hash::{GOLDEN, Hash, fold};
use crate::storage::{Mover, Supply};
use crate::transfer::{Chunked, save_parts};
use crate::{Format, Layout, Result, Value};

const MAGIC: Magic = Magic { letters: *b"ICUCKO", version: 1 };

impl Value for Cuckoo {
    const FORMATS: &'static [Format] =
        &[Format { name: "IBcuckoo-", version: 1 }, Format { name: "MBbloomCF", version: 4 }];

    fn format(&self) -> usize {
        self.layout() as usize
    }

    fn save(&self, sink: &mut dyn Sink) {
        match &self.0 {
            Kind::Native(_) => save_parts(self, sink),
            Kind::RedisBloom(filter) => filter.save(sink),
        }
    }

    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        Ok(Self(match Layout::ALL[format] {
            Layout::Native => {
                let header = source.bytes()?;
                Kind::Native(Native::decode(&header, &mut Supply::stored(source, budget, 0))?)
            }
            Layout::RedisBloom => Kind::RedisBloom(RedisBloom::load(source, budget)?),
        }))
    }

    #[inline(always)]
    fn memory(&self) -> usize {
        any_kind!(&self.0, filter => filter.memory())
    }

    fn relocate(&mut self, mover: &mut Mover) {
        any_kind!(&mut self.0, filter => filter.tables.relocate(mover));
    }
}

impl Chunked for Cuckoo {
    const PARTIAL: Format = Format { name: "IBpartCF-", version: 1 };

    fn layout(&self) -> Layout {
        if matches!(self.0, Kind::Native(_)) { Layout::Native } else { Layout::RedisBloom }
    }

    fn header(&self) -> Vec<u8> {
        any_kind!(&self.0, filter => filter.header())
    }

    fn from_header(header: &[u8], supply: &mut Supply) -> Result<Self> {
        Ok(Self(match MAGIC.starts(header) {
            true => Kind::Native(Native::decode(header, supply)?),
            false => Kind::RedisBloom(RedisBloom::decode(header, supply)?),
        }))
    }

    fn parts(&self) -> Vec<&[u8]> {
        any_kind!(&self.0, filter => filter.tables.parts().collect())
    }

    fn parts_mut(&mut self) -> Vec<&mut [u8]> {
        any_kind!(&mut self.0, filter => filter.tables.parts_mut().collect())
    }

    /// Any write may move a fingerprint from a chunk not yet given into one that has been.
    fn stamp(&self) -> u64 {
        match &self.0 {
            Kind::Native(filter) => filter.stamp(),
            Kind::RedisBloom(_) => 0,
        }
    }
}

impl Native {
    fn decode(header: &[u8], supply: &mut Supply) -> Result<Filter<Self>> {
        let mut header = MAGIC.reader(header)?;
        let (error, base_width, bucket_size) = (header.f64()?, header.u8()?, header.u8()?);
        let spec = Spec { bucket_size, max_iterations: header.u16()?, expansion: header.u16()? };
        let (items, deletes, compactions) = (header.u64()?, header.u64()?, header.u64()?);
        let (buckets, tables) = (header.u64()?, header.u16()?);
        ensure((MIN_ERROR..=MAX_ERROR).contains(&error), "the error rate is out of range")?;
        ensure(buckets.is_multiple_of(2), "the number of buckets is odd")?;
        let widths = width_for(error / 2.0, bucket_size)..=MAX_WIDTH;
        ensure(widths.contains(&base_width), "the fingerprints' width is out of range")?;
        let scheme = Self { compactions, ..Self::new(error, base_width) };
        let mut filter = Filter::new(scheme, spec, (tables.into(), buckets), supply)?;
        for table in filter.tables.iter_mut() {
            table.used = header.u64()?;
            ensure(table.used <= table.geometry.slot_count(), "a table has more items than slots")?;
        }
        for _ in 0..header.u64()? {
            let (hash, count) = (Hash(header.u64()?, header.u64()?), header.u64()?);
            ensure((1..=MAX_COUNT).contains(&count), "a repeat count is out of range")?;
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
    fn stamp(&self) -> u64 {
        let counts = [self.items, self.deletes, self.scheme.compactions];
        counts.into_iter().fold(0, |stamp, count| fold(stamp ^ count, GOLDEN))
    }

    fn header(&self) -> Vec<u8> {
        let Spec { bucket_size, max_iterations, expansion } = self.spec;
        let mut header = MAGIC.writer();
        header.f64(self.scheme.error).u8(self.scheme.moves.base_width);
        header.u8(bucket_size).u16(max_iterations).u16(expansion);
        header.u64(self.items).u64(self.deletes).u64(self.scheme.compactions);
        header.u64(self.tables[0].geometry.buckets.get()).u16(self.tables.len() as u16);
        for table in self.tables.iter() {
            header.u64(table.used.min(table.geometry.slot_count()));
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
