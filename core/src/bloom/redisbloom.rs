//! RedisBloom's layout: a classic Bloom filter, hashed, sized and encoded as RedisBloom does it.
//!
//! With a = MurmurHash64A(item, SEED) and b = MurmurHash64A(item, a), round i reads bit
//! (a + i * b) mod bits. docs/formats.md has the encodings.

use bitvec::index::BitIdx;
use bitvec::order::Lsb0;
use bitvec::view::BitView;

use super::Params;
use super::chain::{Chain, Plan};
use super::sub_filter::{Probe, Shape, SubFilter};
use crate::budget::{Budget, Ceiling};
use crate::codec::{Reader, Sink, Source, Writer, narrow};
use crate::divisor::Divisor;
use crate::error::ensure;
use crate::hash::{Hash, murmur64};
use crate::storage::{Segments, Supply, charged};
use crate::{Error, MAX_EXPANSION, Result};

const SEED: u64 = 0xc6a4_a793_5bd1_e995;
pub(super) const TIGHTENING: f64 = 0.5;
/// The smallest double needs 1,075.
const MAX_HASHES: u32 = 1100;
const _: () = assert!(MAX_HASHES as usize <= super::sub_filter::SPOTS);
/// Unrounded sizes and 64-bit hashes: every filter made since December 2019.
const SCALING: u64 = 5;
const NONSCALING: u64 = 13;

pub(super) struct RedisBloom {
    /// Kept, and saved, even when the filter does not grow.
    expansion: u16,
    scales: bool,
}

impl RedisBloom {
    pub fn new(params: &Params) -> Self {
        Self { expansion: params.expansion, scales: params.scales() }
    }

    pub fn first(params: &Params) -> Result<Bits> {
        Bits::sized(params.capacity, params.error * if params.scales() { TIGHTENING } else { 1.0 })
    }

    pub fn asked_error(&self, first: &Bits) -> f64 {
        first.error / if self.scales { TIGHTENING } else { 1.0 }
    }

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

impl Plan for RedisBloom {
    type Shape = Bits;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        let first = murmur64(item, SEED);
        Hash(first, murmur64(item, first))
    }

    fn expansion(&self) -> Option<u16> {
        Some(self.expansion).filter(|&expansion| self.scales && expansion > 0)
    }

    fn after(&self, last: &Bits, capacity: u64) -> Result<Bits> {
        Bits::sized(capacity, last.error * TIGHTENING)
    }

    fn share(&self, shape: &Bits) -> f64 {
        shape.error
    }
}

#[derive(Clone, Copy)]
pub(super) struct Bits {
    capacity: u64,
    error: f64,
    bits_per_item: f64,
    reciprocal: u64,
    /// The bits above the hashes, in one word so that a small key's header stays small.
    packed: u64,
}

impl Bits {
    // The constants are RedisBloom's own roundings, and `ln` is the platform's, as it is there.
    #[allow(clippy::approx_constant)]
    fn sized(capacity: u64, error: f64) -> Result<Self> {
        if error == 0.0 {
            return Err(Error::CannotGrow("its error rate cannot be halved again"));
        }
        let per_item = -error.ln() / 0.480453013918201;
        let bits = ((capacity as f64 * per_item) as u64).max(1).next_multiple_of(64);
        Self::new(capacity, error, per_item, bits, (0.693147180559945 * per_item).ceil() as u32)
    }

    fn new(capacity: u64, error: f64, bits_per_item: f64, bits: u64, hashes: u32) -> Result<Self> {
        ensure(error > 0.0 && error < 1.0, "an error rate is out of range")?;
        ensure((1..=MAX_HASHES).contains(&hashes), "a hash count is out of range")?;
        ensure(bits > 0 && bits.is_multiple_of(8), "a bit count is not a number of bytes")?;
        Ceiling::FORMAT.check((bits / 8) as usize)?;
        let (reciprocal, packed) = (Divisor::new(bits).reciprocal, bits << 16 | u64::from(hashes));
        Ok(Self { capacity, error, bits_per_item, reciprocal, packed })
    }

    #[inline(always)]
    fn bits(&self) -> u64 {
        self.packed >> 16
    }
}

fn check_unrounded(n2: u64) -> Result<()> {
    if n2 == 0 { Ok(()) } else { Err(Error::unsupported(format!("a Bloom filter with n2 {n2}"))) }
}

impl Shape for Bits {
    type Probe = Divisor;

    #[inline(always)]
    fn capacity(&self) -> u64 {
        self.capacity
    }

    #[inline(always)]
    fn rounds(&self) -> u32 {
        (self.packed as u16).into()
    }

    fn hashes(&self) -> u32 {
        self.rounds()
    }

    fn memory(&self) -> usize {
        charged((self.bits() / 8) as usize)
    }

    fn error_with(&self, items: u64) -> f64 {
        let hashes = f64::from(self.hashes());
        libm::pow(-libm::expm1(-hashes * items as f64 / self.bits() as f64), hashes)
    }

    fn allocate(&self, supply: &mut Supply) -> Result<Segments> {
        Ok(supply.whole((self.bits() / 8) as usize)?.into())
    }

    #[inline(always)]
    fn probe(&self) -> Divisor {
        Divisor { value: self.bits(), reciprocal: self.reciprocal }
    }
}

fn count_ones(bytes: &[u8]) -> usize {
    let (before, words, after) = bytemuck::pod_align_to::<u8, usize>(bytes);
    let edges = before.view_bits::<Lsb0>().count_ones() + after.view_bits::<Lsb0>().count_ones();
    edges + words.view_bits::<Lsb0>().count_ones()
}

/// A bit's mask in its byte.
#[inline(always)]
fn select(bit: u64) -> u8 {
    BitIdx::<u8>::new(bit as u8 % 8).map_or(0, |index| index.select::<Lsb0>().into_inner())
}

impl Probe for Divisor {
    type Cell = u8;

    const EAGER_ROUNDS: u32 = 2;

    #[inline(always)]
    fn pick(self, hash: Hash, round: u32) -> (usize, u64) {
        let bit = self.remainder(hash.0.wrapping_add(hash.1.wrapping_mul(round.into())));
        ((bit / 8) as usize, bit)
    }

    #[inline(always)]
    fn has(self, byte: u8, bit: u64) -> bool {
        byte & select(bit) != 0
    }

    #[inline(always)]
    fn with(self, byte: u8, bit: u64) -> u8 {
        byte | select(bit)
    }
}

impl Chain<RedisBloom> {
    pub fn save(&self, sink: &mut dyn Sink) {
        let (plan, count) = (&self.plan, self.subs.len() as u64);
        for field in [self.items(), count, plan.options(), plan.expansion.into()] {
            sink.unsigned(field);
        }
        for SubFilter { shape, bits, items } in self.subs.iter() {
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
        let plan = RedisBloom::decode(source.unsigned()?, source.unsigned()?)?;
        let mut held = 0;
        let chain = Self::decode(plan, count, |_| {
            let (capacity, error) = (source.unsigned()?, source.double()?);
            let (hashes, per_item) = (narrow(source.unsigned()?)?, source.double()?);
            let bits = source.unsigned()?;
            check_unrounded(source.unsigned()?)?;
            let shape = Bits::new(capacity, error, per_item, bits, hashes)?;
            let sub = SubFilter::new(shape, &mut Supply::stored(source, budget, held))?;
            held += shape.memory();
            sub.with_items(source.unsigned()?)
        })?;
        chain.counting(items)
    }

    pub fn header(&self) -> Vec<u8> {
        let mut header = Writer::default();
        header.u64(self.items()).u32(self.subs.len() as u32);
        header.u32(self.plan.options() as u32).u32(self.plan.expansion.into());
        for SubFilter { shape, items, .. } in self.subs.iter() {
            header.u64(shape.bits() / 8).u64(shape.bits()).u64(*items);
            header.f64(shape.error).f64(shape.bits_per_item);
            header.u32(shape.hashes()).u64(shape.capacity).u8(0);
        }
        header.0
    }

    pub fn from_header(header: &[u8], supply: &mut Supply) -> Result<Self> {
        const SUB_FILTER_BYTES: usize = 53;
        let mut header = Reader(header);
        let (items, count) = (header.u64()?, header.u32()?);
        let (options, expansion) = (header.u32()?, header.u32()?);
        ensure(header.0.len() == count as usize * SUB_FILTER_BYTES, "its length is wrong")?;
        let plan = RedisBloom::decode(options.into(), expansion.into())?;
        let chain = Self::decode(plan, count.into(), |_| {
            let (bytes, bits, items) = (header.u64()?, header.u64()?, header.u64()?);
            let (error, per_item) = (header.f64()?, header.f64()?);
            let (hashes, capacity) = (header.u32()?, header.u64()?);
            check_unrounded(header.u8()?.into())?;
            ensure(bytes == bits / 8, "a sub-filter's bytes and bits disagree")?;
            let shape = Bits::new(capacity, error, per_item, bits, hashes)?;
            SubFilter::new(shape, supply)?.with_items(items)
        })?;
        chain.counting(items)
    }

    /// Raises the last sub-filter's count to what its bits show, where chance cannot explain them.
    pub fn recount(&mut self) -> bool {
        let last = self.subs.last_mut().expect("a chain is never empty");
        let set: usize = last.bits.parts().map(count_ones).sum();
        let (bits, hashes) = (last.shape.bits() as f64, f64::from(last.shape.hashes()));
        let load = -libm::log1p(-(set as f64).min(bits - 0.5) / bits);
        let offered = load * bits / hashes;
        // Those that met a false positive were not counted.
        let error_at =
            |step| last.shape.error_with((offered * (f64::from(step) + 0.5) / 32.0) as u64);
        let uncounted = offered * (0..32).map(error_at).sum::<f64>() / 32.0;
        let deviation = (bits * (libm::expm1(load) - load)).sqrt() / hashes + uncounted.sqrt();
        let items = ((offered - uncounted) as u64).min(last.shape.capacity);
        let is_too_few = items as f64 > last.items as f64 * 1.001 + 6.0 * deviation + 1.0;
        if is_too_few {
            last.items = items;
        }
        is_too_few
    }

    fn counting(self, items: u64) -> Result<Self> {
        ensure(self.items() == items, "the item counts do not add up").map(|()| self)
    }
}
