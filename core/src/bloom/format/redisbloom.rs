//! RedisBloom's snapshot and header for a Bloom filter.

use zerocopy::little_endian::{F64, U32, U64};

use crate::bloom::chain::Chain;
use crate::bloom::layout::redisbloom::{ClassicShape, RedisBloom};
use crate::bloom::shape::Shape;
use crate::bloom::sub_filter::SubFilter;
use crate::error::ensure;
use crate::limits::MAX_EXPANSION;
use crate::memory::{ArraySource, Budget};
use crate::persist::{Reader, Sink, Source, Writer, narrow, record};
use crate::{Error, Result};

/// Unrounded sizes and 64-bit hashes: every filter made since December 2019.
const SCALING: u64 = 5;
const NONSCALING: u64 = 13;

record! {
    struct HeaderStart {
        items: U64,
        sub_filters: U32,
        options: U32,
        expansion: U32,
    }
}

record! {
    struct SubFilterRecord {
        bytes: U64,
        bits: U64,
        items: U64,
        error: F64,
        bits_per_item: F64,
        hashes: U32,
        capacity: U64,
        /// The logarithm of a size that was rounded up to a power of two, or 0.
        n2: u8,
    }
}

impl RedisBloom {
    fn options(&self) -> u64 {
        if self.scales { SCALING } else { NONSCALING }
    }

    fn decode(options: u64, expansion: u64) -> Result<Self> {
        if options != SCALING && options != NONSCALING {
            return Err(Error::unsupported(format!("a Bloom filter with options {options}")));
        }
        ensure(expansion <= MAX_EXPANSION.into(), "the expansion is out of range")?;
        Ok(Self { expansion: expansion as u16, scales: options == SCALING })
    }
}

fn check_unrounded(n2: u64) -> Result<()> {
    if n2 == 0 { Ok(()) } else { Err(Error::unsupported(format!("a Bloom filter with n2 {n2}"))) }
}

impl Chain<RedisBloom> {
    pub fn save(&self, sink: &mut dyn Sink) {
        let (layout, count) = (&self.layout, self.sub_filters.len() as u64);
        for field in [self.items(), count, layout.options(), layout.expansion.into()] {
            sink.unsigned(field);
        }
        for SubFilter { shape, bits, items } in self.sub_filters.iter() {
            sink.unsigned(shape.capacity);
            sink.double(shape.error);
            sink.unsigned(shape.hashes().into());
            sink.double(shape.bits_per_item);
            sink.unsigned(shape.bits());
            sink.unsigned(0);
            bits.parts().for_each(|whole| sink.bytes(whole));
            sink.unsigned(*items);
        }
    }

    pub fn load(source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let (items, count) = (source.unsigned()?, source.unsigned()?);
        let layout = RedisBloom::decode(source.unsigned()?, source.unsigned()?)?;
        let mut held = 0;
        let chain = Self::decode(layout, count, |_| {
            let (capacity, error) = (source.unsigned()?, source.double()?);
            let (hashes, per_item) = (narrow(source.unsigned()?)?, source.double()?);
            let bits = source.unsigned()?;
            check_unrounded(source.unsigned()?)?;
            let shape = ClassicShape::new(capacity, error, per_item, bits, hashes)?;
            let sub_filter = SubFilter::new(shape, &mut ArraySource::stored(source, budget, held))?;
            held += shape.memory();
            sub_filter.with_items(source.unsigned()?)
        })?;
        chain.counting(items)
    }

    pub fn header(&self) -> Vec<u8> {
        let mut header = Writer::default();
        header.record(HeaderStart {
            items: self.items().into(),
            sub_filters: U32::new(self.sub_filters.len() as u32),
            options: U32::new(self.layout.options() as u32),
            expansion: U32::new(self.layout.expansion.into()),
        });
        for SubFilter { shape, items, .. } in self.sub_filters.iter() {
            header.record(SubFilterRecord {
                bytes: U64::new(shape.bits() / 8),
                bits: shape.bits().into(),
                items: U64::new(*items),
                error: shape.error.into(),
                bits_per_item: shape.bits_per_item.into(),
                hashes: shape.hashes().into(),
                capacity: shape.capacity.into(),
                n2: 0,
            });
        }
        header.0
    }

    pub fn from_header(header: &[u8], arrays: &mut ArraySource) -> Result<Self> {
        let mut header = Reader(header);
        let HeaderStart { items, sub_filters, options, expansion } = header.record()?;
        let expected = sub_filters.get() as usize * size_of::<SubFilterRecord>();
        ensure(header.0.len() == expected, "its length is wrong")?;
        let layout = RedisBloom::decode(options.into(), expansion.into())?;
        let chain = Self::decode(layout, sub_filters.into(), |_| {
            let stored: SubFilterRecord = header.record()?;
            check_unrounded(stored.n2.into())?;
            ensure(stored.bytes == stored.bits / 8, "a sub-filter's bytes and bits disagree")?;
            let shape = ClassicShape::new(
                stored.capacity.get(),
                stored.error.get(),
                stored.bits_per_item.get(),
                stored.bits.get(),
                stored.hashes.get(),
            )?;
            SubFilter::new(shape, arrays)?.with_items(stored.items.get())
        })?;
        chain.counting(items.get())
    }

    fn counting(self, items: u64) -> Result<Self> {
        ensure(self.items() == items, "the item counts do not add up").map(|()| self)
    }
}
