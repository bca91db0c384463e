//! What every call of the module API needs.

use std::ffi::{CString, c_int};
use std::ptr::null_mut;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

/// A function that every supported server has. Use it inside the call's `unsafe` block.
macro_rules! api {
    ($name:ident) => {
        redis_module::raw::$name.unwrap()
    };
}

/// A function that newer servers have. Versions say nothing, since Valkey reports its own.
macro_rules! optional_api {
    ($name:ident) => {
        // SAFETY: the pointer is written once, before the module does anything.
        unsafe { redis_module::raw::$name }
    };
}

pub(super) type Context = *mut RedisModuleCtx;

pub(super) const OK: c_int = raw::REDISMODULE_OK as c_int;
pub(super) const FAILED: c_int = raw::REDISMODULE_ERR as c_int;

pub(super) fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_else(|_| c"(text with a NUL)".into())
}

pub(super) fn check(status: c_int, what: impl FnOnce() -> String) -> Result<(), String> {
    if status == OK { Ok(()) } else { Err(format!("the server refused {}", what())) }
}

/// The caller frees it.
pub(super) fn new_string(bytes: &[u8]) -> *mut RedisModuleString {
    // SAFETY: the server copies the bytes. Without a context it does not track the string.
    unsafe { api!(RedisModule_CreateString)(null_mut(), bytes.as_ptr().cast(), bytes.len()) }
}
