//! Which encoding a cuckoo filter takes, and its arrays as chunks see them.

use std::borrow::Cow;
use std::ops::Range;

use super::native::MAGIC;
use crate::cuckoo::layout::native::Native;
use crate::cuckoo::layout::redisbloom::RedisBloom;
use crate::cuckoo::raw::{Kind, RawCuckoo, any_kind};
use crate::cuckoo::repeats::ENTRY_BYTES;
use crate::cuckoo::table::Table;
use crate::cuckoo::tables::Tables;
use crate::error::ensure;
use crate::memory::{ArraySource, Budget, Ceiling, Defragmenter};
use crate::persist::chunks::{ArrayId, ArrayInfo, Chunked};
use crate::persist::{Format, Sink, Source, Value};
use crate::{Layout, Result};

/// The other arrays are the tables, by position.
const REPEATS: ArrayId = ArrayId(u64::MAX);

impl Value for RawCuckoo {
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

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        any_kind!(&mut self.0, filter => filter.tables.relocate(defragmenter));
    }
}

impl Chunked for RawCuckoo {
    const PARTIAL: Format = Format { name: "IBpartCF-", version: 1 };

    fn layout(&self) -> Layout {
        if matches!(self.0, Kind::Native(_)) { Layout::Native } else { Layout::RedisBloom }
    }

    fn header(&self) -> Vec<u8> {
        any_kind!(&self.0, filter => filter.header())
    }

    fn arrays(&self) -> Vec<ArrayInfo> {
        match &self.0 {
            Kind::Native(filter) => describe_arrays(&filter.tables, filter.repeats_after_tables()),
            Kind::RedisBloom(filter) => describe_arrays(&filter.tables, 0),
        }
    }

    fn from_header(header: &[u8], arrays: &mut ArraySource) -> Result<(Self, Vec<ArrayInfo>)> {
        let (kind, repeats) = if MAGIC.starts(header) {
            let (filter, repeats) = Native::decode(header, arrays)?;
            (Kind::Native(filter), repeats)
        } else {
            (Kind::RedisBloom(RedisBloom::decode(header, arrays)?), 0)
        };
        let arrays = any_kind!(&kind, filter => describe_arrays(&filter.tables, repeats));
        Ok((Self(kind), arrays))
    }

    fn read(&self, array: ArrayId, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        Some(match &self.0 {
            Kind::Native(filter) if array == REPEATS => filter
                .layout
                .repeats
                .encode(range.start / ENTRY_BYTES..range.end / ENTRY_BYTES)
                .into(),
            kind => any_kind!(kind, filter => filter.tables[array.0 as usize].array.read(range)),
        })
    }

    fn write(&mut self, array: ArrayId, offset: usize, bytes: &[u8]) -> Result<()> {
        match &mut self.0 {
            Kind::Native(Tables { layout: Native { repeats, .. }, .. }) if array == REPEATS => {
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

fn describe_arrays(tables: &[Table], repeats: usize) -> Vec<ArrayInfo> {
    let table = |(id, table): (u64, &Table)| ArrayInfo {
        id: ArrayId(id),
        len: table.array.len(),
        record_len: 1,
    };
    let repeats = ArrayInfo { id: REPEATS, len: repeats * ENTRY_BYTES, record_len: ENTRY_BYTES };
    (0..).zip(tables).map(table).chain([repeats]).collect()
}
