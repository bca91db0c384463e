//! What happens in the server to epochs and to mirrors' logs.

use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleEvent};

use super::api::{Context, check};
use super::epoch::STANDINGS;
use super::identity::Identity;
use super::mirror_log::{self, LOGS};
use super::stalls;

/// A change stays in a log, and a log outlives its last reader, for once to twice this many
/// milliseconds.
const SWEEP_INTERVAL: u64 = 5000;

/// Call it before the value's address can be used again.
pub(super) fn end_life(value: Identity) {
    STANDINGS.remove(value);
    LOGS.remove(value);
}

pub(super) fn value_moved(from: Identity, to: Identity) {
    if from != to {
        STANDINGS.transfer(from, to);
        LOGS.transfer(from, to);
    }
}

unsafe extern "C" fn role_changed(_: Context, _: RedisModuleEvent, _: u64, _: *mut c_void) {
    STANDINGS.retain(|_| false);
    LOGS.retain(|_| false);
}

/// The adds that are meant for a filter go to another while it is swapped out.
unsafe extern "C" fn databases_swapped(_: Context, _: RedisModuleEvent, _: u64, _: *mut c_void) {
    STANDINGS.retain(|standing| {
        standing.end_epoch();
        true
    });
}

/// The server calls it about ten times a second.
unsafe extern "C" fn tick(_: Context, _: RedisModuleEvent, _: u64, _: *mut c_void) {
    static NEXT_SWEEP: AtomicU64 = AtomicU64::new(0);
    stalls::may_be_deposed();
    let now = stalls::uptime();
    if now >= NEXT_SWEEP.load(Relaxed) {
        NEXT_SWEEP.store(now + SWEEP_INTERVAL, Relaxed);
        mirror_log::sweep();
    }
}

pub(super) fn subscribe(ctx: Context) -> Result<(), String> {
    stalls::init();
    let subscribe = |id, callback, what: &str| {
        let event = RedisModuleEvent { id, dataver: 1 };
        // SAFETY: `ctx` is the loading context.
        let status =
            unsafe { api!(RedisModule_SubscribeToServerEvent)(ctx, event, Some(callback)) };
        check(status, || format!("to tell of {what}"))
    };
    subscribe(raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED, role_changed, "a change of role")?;
    subscribe(raw::REDISMODULE_EVENT_SWAPDB, databases_swapped, "a swap of databases")?;
    subscribe(raw::REDISMODULE_EVENT_CRON_LOOP, tick, "the passing of time")
}
