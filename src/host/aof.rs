//! Rewriting an AOF that has no RDB preamble.

use std::ffi::CStr;

use ironbloom_core::embedding::Value;
use redis_module::raw::{RedisModuleIO, RedisModuleString};

use super::payload;

/// The rewrite of one key. Lives only inside the callback that was given the pointers.
pub struct Aof {
    pub(super) io: *mut RedisModuleIO,
    pub(super) key: *mut RedisModuleString,
}

impl Aof {
    /// Writes `command key number data`.
    pub fn emit(&mut self, command: &CStr, number: u64, data: &[u8]) {
        let (name, format) = (command.as_ptr(), c"slb".as_ptr());
        // SAFETY: the format takes a string, a long long, and a buffer with its length.
        unsafe {
            api!(RedisModule_EmitAOF)(
                self.io,
                name,
                format,
                self.key,
                number as i64,
                data.as_ptr(),
                data.len(),
            );
        }
    }

    /// The server adds the TTL by itself.
    pub fn restore<T: Value>(&mut self, value: &T) {
        self.emit(c"RESTORE", 0, &payload::of(value));
    }
}
