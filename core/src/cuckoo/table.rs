//! One table: buckets of packed slots, lowest bit first, where 0 is an empty slot.
//!
//! A place is the bit offset of a slot.

use super::slots::Slots;
use crate::batch::CACHED;
use crate::divisor::Divisor;
use crate::storage::{HasArray, Segments};

/// A slot starts at any bit of a byte, and is read in one word.
pub(super) const MAX_WIDTH: u8 = 56;

/// An item's hash, with all that does not depend on the table worked out.
#[derive(Clone, Copy, Default)]
pub(super) struct Key {
    /// Its first bucket is this, modulo a table's buckets.
    pub index: u64,
    /// Its fingerprint is as many of the low bits as a table's slots have. It is never 0.
    pub print: u64,
    /// What leads from one of its buckets to the other.
    pub link: u64,
}

/// How a layout finds a fingerprint's other bucket, and whom it evicts.
pub(super) trait Moves: Copy {
    fn link(self, print: u64) -> u64;

    fn first_bucket(buckets: Divisor, index: u64) -> u64;

    /// Its own inverse.
    fn other_bucket(buckets: Divisor, bucket: u64, link: u64) -> u64;

    /// The slot to empty at this step of making room for `print`.
    fn victim(self, slots: Slots<true>, bucket: u64, print: u64, step: u16) -> u8;
}

/// An item as one table sees it.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    pub print: u64,
    pub buckets: [u64; 2],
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
    pub fn place(&self, bucket: u64, slot: u8) -> u64 {
        bucket * u64::from(self.bucket_bits) + u64::from(slot) * u64::from(self.width)
    }

    #[inline(always)]
    pub fn low_bits(&self, bits: u64) -> u64 {
        bits & ((1 << self.width) - 1)
    }

    #[inline(always)]
    pub fn probe<M: Moves>(&self, key: Key) -> Probe {
        let first = M::first_bucket(self.buckets, key.index);
        Probe {
            print: self.low_bits(key.print),
            buckets: [first, M::other_bucket(self.buckets, first, key.link)],
        }
    }
}

pub(super) struct Table {
    pub array: Segments,
    pub geometry: Geometry,
    /// The slots in use. Only the native layout keeps this count.
    pub used: u64,
}

impl HasArray for Table {
    #[inline(always)]
    fn array(&self) -> &Segments {
        &self.array
    }

    fn array_mut(&mut self) -> &mut Segments {
        &mut self.array
    }
}

impl Table {
    pub fn new(array: Segments, geometry: Geometry) -> Self {
        Self { array, geometry, used: 0 }
    }

    #[inline(always)]
    pub fn is_cached(&self) -> bool {
        self.array.len() <= CACHED
    }

    #[inline(always)]
    pub fn slots(&self) -> Slots<'_, false> {
        Slots { geometry: self.geometry, view: self.array.view() }
    }

    #[inline(always)]
    pub fn slots_mut(&mut self) -> Slots<'_, true> {
        Slots { geometry: self.geometry, view: self.array.view_mut() }
    }
}
