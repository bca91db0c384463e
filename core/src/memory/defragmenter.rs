//! Moving a value's small allocations, so that the allocator can give whole pages back.

#![allow(unsafe_code)]

use std::ptr::{NonNull, slice_from_raw_parts_mut};

/// jemalloc gives larger allocations pages of their own, so they fragment nothing.
const LARGEST_MOVED: usize = 16 << 10;

type Relocation<'a> = &'a mut dyn FnMut(NonNull<u8>) -> Option<NonNull<u8>>;

/// Offers a value's allocations to the server's defragmenter.
pub struct Defragmenter<'a>(Relocation<'a>);

impl<'a> Defragmenter<'a> {
    /// # Safety
    ///
    /// `relocate` is given the start of an allocation of the global allocator. If it returns an
    /// address, it has freed that allocation, and the address starts another of the same size,
    /// alignment and contents.
    pub unsafe fn new(relocate: Relocation<'a>) -> Self {
        Self(relocate)
    }

    fn offer<T>(&mut self, start: *mut T, bytes: usize) -> *mut T {
        let block = NonNull::new(start.cast()).filter(|_| (1..=LARGEST_MOVED).contains(&bytes));
        let moved = block.and_then(&mut self.0).map_or(start, |moved| moved.as_ptr().cast());
        debug_assert!(moved.is_aligned());
        moved
    }

    pub(crate) fn slice<T>(&mut self, slice: &mut Box<[T]>) {
        let (len, bytes) = (slice.len(), size_of_val(&**slice));
        let start = self.offer(Box::into_raw(std::mem::take(slice)).cast::<T>(), bytes);
        // SAFETY: by the contract of `new`, `start` is the box's allocation or its equal.
        *slice = unsafe { Box::from_raw(slice_from_raw_parts_mut(start, len)) };
    }

    pub(crate) fn vec<T>(&mut self, vec: &mut Vec<T>) {
        let mut old = std::mem::ManuallyDrop::new(std::mem::take(vec));
        let (len, capacity) = (old.len(), old.capacity());
        let start = self.offer(old.as_mut_ptr(), capacity * size_of::<T>());
        // SAFETY: by the contract of `new`, `start` is the vector's allocation or its equal.
        *vec = unsafe { Vec::from_raw_parts(start, len, capacity) };
    }

    /// Offers a box, and gives it back at its new address or its old one.
    pub fn boxed<T>(&mut self, value: Box<T>) -> Box<T> {
        let start = self.offer(Box::into_raw(value), size_of::<T>());
        // SAFETY: by the contract of `new`, `start` is the box's allocation or its equal.
        unsafe { Box::from_raw(start) }
    }
}
