//! The snapshot and header of a native cuckoo filter.

use zerocopy::little_endian::{F64, U16, U64};

use crate::Result;
use crate::cuckoo::geometry::MAX_WIDTH;
use crate::cuckoo::layout::native::Native;
use crate::cuckoo::options::{MAX_ERROR, MIN_ERROR};
use crate::cuckoo::repeats::{ENTRY_BYTES, Repeats};
use crate::cuckoo::sizing::width_for;
use crate::cuckoo::tables::{Parameters, Tables};
use crate::error::ensure;
use crate::kernel::hash::{GOLDEN, fold};
use crate::memory::{ArraySource, Budget, Ceiling};
use crate::persist::{Magic, Sink, Source, record};

pub(super) const MAGIC: Magic = Magic { letters: *b"ICUCKO", version: 1 };
/// The same header, but its repeats follow the tables.
const MAGIC_OF_MANY_REPEATS: Magic = Magic { version: 2, ..MAGIC };
const MOST_REPEATS_IN_HEADER: usize = 4096;
/// A snapshot has this many in each string, which is just under 1 MiB.
const REPEATS_IN_STRING: usize = 43_690;

record! {
    struct HeaderStart {
        error: F64,
        base_width: u8,
        bucket_size: u8,
        max_iterations: U16,
        expansion: U16,
        items: U64,
        deletes: U64,
        compactions: U64,
        buckets: U64,
        tables: U16,
    }
}

impl Native {
    pub(super) fn load(source: &mut dyn Source, budget: &dyn Budget) -> Result<Tables<Self>> {
        let header = source.bytes()?;
        let (mut filter, count) =
            Self::decode(&header, &mut ArraySource::stored(source, budget, 0))?;
        for first in (0..count).step_by(REPEATS_IN_STRING) {
            let (bytes, entries) = (source.bytes()?, REPEATS_IN_STRING.min(count - first));
            ensure(bytes.len() == entries * ENTRY_BYTES, "an array has the wrong length")?;
            filter.layout.repeats.decode(&bytes, &Ceiling::FORMAT)?;
        }
        Ok(filter)
    }

    /// Also gives the number of repeats that follow the tables.
    pub(super) fn decode(header: &[u8], arrays: &mut ArraySource) -> Result<(Tables<Self>, usize)> {
        let has_many_repeats = header.get(6) == Some(&MAGIC_OF_MANY_REPEATS.version);
        let mut header =
            if has_many_repeats { MAGIC_OF_MANY_REPEATS } else { MAGIC }.reader(header)?;
        let start: HeaderStart = header.record()?;
        let HeaderStart { base_width, bucket_size, .. } = start;
        let (error, buckets) = (start.error.get(), start.buckets.get());
        let parameters = Parameters {
            bucket_size,
            max_iterations: start.max_iterations.get(),
            expansion: start.expansion.get(),
        };
        ensure((MIN_ERROR..=MAX_ERROR).contains(&error), "the error rate is out of range")?;
        ensure(buckets.is_multiple_of(2), "the number of buckets is odd")?;
        let widths = width_for(error / 2.0, bucket_size)..=MAX_WIDTH;
        ensure(widths.contains(&base_width), "the fingerprints' width is out of range")?;
        let layout = Self { compactions: start.compactions.get(), ..Self::new(error, base_width) };
        let mut filter = Tables::new(layout, parameters, (start.tables.into(), buckets), arrays)?;
        for table in filter.tables.iter_mut() {
            table.used = header.u64()?;
            ensure(table.used <= table.geometry.slot_count(), "a table has more items than slots")?;
        }
        let repeats = header.u64()? as usize;
        arrays.reserve(Repeats::memory_for(repeats))?;
        let in_header = if has_many_repeats { 0 } else { repeats };
        ensure(header.0.len() == in_header * ENTRY_BYTES, "its length is wrong")?;
        filter.layout.repeats.decode(header.0, &Ceiling::FORMAT)?;
        Ok((filter.with_counts(start.items.get(), start.deletes.get())?, repeats - in_header))
    }
}

impl Tables<Native> {
    pub(super) fn stamp(&self) -> u64 {
        let counts = [self.items, self.deletes, self.layout.compactions];
        counts.into_iter().fold(0, |stamp, count| fold(stamp ^ count, GOLDEN))
    }

    pub(super) fn repeats_after_tables(&self) -> usize {
        Some(self.layout.repeats.len()).filter(|&len| len > MOST_REPEATS_IN_HEADER).unwrap_or(0)
    }

    pub(super) fn save(&self, sink: &mut dyn Sink) {
        sink.bytes(&self.header());
        self.tables.parts().for_each(|part| sink.bytes(part));
        let count = self.repeats_after_tables();
        for first in (0..count).step_by(REPEATS_IN_STRING) {
            sink.bytes(&self.layout.repeats.encode(first..count.min(first + REPEATS_IN_STRING)));
        }
    }

    pub(super) fn header(&self) -> Vec<u8> {
        let Parameters { bucket_size, max_iterations, expansion } = self.parameters;
        let (repeats, later) = (&self.layout.repeats, self.repeats_after_tables());
        let mut header = if later > 0 { MAGIC_OF_MANY_REPEATS } else { MAGIC }.writer();
        header.record(HeaderStart {
            error: self.layout.error.into(),
            base_width: self.layout.placement.base_width,
            bucket_size,
            max_iterations: max_iterations.into(),
            expansion: expansion.into(),
            items: self.items.into(),
            deletes: self.deletes.into(),
            compactions: self.layout.compactions.into(),
            buckets: self.tables[0].geometry.buckets.get().into(),
            tables: U16::new(self.tables.len() as u16),
        });
        for table in self.tables.iter() {
            header.u64(table.used.min(table.geometry.slot_count()));
        }
        header.u64(repeats.len() as u64);
        header.0.extend(repeats.encode(0..repeats.len() - later));
        header.0
    }
}
