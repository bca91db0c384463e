//! A table's dimensions: buckets of packed slots, lowest bit first, where 0 is an empty slot.

use crate::kernel::batch::BLOCK;
use crate::kernel::divisor::Divisor;

/// A slot starts at any bit of a byte, and is read in one word.
pub(super) const MAX_WIDTH: u8 = 56;

/// What a slot holds of an item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Fingerprint(pub u64);

impl Fingerprint {
    /// No item has this one.
    pub const EMPTY: Self = Self(0);
}

/// A bucket's position in its table.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bucket(pub u64);

/// Where a slot begins, in bits from the start of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SlotOffset(pub u64);

/// What leads from one of an item's buckets to the other. It follows from the fingerprint.
#[derive(Clone, Copy, Default)]
pub(super) struct Link(pub u64);

/// An item's hash, with all that does not depend on the table worked out.
#[derive(Clone, Copy, Default)]
pub(super) struct HashedItem {
    /// Its first bucket is this, modulo a table's buckets.
    pub index: u64,
    /// A table keeps as many of the low bits as its slots have.
    pub fingerprint: Fingerprint,
    pub link: Link,
}

/// An item as one table sees it.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub fingerprint: Fingerprint,
    pub buckets: [Bucket; 2],
}

/// The two buckets of each item of a block, in one table.
pub(super) type Pairs = [[Bucket; 2]; BLOCK];
pub(super) const NO_PAIRS: Pairs = [[Bucket(0); 2]; BLOCK];

#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub buckets: Divisor,
    /// The lowest and the highest bit of each slot that one word holds.
    pub ones: u64,
    pub tops: u64,
    /// The bits of those slots, and the words that a bucket is read in.
    pub word_bits: u16,
    pub words: u8,
    pub bucket_bits: u16,
    pub width: u8,
    pub bucket_size: u8,
}

impl Geometry {
    /// `buckets` is not zero.
    pub const fn new(buckets: u64, bucket_size: u8, width: u8) -> Self {
        let bucket_bits = bucket_size as u16 * width as u16;
        // Buckets begin at multiples of their size, so this far into a byte at the most.
        let latest_start = 8 - (1 << (bucket_bits | 8).trailing_zeros());
        let words = match bucket_bits + latest_start <= 64 {
            true => 1,
            false => bucket_size.div_ceil(MAX_WIDTH / width),
        };
        let word_bits = (bucket_size.div_ceil(words) * width) as u16;
        // As 999,999 / 99 is 10,101.
        let ones = (u64::MAX >> (64 - word_bits)) / ((1 << width) - 1);
        let (buckets, tops) = (Divisor::new(buckets), ones << (width - 1));
        Self { buckets, ones, tops, word_bits, words, bucket_bits, width, bucket_size }
    }

    /// Saturates, so that a forged size is refused as too large.
    pub fn bytes(&self) -> usize {
        self.buckets.get().saturating_mul(self.bucket_bits.into()).div_ceil(8) as usize
    }

    #[inline(always)]
    pub fn slot_count(&self) -> u64 {
        self.buckets.get() * u64::from(self.bucket_size)
    }

    #[inline(always)]
    pub fn offset(&self, bucket: Bucket, slot: u8) -> SlotOffset {
        debug_assert!(bucket.0 < self.buckets.get() && slot < self.bucket_size);
        SlotOffset(bucket.0 * u64::from(self.bucket_bits) + u64::from(slot) * u64::from(self.width))
    }

    /// For an item whose buckets here are known.
    #[inline(always)]
    pub fn probe_at(&self, hashed: HashedItem, buckets: [Bucket; 2]) -> Probe {
        Probe { fingerprint: self.fingerprint_in(hashed.fingerprint.0), buckets }
    }

    /// Turns items' buckets in the next table, which has `expansion` times as many, into their
    /// buckets in this one. Those are the remainders, which long division finds in vector lanes.
    #[inline(always)]
    pub fn narrow(&self, buckets: &mut [Bucket], expansion: u16) {
        for doublings in (0..expansion.next_power_of_two().ilog2()).rev() {
            let multiple = (self.buckets.get() << doublings) as i64;
            for bucket in &mut *buckets {
                // Signed, since AVX2 compares no other way.
                let rest = bucket.0 as i64 - multiple;
                bucket.0 = if rest < 0 { bucket.0 } else { rest as u64 };
            }
        }
    }

    /// As many of the low bits as a slot has.
    #[inline(always)]
    pub fn fingerprint_in(&self, bits: u64) -> Fingerprint {
        Fingerprint(bits & ((1 << self.width) - 1))
    }
}
