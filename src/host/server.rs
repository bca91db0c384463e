//! What a command may ask about the server and about its own client.

use std::ffi::c_int;
use std::ptr::null_mut;

use redis_module::raw;

use super::api::Context;
use super::arg::Arg;
use super::{slots, valkey};
use crate::requests::sender::Sender;

#[derive(Clone, Copy)]
pub struct Server<'a> {
    /// Null in the callbacks that have none.
    pub(super) ctx: Context,
    /// From the key on.
    pub(super) arguments: &'a [Arg],
}

impl<'a> Server<'a> {
    pub(super) fn without_client() -> Self {
        Self { ctx: null_mut(), arguments: &[] }
    }

    /// For a callback that makes a key's value. The server may give no name.
    pub(super) fn filling(key: &'a Arg) -> Self {
        let arguments = if key.0.is_null() { &[] } else { std::slice::from_ref(key) };
        Self { ctx: null_mut(), arguments }
    }

    /// Not cheap, so it stays off the common paths.
    pub(super) fn has_flag(self, flags: u32) -> bool {
        // SAFETY: the context is this command's, or null, which is allowed.
        unsafe { api!(RedisModule_GetContextFlags)(self.ctx) as u32 & flags != 0 }
    }

    /// Tells this connection from every other.
    pub fn client(self) -> u64 {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_GetClientId)(self.ctx) }
    }

    pub fn database(self) -> c_int {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_GetSelectedDb)(self.ctx) }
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
}

impl Sender for Server<'_> {
    fn must_be_obeyed(&self) -> bool {
        const AOF_CLIENT: u64 = u64::MAX;
        const COPYING: u32 = raw::REDISMODULE_CTX_FLAGS_LOADING
            | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING
            | raw::REDISMODULE_CTX_FLAGS_SLAVE;
        if self.ctx.is_null() {
            return self.has_flag(COPYING)
                || self.arguments.first().is_some_and(slots::is_arriving);
        }
        match valkey::must_obey_client() {
            // SAFETY: the context is this command's.
            Some(must_obey) => unsafe { must_obey(self.ctx) != 0 },
            None => {
                self.client() == AOF_CLIENT || self.has_flag(raw::REDISMODULE_CTX_FLAGS_REPLICATED)
            }
        }
    }

    /// Neither a replication stream nor an AOF says which module wrote it.
    fn may_be_redisbloom(&self) -> bool {
        self.must_be_obeyed()
    }

    fn hide_argument(&self, following: usize) {
        debug_assert!(!self.ctx.is_null() && following < self.arguments.len());
        // The server counts the command's name too.
        let position = self.arguments.len() - following;
        if let Some(redact) = optional_api!(RedisModule_RedactClientCommandArgument) {
            // SAFETY: the context is this command's, and the server checks the position.
            unsafe { redact(self.ctx, position as c_int) };
        }
    }
}
