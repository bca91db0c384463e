//! An array of bytes, whole or in cache-aligned segments.
//!
//! The allocator rounds one large buffer up by as much as a quarter, and `maxmemory` counts that.
//! Segments of a power of two waste nothing but a little of the last one, and they are the pieces
//! in which the array is saved and loaded, so neither needs a second copy of it.
//!
//! The array takes two words, and a lone segment no table, because most keys are small.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ops::Range;
use std::ptr::{NonNull, slice_from_raw_parts_mut};

use super::{Defragmenter, allocated_size, zeroed};
use crate::Result;

pub(crate) const LINE: usize = 64;
pub(crate) type Line = [u8; LINE];

/// Invariant: it owns what `start` points to, which is one of:
///
/// - `len` bytes that are a whole `Box<[u8]>`;
/// - if `PADDED`, `len` bytes that begin `skipped` bytes into a box of `len + LINE - 1`;
/// - if `SPLIT`, a `Box<[Self]>` of the other two kinds, as long as `segment_len` says.
pub(crate) struct Segments {
    start: NonNull<u8>,
    /// `len`, `skipped` and the flags.
    packed: u64,
}

const SKIPPED_SHIFT: u32 = 48;
/// No array in one piece has as many as 2 to this power bytes.
pub(super) const WHOLE_SHIFT: u32 = SKIPPED_SHIFT;
const PADDED: u64 = 1 << 62;
const SPLIT: u64 = 1 << 63;

// SAFETY: it owns its memory, as a box does.
unsafe impl Send for Segments {}
// SAFETY: its bytes are only written through `&mut self`.
unsafe impl Sync for Segments {}

/// The length of each segment of an array of `len` bytes. Saved data depends on this rule.
#[inline(always)]
fn segment_len(len: usize) -> usize {
    1 << ((len | 16 << 10).ilog2() - 2).min(20)
}

/// An array in one piece, as RedisBloom's formats need it.
impl From<Box<[u8]>> for Segments {
    fn from(bytes: Box<[u8]>) -> Self {
        assert!(bytes.len() < 1 << SKIPPED_SHIFT);
        Self { packed: bytes.len() as u64, start: NonNull::from(Box::leak(bytes)).cast() }
    }
}

impl Segments {
    /// jemalloc aligns a whole number of lines by itself. Other allocators need the padding.
    fn aligned(bytes: Box<[u8]>, is_zeroed: bool) -> Result<Self> {
        if !bytes.len().is_multiple_of(LINE) || bytes.as_ptr().addr().is_multiple_of(LINE) {
            return Ok(bytes.into());
        }
        let mut padded = Self::from(zeroed(bytes.len() + LINE - 1)?);
        let skipped = padded.start.addr().get().wrapping_neg() % LINE;
        // SAFETY: fewer than `LINE` bytes are skipped, and that many were added.
        padded.start = unsafe { padded.start.add(skipped) };
        padded.packed = PADDED | (skipped as u64) << SKIPPED_SHIFT | bytes.len() as u64;
        debug_assert!(
            padded.start.addr().get().is_multiple_of(LINE) && padded.len() == bytes.len()
        );
        if !is_zeroed {
            padded.parts_mut().for_each(|whole| whole.copy_from_slice(&bytes));
        }
        Ok(padded)
    }

    /// Takes each segment from `next`, which is told its length.
    pub(super) fn collect(
        len: usize,
        is_zeroed: bool,
        mut next: impl FnMut(usize) -> Result<Box<[u8]>>,
    ) -> Result<Self> {
        assert!(len < 1 << SKIPPED_SHIFT);
        let step = segment_len(len);
        let mut segment = |offset: usize| {
            let expected = step.min(len - offset);
            let bytes = next(expected)?;
            assert_eq!(bytes.len(), expected);
            Self::aligned(bytes, is_zeroed)
        };
        if len <= step {
            return segment(0);
        }
        let table: Box<[Self]> = (0..len).step_by(step).map(segment).collect::<Result<_>>()?;
        debug_assert!(table.len() == len.div_ceil(step) && !table.iter().any(Self::is_split));
        Ok(Self { start: NonNull::from(Box::leak(table)).cast(), packed: SPLIT | len as u64 })
    }

    /// What an array of `len` bytes in segments adds to the memory in use.
    #[inline]
    pub fn memory_for(len: usize) -> usize {
        let step = segment_len(len);
        if len <= step {
            return allocated_size(len);
        }
        let (rest, count) = (len & (step - 1), (len + step - 1) >> step.ilog2());
        len - rest + allocated_size(rest) + allocated_size(count * size_of::<Self>())
    }

    #[inline]
    pub fn memory(&self) -> usize {
        if self.is_split() { Self::memory_for(self.len()) } else { allocated_size(self.len()) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        (self.packed % (1 << SKIPPED_SHIFT)) as usize
    }

    #[inline(always)]
    pub(super) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    fn is_split(&self) -> bool {
        self.packed & SPLIT != 0
    }

    fn table(&self) -> *mut [Self] {
        debug_assert!(self.is_split() && self.packed & PADDED == 0);
        debug_assert!(self.start().cast::<Self>().is_aligned());
        slice_from_raw_parts_mut(self.start().cast(), self.len().div_ceil(segment_len(self.len())))
    }

    fn segments(&self) -> &[Self] {
        // SAFETY: the invariant.
        if self.is_split() { unsafe { &*self.table() } } else { std::slice::from_ref(self) }
    }

    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: the invariant, and nothing writes while `self` is shared.
        self.segments()
            .iter()
            .map(|part| unsafe { &*slice_from_raw_parts_mut(part.start(), part.len()) })
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        // SAFETY: the invariant. Segments do not overlap, and `self` is borrowed mutably.
        self.segments()
            .iter()
            .map(|part| unsafe { &mut *slice_from_raw_parts_mut(part.start(), part.len()) })
    }

    /// The bytes of an array that is in one piece.
    #[inline(always)]
    pub fn whole_mut(&mut self) -> &mut [u8] {
        assert!(!self.is_split());
        // SAFETY: the invariant, and `self` is borrowed mutably.
        unsafe { &mut *slice_from_raw_parts_mut(self.start(), self.len()) }
    }

    /// Copies only what spans segments.
    pub fn read(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        let (mut bytes, mut skipped) = (Cow::<[u8]>::default(), range.start);
        for part in self.parts() {
            let rest = &part[skipped.min(part.len())..];
            let wanted = &rest[..rest.len().min(range.len() - bytes.len())];
            match (bytes.is_empty(), wanted.is_empty()) {
                (true, _) => bytes = wanted.into(),
                (false, false) => bytes.to_mut().extend_from_slice(wanted),
                (false, true) => break,
            }
            skipped = skipped.saturating_sub(part.len());
        }
        bytes
    }

    pub fn write(&mut self, mut offset: usize, mut bytes: &[u8]) {
        for part in self.parts_mut() {
            let skipped = offset.min(part.len());
            let (now, later) = bytes.split_at(bytes.len().min(part.len() - skipped));
            part[skipped..][..now.len()].copy_from_slice(now);
            (offset, bytes) = (offset - skipped, later);
        }
    }

    /// A table of segments, in which byte `i` is byte `i % 2^shift` of segment `i >> shift`.
    #[inline(always)]
    pub(super) fn table_and_shift(&self) -> (*const Self, u32) {
        match self.is_split() {
            true => (self.start().cast_const().cast(), segment_len(self.len()).ilog2()),
            false => (self, WHOLE_SHIFT),
        }
    }

    /// Only jemalloc defragments, and it needs no padding.
    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        if self.is_split() {
            // SAFETY: the invariant. The box is leaked again below.
            let mut table = unsafe { Box::from_raw(self.table()) };
            defragmenter.slice(&mut table);
            table.iter_mut().for_each(|segment| segment.relocate(defragmenter));
            self.start = NonNull::from(Box::leak(table)).cast();
        } else if self.packed & PADDED == 0 {
            // SAFETY: as above.
            let mut bytes =
                unsafe { Box::from_raw(slice_from_raw_parts_mut(self.start(), self.len())) };
            defragmenter.slice(&mut bytes);
            self.start = NonNull::from(Box::leak(bytes)).cast();
        }
    }
}

impl Drop for Segments {
    fn drop(&mut self) {
        let skipped = (self.packed >> SKIPPED_SHIFT) as usize % LINE;
        let padding = if self.packed & PADDED == 0 { 0 } else { LINE - 1 };
        debug_assert!(skipped <= padding);
        // SAFETY: the invariant.
        unsafe {
            if self.is_split() {
                drop(Box::from_raw(self.table()));
            } else {
                drop(Box::from_raw(slice_from_raw_parts_mut(
                    self.start().sub(skipped),
                    self.len() + padding,
                )));
            }
        }
    }
}
