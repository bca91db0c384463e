//! A defragmenter that moves every allocation it is offered. Under `make memcheck`, any pointer
//! that a value keeps to an old place is an error.

#![allow(unsafe_code)]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::ptr::NonNull;

use common::samples::{Exercise, Visitor, visit_all};
use common::*;
use ironbloom_core::embedding::Defragmenter;

const CACHE_LINE: usize = 64;

/// Aligns as jemalloc does. Otherwise arrays would be padded, and those are never offered.
struct Aligned;

#[global_allocator]
static ALLOCATOR: Aligned = Aligned;

// SAFETY: both calls go to the system's allocator, with the same layout.
unsafe impl GlobalAlloc for Aligned {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout.align_to(CACHE_LINE).unwrap()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(block, layout.align_to(CACHE_LINE).unwrap()) }
    }
}

// The system's allocator is the C library's, which knows the size of a block as a server's does.
unsafe extern "C" {
    fn malloc_usable_size(block: *mut c_void) -> usize;
    fn posix_memalign(block: *mut *mut c_void, alignment: usize, size: usize) -> i32;
    fn free(block: *mut c_void);
}

/// # Safety
///
/// `old` starts an allocation of the global allocator, which nothing uses afterwards.
unsafe fn moved(old: NonNull<u8>) -> NonNull<u8> {
    let mut new = std::ptr::null_mut();
    // SAFETY: the caller's contract, and both blocks have `size` bytes.
    unsafe {
        let size = malloc_usable_size(old.as_ptr().cast());
        assert_eq!(posix_memalign(&mut new, CACHE_LINE, size), 0);
        new.cast::<u8>().copy_from_nonoverlapping(old.as_ptr(), size);
        // So that a stale pointer shows without a checker too.
        old.write_bytes(0xdb, size);
        free(std::hint::black_box(old).as_ptr().cast());
    }
    NonNull::new(new.cast()).unwrap()
}

/// Also counts the allocations that moved.
fn defragmented<T: Value>(value: Box<T>) -> (Box<T>, usize) {
    let mut moves = 0;
    let mut relocate = |block| {
        moves += 1;
        // SAFETY: a defragmenter offers only whole allocations, and takes the new address.
        Some(unsafe { moved(block) })
    };
    // SAFETY: `moved` frees the block, and gives one with its contents that is at least as aligned.
    let mut defragmenter = unsafe { Defragmenter::new(&mut relocate) };
    let mut value = defragmenter.boxed(value);
    value.relocate(&mut defragmenter);
    (value, moves)
}

struct Compare;

impl Visitor for Compare {
    fn visit<T: Exercise>(&mut self, name: &str, value: T) {
        let mut unmoved = reloaded(&value);
        let mut value = Box::new(value);
        for _ in 0..3 {
            let moves;
            (value, moves) = defragmented(value);
            assert!(moves > 1, "{name}: only its box moved");
            assert_eq!(value.digest(), unmoved.digest(), "{name}");
            value.exercise();
            unmoved.exercise();
        }
        assert_eq!(value.digest(), unmoved.digest(), "{name}");
    }
}

#[test]
fn a_value_that_was_moved_goes_on_like_one_that_was_not() {
    visit_all(&mut Compare);
}
