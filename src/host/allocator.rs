//! All of the module's memory comes from the server, so that `used_memory` counts it.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

/// The server aligns a block to its size, up to this. Storage aligns cache lines by itself.
const LARGEST_ALIGNMENT: usize = 16;
/// Below this, a refusal means that the server is about to run out of memory in any case.
const WORTH_PROBING: usize = 1 << 20;

struct ServerAllocator;

// Unit tests run without a server.
#[cfg_attr(not(test), global_allocator)]
#[cfg_attr(test, expect(dead_code))]
static ALLOCATOR: ServerAllocator = ServerAllocator;

// SAFETY: the server's allocator is thread-safe, and is set before the module first allocates.
// It aligns a block whose size is a multiple of the alignment, for the alignments accepted here.
unsafe impl GlobalAlloc for ServerAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let allocate = optional_api!(RedisModule_TryAlloc).or(optional_api!(RedisModule_Alloc));
        match allocate {
            // SAFETY: any size may be asked for.
            Some(allocate) if layout.align() <= LARGEST_ALIGNMENT => unsafe {
                allocate(layout.pad_to_align().size()).cast()
            },
            _ => null_mut(),
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let (size, fallible) = (layout.pad_to_align().size(), optional_api!(RedisModule_TryCalloc));
        // SAFETY: any size may be asked for, and the probe is freed as it was allocated.
        unsafe {
            // Before 7.4 a calloc that fails aborts the server, so find out with a plain block.
            if layout.align() > LARGEST_ALIGNMENT || (fallible.is_none() && size >= WORTH_PROBING) {
                let probe = self.alloc(layout);
                if probe.is_null() {
                    return probe;
                }
                self.dealloc(probe, layout);
            }
            fallible.unwrap_or(api!(RedisModule_Calloc))(1, size).cast()
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        debug_assert!(block.addr().is_multiple_of(layout.align()));
        // SAFETY: the block came from the server's allocator.
        unsafe { api!(RedisModule_Free)(block.cast()) }
    }
}
