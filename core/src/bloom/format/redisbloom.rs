//! RedisBloom's snapshot and header for a Bloom filter.

use crate::bloom::chain::Chain;
use crate::bloom::layout::redisbloom::{ClassicShape, RedisBloom};
use crate::bloom::sub_filter::{Shape, SubFilter};
use crate::error::ensure;
use crate::limits::MAX_EXPANSION;
use crate::memory::{ArraySource, Budget};
use crate::persist::{Reader, Sink, Source, Writer, narrow};
use crate::{Error, Result};

/// Unrounded sizes and 64-bit hashes: every filter made since December 2019.
const SCALING: u64 = 5;
const NONSCALING: u64 = 13;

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
        header.u64(self.items()).u32(self.sub_filters.len() as u32);
        header.u32(self.layout.options() as u32).u32(self.layout.expansion.into());
        for SubFilter { shape, items, .. } in self.sub_filters.iter() {
            header.u64(shape.bits() / 8).u64(shape.bits()).u64(*items);
            header.f64(shape.error).f64(shape.bits_per_item);
            header.u32(shape.hashes()).u64(shape.capacity).u8(0);
        }
        header.0
    }

    pub fn from_header(header: &[u8], arrays: &mut ArraySource) -> Result<Self> {
        const SUB_FILTER_BYTES: usize = 53;
        let mut header = Reader(header);
        let (items, count) = (header.u64()?, header.u32()?);
        let (options, expansion) = (header.u32()?, header.u32()?);
        ensure(header.0.len() == count as usize * SUB_FILTER_BYTES, "its length is wrong")?;
        let layout = RedisBloom::decode(options.into(), expansion.into())?;
        let chain = Self::decode(layout, count.into(), |_| {
            let (bytes, bits, items) = (header.u64()?, header.u64()?, header.u64()?);
            let (error, per_item) = (header.f64()?, header.f64()?);
            let (hashes, capacity) = (header.u32()?, header.u64()?);
            check_unrounded(header.u8()?.into())?;
            ensure(bytes == bits / 8, "a sub-filter's bytes and bits disagree")?;
            let shape = ClassicShape::new(capacity, error, per_item, bits, hashes)?;
            SubFilter::new(shape, arrays)?.with_items(items)
        })?;
        chain.counting(items)
    }

    fn counting(self, items: u64) -> Result<Self> {
        ensure(self.items() == items, "the item counts do not add up").map(|()| self)
    }
}
