//! The module's `INFO` section.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use ironbloom_core::embedding::VectorPath;
use redis_module::raw::RedisModuleInfoCtx;

use super::api::{Context, OK, c_string, check};
use super::family::Family;
use super::mirror_log::{LOG_BYTES, LOG_COUNT};
use super::stats::{REFUSALS, REFUSED_ITEMS, Stats};

pub(super) const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

static FAMILIES: OnceLock<Vec<&Family>> = OnceLock::new();

fn families() -> impl Iterator<Item = &'static Family> {
    FAMILIES.get().into_iter().flatten().copied()
}

pub(super) fn total_bytes() -> usize {
    families().map(|family| family.stats.bytes.load(Relaxed)).sum()
}

pub(super) fn register(ctx: Context, families: Vec<&'static Family>) -> Result<(), String> {
    FAMILIES.get_or_init(|| families);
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
    field("refused_items", &REFUSED_ITEMS.load(Relaxed));
    field("mirror_logs", &LOG_COUNT.load(Relaxed));
    field("mirror_log_bytes", &LOG_BYTES.load(Relaxed));
    for family in families() {
        let Stats { keys, bytes, growths } = &family.stats;
        for (name, counter) in [("keys", keys), ("bytes", bytes), ("growths", growths)] {
            field(&format!("{}_{name}", family.name), &counter.load(Relaxed));
        }
    }
}
