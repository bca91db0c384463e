//! The module's `INFO` section, and the counters behind it.

use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ironbloom_core::embedding::VectorPath;
use redis_module::raw::RedisModuleInfoCtx;

use super::{Context, OK, OWN_VERSION, c_string, check};
use crate::FAMILIES;

static REFUSALS: AtomicUsize = AtomicUsize::new(0);
static FULL_REFUSALS: AtomicUsize = AtomicUsize::new(0);

/// Atomic, because values may be freed on another thread.
pub struct Stats {
    keys: AtomicUsize,
    bytes: AtomicUsize,
    growths: AtomicUsize,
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
    FULL_REFUSALS.fetch_add(items, Relaxed);
}

pub(super) fn total_bytes() -> usize {
    FAMILIES.iter().map(|family| family.stats.bytes.load(Relaxed)).sum()
}

pub(super) fn register(ctx: Context) -> Result<(), String> {
    // SAFETY: `ctx` is the loading context.
    check(unsafe { api!(RedisModule_RegisterInfoFunc)(ctx, Some(report)) }, || {
        "the INFO section".into()
    })
}

/// The server puts `bf_` before each name.
unsafe extern "C" fn report(ctx: *mut RedisModuleInfoCtx, _for_crash_report: c_int) {
    // SAFETY: `ctx` is valid during this call.
    if unsafe { api!(RedisModule_InfoAddSection)(ctx, c"".as_ptr()) } != OK {
        return;
    }
    let field = |name: &str, value: &dyn ToString| {
        let (name, value) = (c_string(name), c_string(value.to_string()));
        // SAFETY: as above, and the server copies both strings.
        unsafe { api!(RedisModule_InfoAddFieldCString)(ctx, name.as_ptr(), value.as_ptr()) };
    };
    field("ironbloom_version", &OWN_VERSION);
    field("vector_path", &VectorPath::active().name());
    field("refusals", &REFUSALS.load(Relaxed));
    field("refused_items", &FULL_REFUSALS.load(Relaxed));
    for family in FAMILIES {
        let Stats { keys, bytes, growths } = &family.stats;
        for (name, counter) in [("keys", keys), ("bytes", bytes), ("growths", growths)] {
            field(&format!("{}_{name}", family.name), &counter.load(Relaxed));
        }
    }
}
