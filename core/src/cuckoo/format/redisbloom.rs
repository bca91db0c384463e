//! RedisBloom's snapshot and header for a cuckoo filter.

use zerocopy::little_endian::{U16, U64};

use crate::Result;
use crate::cuckoo::layout::redisbloom::RedisBloom;
use crate::cuckoo::tables::{CuckooLayout, Parameters, Tables};
use crate::error::ensure;
use crate::memory::{ArraySource, Budget};
use crate::persist::{Reader, Sink, Source, Writer, narrow, record};

record! {
    struct Header {
        items: U64,
        buckets: U64,
        deletes: U64,
        tables: U64,
        bucket_size: U16,
        max_iterations: U16,
        expansion: U16,
    }
}

impl RedisBloom {
    pub fn load(source: &mut dyn Source, budget: &dyn Budget) -> Result<Tables<Self>> {
        let sizes = (source.unsigned()?, source.unsigned()?);
        let (items, deletes) = (source.unsigned()?, source.unsigned()?);
        let parameters = Parameters {
            bucket_size: narrow(source.unsigned()?)?,
            max_iterations: narrow(source.unsigned()?)?,
            expansion: narrow(source.unsigned()?)?,
        };
        let mut held = 0;
        let filter = Tables::build(Self, parameters, sizes, |_, position, buckets| {
            ensure(source.unsigned()? == buckets, "a table's size does not follow the expansion")?;
            let arrays = &mut ArraySource::stored(source, budget, held);
            Self.table(&parameters, position, buckets, arrays)
                .inspect(|table| held += table.array.len())
        });
        filter?.with_counts(items, deletes)
    }

    pub fn decode(header: &[u8], arrays: &mut ArraySource) -> Result<Tables<Self>> {
        let mut reader = Reader(header);
        let header: Header = reader.record()?;
        reader.finish()?;
        let parameters = Parameters {
            bucket_size: narrow(header.bucket_size.into())?,
            max_iterations: header.max_iterations.get(),
            expansion: header.expansion.get(),
        };
        let filter =
            Tables::new(Self, parameters, (header.tables.get(), header.buckets.get()), arrays)?;
        filter.with_counts(header.items.get(), header.deletes.get())
    }
}

impl Tables<RedisBloom> {
    pub fn save(&self, sink: &mut dyn Sink) {
        let Parameters { bucket_size, max_iterations, expansion } = self.parameters;
        let counts = [
            self.tables.len() as u64,
            self.tables[0].geometry.buckets.get(),
            self.items,
            self.deletes,
        ];
        let parameters = [bucket_size.into(), max_iterations.into(), expansion.into()];
        counts.into_iter().chain(parameters).for_each(|field| sink.unsigned(field));
        for table in self.tables.iter() {
            sink.unsigned(table.geometry.buckets.get());
            table.array.parts().for_each(|whole| sink.bytes(whole));
        }
    }

    pub fn header(&self) -> Vec<u8> {
        let Parameters { bucket_size, max_iterations, expansion } = self.parameters;
        let mut header = Writer::default();
        header.record(Header {
            items: self.items.into(),
            buckets: self.tables[0].geometry.buckets.get().into(),
            deletes: self.deletes.into(),
            tables: U64::new(self.tables.len() as u64),
            bucket_size: U16::new(bucket_size.into()),
            max_iterations: max_iterations.into(),
            expansion: expansion.into(),
        });
        header.0
    }
}
