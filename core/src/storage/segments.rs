//! An array of bytes in cache-aligned segments.
//!
//! The allocator rounds one large buffer up by as much as a quarter, and `maxmemory` counts that.
//! Segments of a power of two waste nothing but a little of the last one, and they are the pieces
//! in which the array is saved and loaded, so neither needs a second copy of it.

use super::{Few, Mover, charged, zeroed};
use crate::Result;

pub(crate) const LINE: usize = 64;
pub(crate) type Line = [u8; LINE];

/// Invariant: every segment but the last has the same length, a power of two.
pub(crate) struct Segments(Few<Segment>);

struct Segment {
    allocation: Box<[u8]>,
    /// Where the contents begin.
    start: u8,
    /// Whether `LINE - 1` bytes were added to find an aligned start.
    padded: bool,
}

impl Segment {
    fn exact(allocation: Box<[u8]>) -> Self {
        Self { allocation, start: 0, padded: false }
    }

    /// jemalloc aligns a whole number of lines by itself. Other allocators need the padding.
    fn aligned(bytes: Box<[u8]>, is_zeroed: bool) -> Result<Self> {
        if !bytes.len().is_multiple_of(LINE) || bytes.as_ptr().addr().is_multiple_of(LINE) {
            return Ok(Self::exact(bytes));
        }
        let allocation = zeroed(bytes.len() + LINE - 1)?;
        let start = (allocation.as_ptr().addr().wrapping_neg() % LINE) as u8;
        let mut segment = Self { allocation, start, padded: true };
        if !is_zeroed {
            segment.bytes_mut().copy_from_slice(&bytes);
        }
        Ok(segment)
    }

    #[inline(always)]
    fn range(&self) -> std::ops::Range<usize> {
        let start = usize::from(self.start);
        start..start + self.allocation.len() - usize::from(self.padded) * (LINE - 1)
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        &self.allocation[self.range()]
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        let range = self.range();
        &mut self.allocation[range]
    }
}

/// The length of each segment of an array of `len` bytes. Saved data depends on this rule.
fn segment_len(len: usize) -> usize {
    (1 << (len / 4).max(1).ilog2()).clamp(4 << 10, 1 << 20)
}

impl Segments {
    /// Takes each segment from `next`, which is told its length.
    pub(super) fn collect(
        len: usize,
        is_zeroed: bool,
        mut next: impl FnMut(usize) -> Result<Box<[u8]>>,
    ) -> Result<Self> {
        let step = segment_len(len);
        let mut segment =
            |offset: usize| Segment::aligned(next(step.min(len - offset))?, is_zeroed);
        Ok(Self(if len <= step {
            Few::One(segment(0)?)
        } else {
            (0..len).step_by(step).map(segment).collect::<Result<Vec<_>>>()?.into()
        }))
    }

    /// What an array of `len` bytes is charged.
    #[inline]
    pub fn memory_for(len: usize) -> usize {
        let step = segment_len(len);
        if len <= step {
            return charged(len);
        }
        let rest = len & (step - 1);
        let count = (len >> step.ilog2()) + usize::from(rest > 0);
        len - rest + charged(rest) + charged(count * size_of::<Segment>())
    }

    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(Segment::bytes)
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.0.iter_mut().map(Segment::bytes_mut)
    }

    pub fn relocate(&mut self, mover: &mut Mover) {
        self.0.relocate(mover, |segment, mover| mover.slice(&mut segment.allocation));
    }

    /// The segment that holds `offset`, and the place in it.
    #[inline(always)]
    fn locate(&self, offset: usize) -> (usize, usize) {
        let shift = match &self.0 {
            Few::One(_) => usize::BITS - 1,
            Few::Many(segments) => (segments[0].allocation.len() | 1).ilog2(),
        };
        (offset >> shift, offset & ((1 << shift) - 1))
    }

    #[inline(always)]
    pub fn line(&self, index: usize) -> &Line {
        let (segment, offset) = self.locate(index * LINE);
        let segment = &self.0[segment];
        let start = usize::from(segment.start) + offset;
        segment.allocation[start..start + LINE].try_into().expect("a line's length")
    }

    #[inline(always)]
    pub fn line_mut(&mut self, index: usize) -> &mut Line {
        let (segment, offset) = self.locate(index * LINE);
        let segment = &mut self.0[segment];
        let start = usize::from(segment.start) + offset;
        (&mut segment.allocation[start..start + LINE]).try_into().expect("a line's length")
    }

    /// The bytes from `offset` to the end of its segment.
    #[inline(always)]
    pub fn tail(&self, offset: usize) -> &[u8] {
        let (segment, offset) = self.locate(offset);
        let rest = self.0.get(segment).and_then(|segment| segment.bytes().get(offset..));
        rest.unwrap_or_default()
    }

    #[inline(always)]
    fn tail_mut(&mut self, offset: usize) -> &mut [u8] {
        let (segment, offset) = self.locate(offset);
        let rest =
            self.0.get_mut(segment).and_then(|segment| segment.bytes_mut().get_mut(offset..));
        rest.unwrap_or_default()
    }

    /// The little-endian word at any byte offset. Bytes past the end read as zero.
    #[inline(always)]
    pub fn word(&self, offset: usize) -> u64 {
        match self.tail(offset).first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => self.split_word(offset),
        }
    }

    #[cold]
    fn split_word(&self, offset: usize) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|byte| {
            *self.tail(offset + byte).first().unwrap_or(&0)
        }))
    }

    /// Flips bits of the word at any byte offset.
    #[inline(always)]
    pub fn flip(&mut self, offset: usize, bits: u64) {
        match self.tail_mut(offset).first_chunk_mut() {
            Some(word) => *word = (u64::from_le_bytes(*word) ^ bits).to_le_bytes(),
            None => self.flip_split(offset, bits),
        }
    }

    #[cold]
    fn flip_split(&mut self, offset: usize, bits: u64) {
        for (offset, bits) in (offset..).zip(bits.to_le_bytes()) {
            if let Some(byte) = self.tail_mut(offset).first_mut() {
                *byte ^= bits;
            }
        }
    }
}

/// An array in one piece, as RedisBloom's formats need it.
impl From<Box<[u8]>> for Segments {
    fn from(bytes: Box<[u8]>) -> Self {
        Self(Few::One(Segment::exact(bytes)))
    }
}
