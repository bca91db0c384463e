//! A reply that is an array of strings, whose number is not known beforehand.

use std::ffi::c_long;

use redis_module::raw::REDISMODULE_POSTPONED_ARRAY_LEN;

use super::reply::Reply;

/// The array ends when this is dropped. It allocates, so it is not for the common paths.
pub struct OpenArray<'a> {
    reply: Reply<'a>,
    len: c_long,
}

impl<'a> OpenArray<'a> {
    pub fn begin(reply: Reply<'a>) -> Self {
        // SAFETY: the context is this command's.
        unsafe {
            api!(RedisModule_ReplyWithArray)(reply.0, REDISMODULE_POSTPONED_ARRAY_LEN.into())
        };
        Self { reply, len: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.reply.bytes(bytes);
        self.len += 1;
    }
}

impl Drop for OpenArray<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is this command's, and the array is its latest open one.
        unsafe { api!(RedisModule_ReplySetArrayLength)(self.reply.0, self.len) };
    }
}
