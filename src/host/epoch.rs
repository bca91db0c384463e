//! Epochs: is this still the value that I was talking to, with nothing lost?
//!
//! An epoch names one unbroken life of one value on one server. Writes and `RENAME` keep it. Any
//! load makes a new value, and so a new epoch, and so does a change of role. It is neither saved
//! nor replicated. Epochs are kept by the value's address, so that a key pays nothing until
//! somebody asks for its epoch.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use redis_module::raw::{self, RedisModuleEvent};

use super::api::{Context, check};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Epoch(u128);

/// Locked, because values may be freed on another thread.
static EPOCHS: Mutex<BTreeMap<usize, Epoch>> = Mutex::new(BTreeMap::new());
/// Spares that lock until the first epoch is asked for.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

fn epochs() -> MutexGuard<'static, BTreeMap<usize, Epoch>> {
    EPOCHS.lock().expect("a panic ends the server")
}

/// Random bits, which differ between servers and between runs.
pub fn random() -> u128 {
    let mut bytes = [0; 16];
    // SAFETY: the server fills that many bytes.
    unsafe { api!(RedisModule_GetRandomBytes)(bytes.as_mut_ptr(), bytes.len()) };
    u128::from_le_bytes(bytes)
}

/// The epoch of a value that a key holds.
pub(super) fn of<T>(value: *const T) -> Epoch {
    IS_IN_USE.store(true, Relaxed);
    *epochs().entry(value.addr()).or_insert_with(|| Epoch(random()))
}

/// Call it before the value's address can be used again.
pub(super) fn end<T>(value: *const T) -> Option<Epoch> {
    IS_IN_USE.load(Relaxed).then(|| epochs().remove(&value.addr()))?
}

pub(super) fn follow<T>(from: *const T, to: *const T) {
    if from != to
        && let Some(epoch) = end(from)
    {
        epochs().insert(to.addr(), epoch);
    }
}

pub(super) fn watch_role(ctx: Context) -> Result<(), String> {
    unsafe extern "C" fn end_all(_: Context, _: RedisModuleEvent, _: u64, _: *mut c_void) {
        epochs().clear();
    }

    let event =
        RedisModuleEvent { id: raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED, dataver: 1 };
    // SAFETY: `ctx` is the loading context.
    let status = unsafe { api!(RedisModule_SubscribeToServerEvent)(ctx, event, Some(end_all)) };
    check(status, || "to tell of a change of role".into())
}
