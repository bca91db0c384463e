//! RedisBloom's snapshot and header for a cuckoo filter.

use crate::Result;
use crate::cuckoo::layout::redisbloom::RedisBloom;
use crate::cuckoo::tables::{CuckooLayout, Parameters, Tables};
use crate::error::ensure;
use crate::memory::{ArraySource, Budget};
use crate::persist::{Reader, Sink, Source, Writer, narrow};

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
        let mut header = Reader(header);
        let (items, buckets) = (header.u64()?, header.u64()?);
        let (deletes, tables) = (header.u64()?, header.u64()?);
        let parameters = Parameters {
            bucket_size: narrow(header.u16()?.into())?,
            max_iterations: header.u16()?,
            expansion: header.u16()?,
        };
        header.finish()?;
        Tables::new(Self, parameters, (tables, buckets), arrays)?.with_counts(items, deletes)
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
        header.u64(self.items).u64(self.tables[0].geometry.buckets.get());
        header.u64(self.deletes).u64(self.tables.len() as u64);
        header.u16(bucket_size.into()).u16(max_iterations).u16(expansion);
        header.0
    }
}
