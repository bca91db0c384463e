//! Fallible allocations, and what the allocator counts for them.

use crate::{Error, Result};

/// What an allocation adds to the server's `used_memory`: jemalloc has four size classes to each
/// doubling.
#[inline]
pub const fn allocated_size(bytes: usize) -> usize {
    if bytes <= 64 {
        return bytes.next_multiple_of(8);
    }
    let step = 1 << ((bytes - 1).ilog2() - 2);
    (bytes + step - 1) & !(step - 1)
}

/// Fresh pages stay untouched, so a large reservation takes no time.
pub(crate) fn zeroed(len: usize) -> Result<Box<[u8]>> {
    bytemuck::try_zeroed_slice_box(len).map_err(|()| Error::OutOfMemory)
}

pub(crate) fn copied(bytes: &[u8]) -> Result<Box<[u8]>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(bytes.len()).map_err(|_| Error::OutOfMemory)?;
    copy.extend_from_slice(bytes);
    Ok(copy.into_boxed_slice())
}
