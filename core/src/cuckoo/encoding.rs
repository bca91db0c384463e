//! How a cuckoo filter is stored. docs/formats.md describes the bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::filter::{Filter, Spec};
use super::native::{Native, width_for};
use super::redisbloom::RedisBloom;
use super::repeats::{ENTRY_BYTES, Repeats};
use super::table::{MAX_WIDTH, Table};
use super::{Cuckoo, Kind, MAX_ERROR, MIN_ERROR, any_kind};
use crate::budget::{Budget, Ceiling};
use crate::codec::{Magic, Sink, Source};
use crate::error::ensure;
use crate::hash::{GOLDEN, fold};
use crate::storage::{Mover, Supply};
use crate::transfer::{ArrayId, ArrayInfo, Chunked};
use crate::{Format, Layout, Result, Value};

const MAGIC: Magic = Magic { letters: *b"ICUCKO", version: 1 };
/// The same header, but its repeats follow the tables.
const MAGIC_OF_MANY_REPEATS: Magic = Magic { version: 2, ..MAGIC };
const MOST_REPEATS_IN_HEADER: usize = 4096;
/// A snapshot has this many in each string, which is just under 1 MiB.
const REPEATS_IN_STRING: usize = 43_690;
/// The other arrays are the tables, by position.
const REPEATS: ArrayId = ArrayId(u64::MAX);

impl Value for Cuckoo {
    const FORMATS: &'static [Format] =
        &[Format { name: "IBcuckoo-", version: 1 }, Format { name: "MBbloomCF", version: 4 }];

    fn format(&self) -> usize {
        self.layout() as usize
    }

    fn save(&self, sink: &mut dyn Sink) {
        match &self.0 {
            Kind::Native(filter) => filter.save(sink),
            Kind::RedisBloom(filter) => filter.save(sink),
        }
    }

    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        Ok(Self(match Layout::ALL[format] {
            Layout::Native => Kind::Native(Native::load(source, budget)?),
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

    fn arrays(&self) -> Vec<ArrayInfo> {
        match &self.0 {
            Kind::Native(filter) => arrays(&filter.tables, filter.repeats_after_tables()),
            Kind::RedisBloom(filter) => arrays(&filter.tables, 0),
        }
    }

    fn from_header(header: &[u8], supply: &mut Supply) -> Result<(Self, Vec<ArrayInfo>)> {
        let (kind, repeats) = if MAGIC.starts(header) {
            let (filter, repeats) = Native::decode(header, supply)?;
            (Kind::Native(filter), repeats)
        } else {
            (Kind::RedisBloom(RedisBloom::decode(header, supply)?), 0)
        };
        let arrays = any_kind!(&kind, filter => arrays(&filter.tables, repeats));
        Ok((Self(kind), arrays))
    }

    fn read(&self, array: ArrayId, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        Some(match &self.0 {
            Kind::Native(filter) if array == REPEATS => filter
                .scheme
                .repeats
                .encode(range.start / ENTRY_BYTES..range.end / ENTRY_BYTES)
                .into(),
            kind => any_kind!(kind, filter => filter.tables[array.0 as usize].array.read(range)),
        })
    }

    fn write(&mut self, array: ArrayId, offset: usize, bytes: &[u8]) -> Result<()> {
        match &mut self.0 {
            Kind::Native(Filter { scheme: Native { repeats, .. }, .. }) if array == REPEATS => {
                ensure(offset == repeats.len() * ENTRY_BYTES, "some repeats are missing")?;
                // The header was checked against the limits, with all of them.
                repeats.decode(bytes, &Ceiling::FORMAT)?;
            }
            kind => {
                any_kind!(kind, filter => filter.tables[array.0 as usize].array.write(offset, bytes))
            }
        }
        Ok(())
    }

    /// Any write may move a fingerprint from a chunk not yet given into one that has been.
    fn rearrangements(&self) -> Option<u64> {
        Some(any_kind!(&self.0, filter => filter.changes))
    }

    fn stamp(&self) -> u64 {
        match &self.0 {
            Kind::Native(filter) => filter.stamp(),
            Kind::RedisBloom(_) => 0,
        }
    }
}

fn arrays(tables: &[Table], repeats: usize) -> Vec<ArrayInfo> {
    let table = |(id, table): (u64, &Table)| ArrayInfo {
        id: ArrayId(id),
        len: table.array.len(),
        record_len: 1,
    };
    let repeats = ArrayInfo { id: REPEATS, len: repeats * ENTRY_BYTES, record_len: ENTRY_BYTES };
    (0..).zip(tables).map(table).chain([repeats]).collect()
}

impl Native {
    fn load(source: &mut dyn Source, budget: &dyn Budget) -> Result<Filter<Self>> {
        let header = source.bytes()?;
        let (mut filter, count) = Self::decode(&header, &mut Supply::stored(source, budget, 0))?;
        for first in (0..count).step_by(REPEATS_IN_STRING) {
            let (bytes, entries) = (source.bytes()?, REPEATS_IN_STRING.min(count - first));
            ensure(bytes.len() == entries * ENTRY_BYTES, "an array has the wrong length")?;
            filter.scheme.repeats.decode(&bytes, &Ceiling::FORMAT)?;
        }
        Ok(filter)
    }

    /// Also gives the number of repeats that follow the tables.
    fn decode(header: &[u8], supply: &mut Supply) -> Result<(Filter<Self>, usize)> {
        let has_many_repeats = header.get(6) == Some(&MAGIC_OF_MANY_REPEATS.version);
        let mut header =
            if has_many_repeats { MAGIC_OF_MANY_REPEATS } else { MAGIC }.reader(header)?;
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
        let repeats = header.u64()? as usize;
        supply.reserve(Repeats::memory_for(repeats))?;
        let in_header = if has_many_repeats { 0 } else { repeats };
        ensure(header.0.len() == in_header * ENTRY_BYTES, "its length is wrong")?;
        filter.scheme.repeats.decode(header.0, &Ceiling::FORMAT)?;
        Ok((filter.with_counts(items, deletes)?, repeats - in_header))
    }
}

impl Filter<Native> {
    fn stamp(&self) -> u64 {
        let counts = [self.items, self.deletes, self.scheme.compactions];
        counts.into_iter().fold(0, |stamp, count| fold(stamp ^ count, GOLDEN))
    }

    fn repeats_after_tables(&self) -> usize {
        Some(self.scheme.repeats.len()).filter(|&len| len > MOST_REPEATS_IN_HEADER).unwrap_or(0)
    }

    fn save(&self, sink: &mut dyn Sink) {
        sink.bytes(&self.header());
        self.tables.parts().for_each(|part| sink.bytes(part));
        let count = self.repeats_after_tables();
        for first in (0..count).step_by(REPEATS_IN_STRING) {
            sink.bytes(&self.scheme.repeats.encode(first..count.min(first + REPEATS_IN_STRING)));
        }
    }

    fn header(&self) -> Vec<u8> {
        let Spec { bucket_size, max_iterations, expansion } = self.spec;
        let (repeats, later) = (&self.scheme.repeats, self.repeats_after_tables());
        let mut header = if later > 0 { MAGIC_OF_MANY_REPEATS } else { MAGIC }.writer();
        header.f64(self.scheme.error).u8(self.scheme.moves.base_width);
        header.u8(bucket_size).u16(max_iterations).u16(expansion);
        header.u64(self.items).u64(self.deletes).u64(self.scheme.compactions);
        header.u64(self.tables[0].geometry.buckets.get()).u16(self.tables.len() as u16);
        for table in self.tables.iter() {
            header.u64(table.used.min(table.geometry.slot_count()));
        }
        header.u64(repeats.len() as u64);
        header.0.extend(repeats.encode(0..repeats.len() - later));
        header.0
    }
}
