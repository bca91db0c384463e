//! RedisBloom's layout: a classic Bloom filter, hashed and sized as RedisBloom does it.
//!
//! With a = MurmurHash64A(item, SEED) and b = MurmurHash64A(item, a), round i reads bit
//! (a + i * b) mod bits.

use bitvec::index::BitIdx;
use bitvec::order::Lsb0;
use bitvec::view::BitView;

use crate::bloom::chain::{BloomLayout, Chain};
use crate::bloom::options::BloomOptions;
use crate::bloom::shape::{Probe, Shape};
use crate::error::ensure;
use crate::kernel::divisor::Divisor;
use crate::kernel::hash::{Hash, murmur64};
use crate::memory::{ArraySource, Ceiling, Segments, allocated_size};
use crate::{Error, Result};

const SEED: u64 = 0xc6a4_a793_5bd1_e995;
pub(in crate::bloom) const TIGHTENING: f64 = 0.5;
/// The smallest double needs 1,075.
const MAX_HASHES: u32 = 1100;
const _: () = assert!(MAX_HASHES as usize <= crate::bloom::prober::MOST_SPOTS);
pub(in crate::bloom) struct RedisBloom {
    /// Kept, and saved, even when the filter does not grow.
    pub expansion: u16,
    pub scales: bool,
}

impl RedisBloom {
    pub fn new(options: &BloomOptions) -> Self {
        Self { expansion: options.expansion, scales: options.scales() }
    }

    pub fn first(options: &BloomOptions) -> Result<ClassicShape> {
        ClassicShape::sized(
            options.capacity,
            options.error * if options.scales() { TIGHTENING } else { 1.0 },
        )
    }

    pub fn asked_error(&self, first: &ClassicShape) -> f64 {
        first.error / if self.scales { TIGHTENING } else { 1.0 }
    }
}

impl BloomLayout for RedisBloom {
    type Shape = ClassicShape;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        let first = murmur64(item, SEED);
        Hash(first, murmur64(item, first))
    }

    fn expansion(&self) -> Option<u16> {
        Some(self.expansion).filter(|&expansion| self.scales && expansion > 0)
    }

    fn after(&self, last: &ClassicShape, capacity: u64) -> Result<ClassicShape> {
        ClassicShape::sized(capacity, last.error * TIGHTENING)
    }

    fn share(&self, shape: &ClassicShape) -> f64 {
        shape.error
    }
}

#[derive(Clone, Copy)]
pub(in crate::bloom) struct ClassicShape {
    pub capacity: u64,
    pub error: f64,
    pub bits_per_item: f64,
    reciprocal: u64,
    /// The bits above the hashes, in one word so that a small key's header stays small.
    packed: u64,
}

impl ClassicShape {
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

    pub fn new(
        capacity: u64,
        error: f64,
        bits_per_item: f64,
        bits: u64,
        hashes: u32,
    ) -> Result<Self> {
        ensure(error > 0.0 && error < 1.0, "an error rate is out of range")?;
        ensure((1..=MAX_HASHES).contains(&hashes), "a hash count is out of range")?;
        ensure(bits > 0 && bits.is_multiple_of(8), "a bit count is not a number of bytes")?;
        Ceiling::FORMAT.check((bits / 8) as usize)?;
        let (reciprocal, packed) = (Divisor::new(bits).reciprocal, bits << 16 | u64::from(hashes));
        Ok(Self { capacity, error, bits_per_item, reciprocal, packed })
    }

    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.packed >> 16
    }
}

impl Shape for ClassicShape {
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
        allocated_size((self.bits() / 8) as usize)
    }

    fn error_with(&self, items: u64) -> f64 {
        let hashes = f64::from(self.hashes());
        libm::pow(-libm::expm1(-hashes * items as f64 / self.bits() as f64), hashes)
    }

    fn allocate(&self, arrays: &mut ArraySource) -> Result<Segments> {
        Ok(arrays.whole((self.bits() / 8) as usize)?.into())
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

    const IS_WHOLE: bool = true;
    const EAGER_ROUNDS: u32 = 2;
    const WEEDING_ROUNDS: u32 = 5;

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
    /// Raises the last sub-filter's count to what its bits show, where chance cannot explain them.
    pub fn recount(&mut self) -> bool {
        let last = self.sub_filters.last_mut().expect("a chain is never empty");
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
}
