//! Random access to [`Segments`], with one bounds check and one table lookup.
//!
//! A view that `WRITES` changes the bytes through shared handles, as a `Cell` does. That lets a
//! batch find all of its places first, and prefetch them, before it writes to any.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::Pod;

use super::segments::WHOLE_SHIFT;
use super::{LINE, Segments};
use crate::kernel::prefetch::prefetch;

/// Invariant: byte `i < len` is byte `i % 2^shift` of the segment `table[i >> shift]`.
#[derive(Clone, Copy)]
pub(crate) struct View<'a, const WRITES: bool> {
    table: *const Segments,
    shift: u32,
    len: usize,
    borrowed: PhantomData<&'a Segments>,
}

/// The place of one `T`. It is valid for as long as its view is.
pub(crate) struct At<'a, T, const WRITES: bool>(*mut T, PhantomData<&'a T>);

impl<T, const WRITES: bool> Clone for At<'_, T, WRITES> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const WRITES: bool> Copy for At<'_, T, WRITES> {}

impl<T: Pod, const WRITES: bool> At<'_, T, WRITES> {
    #[inline(always)]
    pub fn prefetch(self) {
        prefetch(self.0);
    }

    #[inline(always)]
    pub fn get(self) -> T {
        // SAFETY: the view checked the place, and any bytes are a `T`.
        unsafe { self.0.read_unaligned() }
    }
}

impl<T: Pod> At<'_, T, true> {
    #[inline(always)]
    pub fn set(self, value: T) {
        // SAFETY: the view checked the place, and no reference to the bytes exists.
        unsafe { self.0.write_unaligned(value) }
    }
}

impl Segments {
    #[inline(always)]
    pub fn view(&self) -> View<'_, false> {
        // SAFETY: the view only reads.
        unsafe { View::new(self) }
    }

    #[inline(always)]
    pub fn view_mut(&mut self) -> View<'_, true> {
        // SAFETY: `self` is borrowed mutably for as long as the view lives.
        unsafe { View::new(self) }
    }
}

impl<'a, const WRITES: bool> View<'a, WRITES> {
    /// # Safety
    ///
    /// If the view writes, nothing else uses the bytes while it lives.
    #[inline(always)]
    unsafe fn new(array: &'a Segments) -> Self {
        let (table, shift) = array.table_and_shift();
        debug_assert!(1 << shift >= LINE, "no cell may straddle two segments");
        Self { table, shift, len: array.len(), borrowed: PhantomData }
    }

    /// # Safety
    ///
    /// A whole `T` lies at `offset`, within one segment.
    #[inline(always)]
    unsafe fn at<T>(self, offset: usize) -> At<'a, T, WRITES> {
        debug_assert!(offset + size_of::<T>() <= self.len);
        // SAFETY: the offset is in bounds, so by the invariant the table has this segment.
        let segment = unsafe { &*self.table.add(offset >> self.shift) };
        debug_assert!(self.within(offset) + size_of::<T>() <= segment.len());
        // SAFETY: the caller's contract.
        At(unsafe { segment.start().add(self.within(offset)) }.cast(), PhantomData)
    }

    /// The same view of an array that is in one piece. Accesses through it need no table.
    #[inline(always)]
    pub fn in_one_piece(self) -> Self {
        assert!(self.shift == WHOLE_SHIFT);
        Self { shift: WHOLE_SHIFT, ..self }
    }

    #[inline(always)]
    fn within(self, offset: usize) -> usize {
        offset & ((1 << self.shift) - 1)
    }

    /// The `index`th `T` of the array.
    #[inline(always)]
    pub fn cell<T: Pod>(self, index: usize) -> At<'a, T, WRITES> {
        const { assert!(LINE.is_multiple_of(size_of::<T>())) };
        assert!(index < self.len / size_of::<T>());
        // SAFETY: it is in bounds, and its size divides a segment's.
        unsafe { self.at(index * size_of::<T>()) }
    }

    /// The eight bytes from any offset, if they lie together.
    #[inline(always)]
    fn word_at(self, offset: usize) -> Option<At<'a, u64, WRITES>> {
        let is_whole =
            offset < self.len.saturating_sub(7) && self.within(offset) < (1 << self.shift) - 7;
        // SAFETY: the last byte is in bounds, and in the same segment.
        is_whole.then(|| unsafe { self.at(offset) })
    }

    /// Starts loading the eight bytes from any offset, or those of them that lie together.
    #[inline(always)]
    pub fn prefetch_word(self, offset: usize) {
        let first = self.cell::<u8>(offset);
        first.prefetch();
        // The last may be in the next line.
        prefetch(first.0.wrapping_add(7));
    }

    /// The little-endian word at any offset. Bytes past the end read as zero.
    #[inline(always)]
    pub fn word(self, offset: usize) -> u64 {
        match self.word_at(offset) {
            Some(word) => u64::from_le(word.get()),
            // SAFETY: these are a view's own fields.
            None => unsafe { Self::split_word(self.table, self.shift, self.len, offset) },
        }
    }

    /// Takes the fields one by one, so that the callers' views can stay in registers.
    ///
    /// # Safety
    ///
    /// They are those of a view that is alive.
    #[cold]
    unsafe fn split_word(table: *const Segments, shift: u32, len: usize, offset: usize) -> u64 {
        let view = Self { table, shift, len, borrowed: PhantomData };
        let bytes = (offset..len.min(offset + 8)).map(|offset| view.cell::<u8>(offset).get());
        bytes.rev().fold(0, |word, byte| word << 8 | u64::from(byte))
    }
}

impl View<'_, true> {
    /// Flips bits of the word at any offset.
    #[inline(always)]
    pub fn flip(self, offset: usize, bits: u64) {
        if let Some(word) = self.word_at(offset) {
            return word.set(word.get() ^ bits.to_le());
        }
        for (offset, bits) in (offset..self.len).zip(bits.to_le_bytes()) {
            let byte = self.cell::<u8>(offset);
            byte.set(byte.get() ^ bits);
        }
    }
}
