//! A table's dimensions: buckets of packed slots, lowest bit first, where 0 is an empty slot.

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
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    pub fingerprint: Fingerprint,
    pub buckets: [Bucket; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub buckets: Divisor,
    /// The lowest and the highest bit of each slot that one word holds.
    pub ones: u64,
    pub tops: u64,
    pub word_bits: u16,
    pub bucket_bits: u16,
    pub width: u8,
    pub bucket_size: u8,
}

impl Geometry {
    /// `buckets` is not zero.
    pub fn new(buckets: u64, bucket_size: u8, width: u8) -> Self {
        let bucket_bits = u16::from(bucket_size) * u16::from(width);
        let latest_start = 8 - (1 << bucket_bits.trailing_zeros().min(3));
        let word_bits = match bucket_bits + latest_start <= 64 {
            true => bucket_bits,
            false => u16::from(MAX_WIDTH / width * width),
        };
        let ones = (0..word_bits).step_by(width.into()).fold(0, |ones, bit| ones | 1 << bit);
        let (buckets, tops) = (Divisor::new(buckets), ones << (width - 1));
        Self { buckets, ones, tops, word_bits, bucket_bits, width, bucket_size }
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

    /// As many of the low bits as a slot has.
    #[inline(always)]
    pub fn fingerprint_in(&self, bits: u64) -> Fingerprint {
        Fingerprint(bits & ((1 << self.width) - 1))
    }
}
