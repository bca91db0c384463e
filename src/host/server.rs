//! What a command may ask about the server and about its own client.

use std::ffi::c_int;
use std::ptr::null_mut;

use redis_module::raw;

use super::api::Context;
use super::arg::Arg;
use super::slots;
use super::valkey::MUST_OBEY;

/// A context, which is null in the callbacks that have none, and the arguments from the key on.
#[derive(Clone, Copy)]
pub struct Server<'a>(pub(super) Context, pub(super) &'a [Arg]);

impl<'a> Server<'a> {
    pub(super) fn without_client() -> Self {
        Self(null_mut(), &[])
    }

    /// For a callback that makes a key's value. The server may give no name.
    pub(super) fn filling(key: &'a Arg) -> Self {
        Self(null_mut(), if key.0.is_null() { &[] } else { std::slice::from_ref(key) })
    }

    /// Not cheap, so it stays off the common paths.
    pub(super) fn has_flag(self, flags: u32) -> bool {
        // SAFETY: the context is this command's, or null, which is allowed.
        unsafe { api!(RedisModule_GetContextFlags)(self.0) as u32 & flags != 0 }
    }

    /// Whether this repeats what a primary, an AOF, a snapshot or a migrating slot's owner already
    /// did. If so, no local setting, limit or clock may change the outcome.
    pub fn is_replaying(self) -> bool {
        if self.0.is_null() {
            let loading =
                raw::REDISMODULE_CTX_FLAGS_LOADING | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING;
            return self.has_flag(loading | raw::REDISMODULE_CTX_FLAGS_SLAVE)
                || self.1.first().is_some_and(slots::is_arriving);
        }
        const AOF_CLIENT: u64 = u64::MAX;
        // SAFETY: the context is this command's.
        unsafe {
            match MUST_OBEY.get() {
                Some(Some(must_obey)) => must_obey(self.0) != 0,
                _ => {
                    api!(RedisModule_GetClientId)(self.0) == AOF_CLIENT
                        || self.has_flag(raw::REDISMODULE_CTX_FLAGS_REPLICATED)
                }
            }
        }
    }

    /// Tells this connection from every other.
    pub fn client(self) -> u64 {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_GetClientId)(self.0) }
    }

    pub fn database(self) -> c_int {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_GetSelectedDb)(self.0) }
    }

    /// Whether the client gets maps and booleans.
    pub fn is_resp3(self) -> bool {
        optional_api!(RedisModule_ReplyWithMap).is_some()
            && self.has_flag(raw::REDISMODULE_CTX_FLAGS_RESP3)
    }

    /// Milliseconds since 1970.
    pub fn now(self) -> u64 {
        // SAFETY: it takes nothing.
        unsafe { api!(RedisModule_Milliseconds)() }.max(0) as u64
    }

    /// Keeps an argument out of the slow log and `MONITOR`, where the server can.
    pub fn redact(self, position: usize) {
        if let Some(redact) = optional_api!(RedisModule_RedactClientCommandArgument) {
            // SAFETY: the context is this command's, and the server checks the position.
            unsafe { redact(self.0, position as c_int) };
        }
    }
}
