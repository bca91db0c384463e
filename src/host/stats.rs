//! The counters behind `INFO`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Allocations that a memory limit refused.
pub(super) static REFUSALS: AtomicUsize = AtomicUsize::new(0);
pub(super) static REFUSED_ITEMS: AtomicUsize = AtomicUsize::new(0);

/// Atomic, because values may be freed on another thread.
pub struct Stats {
    pub(super) keys: AtomicUsize,
    pub(super) bytes: AtomicUsize,
    pub(super) growths: AtomicUsize,
}

impl Stats {
    pub const fn new() -> Self {
        Self { keys: AtomicUsize::new(0), bytes: AtomicUsize::new(0), growths: AtomicUsize::new(0) }
    }

    pub(super) fn added(&self, bytes: usize) {
        self.keys.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes, Relaxed);
    }

    pub(super) fn removed(&self, bytes: usize) {
        self.keys.fetch_sub(1, Relaxed);
        self.bytes.fetch_sub(bytes, Relaxed);
    }

    #[inline]
    pub(super) fn resized(&self, before: usize, after: usize) {
        if after != before {
            self.bytes.fetch_add(after.wrapping_sub(before), Relaxed);
            self.growths.fetch_add((after > before).into(), Relaxed);
        }
    }
}

pub(super) fn count_refusal() {
    REFUSALS.fetch_add(1, Relaxed);
}

/// Counts items that a filter had no room for.
pub fn count_full(items: usize) {
    REFUSED_ITEMS.fetch_add(items, Relaxed);
}
