//! A cluster's hash slots, and which of them an atomic migration is bringing here.
//!
//! Such a migration sends `RESTORE` and `COPY`, whose callbacks are not told who is asking. No
//! client can reach a slot that is still arriving, so the key's slot tells instead.

use std::ffi::{c_char, c_int, c_void};
use std::sync::Mutex;

use redis_module::raw::RedisModuleEvent;

use super::api::Context;
use super::arg::Arg;
use super::valkey;

const VALKEY_MIGRATION: RedisModuleEvent = RedisModuleEvent { id: 19, dataver: 1 };
const IMPORT_STARTED: u64 = 0;
const IMPORT_ABORTED: u64 = 2;
const IMPORT_COMPLETED: u64 = 4;

type JobName = [c_char; 40];

/// Both ends count.
#[derive(Clone, Copy)]
#[repr(C)]
struct SlotRange {
    first: c_int,
    last: c_int,
}

/// What Valkey passes with the event.
#[repr(C)]
struct Migration {
    version: u64,
    job: JobName,
    terminator: c_char,
    ranges: *const SlotRange,
    range_count: u32,
}

static VALKEY_IMPORTS: Mutex<Vec<(JobName, SlotRange)>> = Mutex::new(Vec::new());

pub(super) fn watch_imports(ctx: Context) {
    // On Redis the event's number means something else.
    if valkey::is_valkey() {
        // SAFETY: `ctx` is the loading context. A Valkey without such migrations declines.
        unsafe { api!(RedisModule_SubscribeToServerEvent)(ctx, VALKEY_MIGRATION, Some(note)) };
    }
}

unsafe extern "C" fn note(_ctx: Context, _event: RedisModuleEvent, step: u64, data: *mut c_void) {
    debug_assert!(!data.is_null());
    // SAFETY: that is this event's data.
    let migration = unsafe { &*data.cast::<Migration>() };
    let mut imports = VALKEY_IMPORTS.lock().unwrap();
    match step {
        IMPORT_STARTED => imports.extend((0..migration.range_count as usize).map(|index| {
            // SAFETY: there are that many ranges.
            (migration.job, unsafe { *migration.ranges.add(index) })
        })),
        IMPORT_ABORTED | IMPORT_COMPLETED => imports.retain(|(job, _)| *job != migration.job),
        _ => {}
    }
}

/// A slot that `MIGRATE` is filling does not count: its source keeps a key that is refused.
pub(super) fn is_arriving(key: &Arg) -> bool {
    let Some(slot) = of(key) else { return false };
    if let Some(is_accessible) = optional_api!(RedisModule_ClusterCanAccessKeysInSlot) {
        // SAFETY: it takes any slot, also outside a cluster.
        return unsafe { is_accessible(slot) } == 0;
    }
    let imports = VALKEY_IMPORTS.lock().unwrap();
    imports.iter().any(|(_, range)| (range.first..=range.last).contains(&slot))
}

/// Nothing before Redis 7.4 and Valkey 8.
pub(super) fn of(key: &Arg) -> Option<c_int> {
    let slot = optional_api!(RedisModule_ClusterKeySlot)?;
    // SAFETY: the string is alive.
    Some(unsafe { slot(key.0) } as c_int)
}
