//! The server's data types, with every callback derived from [`Value`].

use std::ffi::{c_int, c_void};
use std::ptr::{NonNull, null_mut};

use ironbloom_core::Error;
use ironbloom_core::embedding::Defragmenter;
use redis_module::raw::{
    RedisModuleDefragCtx, RedisModuleDigest, RedisModuleIO, RedisModuleString,
    RedisModuleTypeMethods,
};

use super::aof::Aof;
use super::api::{Context, c_string};
use super::arg::Arg;
use super::identity::Identity;
use super::server::Server;
use super::snapshot::Snapshot;
use super::stored::{Stored, adopt, release};
use super::{events, log, sample};

/// `UNLINK` frees on another thread from an effort of 64, which this makes 1 MiB.
const BYTES_PER_EFFORT: usize = 16 << 10;
/// The version of the callbacks that Redis 6.2 knows.
const METHODS_VERSION: u64 = 3;

/// Registers types while the module loads.
#[derive(Clone, Copy)]
pub struct Types(pub(super) Context);

impl Types {
    pub fn register<T: Stored>(self) -> Result<(), String> {
        for (index, format) in T::FORMATS.iter().enumerate() {
            let (loader, saver) = codec::<T>(index);
            let mut methods = RedisModuleTypeMethods {
                version: METHODS_VERSION,
                rdb_load: Some(loader),
                rdb_save: Some(saver),
                aof_rewrite: Some(rewrite::<T>),
                mem_usage: Some(memory::<T>),
                digest: Some(digest::<T>),
                free: Some(free::<T>),
                free_effort: Some(free_effort::<T>),
                copy: Some(copy::<T>),
                defrag: Some(defrag::<T>),
                // SAFETY: the other fields are integers and optional functions.
                ..unsafe { std::mem::zeroed() }
            };
            let (name, version) = (c_string(format.name), format.version.into());
            // SAFETY: the context is the loading one, and the server copies the name and methods.
            let kind = unsafe {
                api!(RedisModule_CreateDataType)(self.0, name.as_ptr(), version, &mut methods)
            };
            if kind.is_null() {
                return Err(format!(
                    "another module has the type {}; remove its loadmodule line",
                    format.name
                ));
            }
            T::server_types()[index].set(kind);
            sample::measure_with(kind, memory::<T>);
        }
        Ok(())
    }
}

type Loader = unsafe extern "C" fn(*mut RedisModuleIO, c_int) -> *mut c_void;
type Saver = unsafe extern "C" fn(*mut RedisModuleIO, *mut c_void);

/// The server tells neither a loader nor a saver its type, so each format needs functions of its
/// own. A value with more formats than this list does not compile.
fn codec<T: Stored>(format: usize) -> (Loader, Saver) {
    let codecs = const {
        let codecs: &[(Loader, Saver)] = &[
            (load::<T, 0>, save::<T, 0>),
            (load::<T, 1>, save::<T, 1>),
            (load::<T, 2>, save::<T, 2>),
        ];
        assert!(T::FORMATS.len() <= codecs.len(), "add a pair to this list");
        codecs
    };
    codecs[format]
}

/// The server's own message for a failure names no cause, so the log does.
fn adopt_or_log<T: Stored>(action: &str, value: ironbloom_core::Result<T>) -> *mut c_void {
    let log = |error| {
        log::warning(&format!("Ironbloom cannot {action} a {} key: {error}", T::family().name))
    };
    value.map_err(log).map_or(null_mut(), |value| adopt(value).as_ptr().cast())
}

unsafe extern "C" fn load<T: Stored, const FORMAT: usize>(
    io: *mut RedisModuleIO,
    version: c_int,
) -> *mut c_void {
    // SAFETY: `io` is valid during this call.
    let key = Arg(unsafe { api!(RedisModule_GetKeyNameFromIO)(io) }.cast_mut());
    // A type is matched by its name alone.
    let name = T::FORMATS[FORMAT].name;
    let value = match T::format_with_fields_of(FORMAT, version as u16) {
        Some(format) => T::load(format, &mut Snapshot(io), &Server::filling(&key)),
        None => Err(Error::Unsupported(format!("version {version} of {name}").into())),
    };
    adopt_or_log("load", value)
}

unsafe extern "C" fn save<T: Stored, const FORMAT: usize>(
    io: *mut RedisModuleIO,
    value: *mut c_void,
) {
    // SAFETY: the server gives a type's callbacks that type's values.
    unsafe { &*value.cast::<T>() }.save_as(FORMAT, &mut Snapshot(io));
}

unsafe extern "C" fn rewrite<T: Stored>(
    io: *mut RedisModuleIO,
    key: *mut RedisModuleString,
    value: *mut c_void,
) {
    // SAFETY: as in `save`.
    unsafe { &*value.cast::<T>() }.rewrite(&mut Aof { io, key });
}

unsafe extern "C" fn memory<T: Stored>(value: *const c_void) -> usize {
    // SAFETY: as in `save`. It is null in the middle of `Entry::convert`.
    unsafe { value.cast::<T>().as_ref() }.map_or(0, |value| value.memory() + value.cached_memory())
}

unsafe extern "C" fn digest<T: Stored>(digest: *mut RedisModuleDigest, value: *mut c_void) {
    // SAFETY: as in `save`, and `digest` is valid during this call.
    unsafe {
        let bytes = (*value.cast::<T>()).digest().to_le_bytes();
        api!(RedisModule_DigestAddStringBuffer)(digest, bytes.as_ptr().cast(), bytes.len());
        api!(RedisModule_DigestEndSequence)(digest);
    }
}

unsafe extern "C" fn free<T: Stored>(value: *mut c_void) {
    if let Some(value) = NonNull::new(value.cast::<T>()) {
        // SAFETY: as in `save`, and the server is done with the value.
        drop(unsafe { release(value) });
    }
}

unsafe extern "C" fn free_effort<T: Stored>(
    _key: *mut RedisModuleString,
    value: *const c_void,
) -> usize {
    // SAFETY: as in `save`.
    1 + unsafe { memory::<T>(value) } / BYTES_PER_EFFORT
}

unsafe extern "C" fn copy<T: Stored>(
    _from: *mut RedisModuleString,
    to: *mut RedisModuleString,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: as in `save`.
    adopt_or_log("copy", unsafe { &*value.cast::<T>() }.try_clone(&Server::filling(&Arg(to))))
}

unsafe extern "C" fn defrag<T: Stored>(
    ctx: *mut RedisModuleDefragCtx,
    _key: *mut RedisModuleString,
    value: *mut *mut c_void,
) -> c_int {
    // SAFETY: as in `save`, and the server lets us replace the pointer.
    let old = unsafe { *value }.cast::<T>();
    debug_assert!(!old.is_null() && old.is_aligned());
    let mut relocate = |block: NonNull<u8>| {
        // SAFETY: our allocations are the server's, and `ctx` is valid during this call.
        NonNull::new(unsafe { api!(RedisModule_DefragAlloc)(ctx, block.as_ptr().cast()) }.cast())
    };
    // SAFETY: `DefragAlloc` moves an allocation whole, within its size class.
    let mut defragmenter = unsafe { Defragmenter::new(&mut relocate) };
    // SAFETY: the value came from `adopt`, and the server gets it back below.
    let mut boxed = defragmenter.boxed(unsafe { Box::from_raw(old) });
    boxed.relocate(&mut defragmenter);
    let new = Box::into_raw(boxed);
    events::value_moved(Identity::of(old), Identity::of(new));
    // SAFETY: as above.
    unsafe { *value = new.cast() };
    0
}
