//! Replies to the client.

use std::ffi::{CStr, c_long};
use std::marker::PhantomData;

use redis_module::raw::REDISMODULE_CTX_FLAGS_RESP3;

use super::api::{Context, c_string};
use super::server::Server;
use crate::error::{Error, Result};

/// Writes straight into the client's buffer. Redis 6.2 has no booleans or maps for modules, so
/// there RESP3 clients get integers and flat arrays.
#[derive(Clone, Copy)]
pub struct Reply<'a>(pub(super) Context, pub(super) PhantomData<&'a ()>);

impl Reply<'_> {
    pub fn ok(self) -> Result {
        self.status(c"OK");
        Ok(())
    }

    pub fn status(self, text: &CStr) {
        // SAFETY: the context is this command's, and the text is a C string.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.0, text.as_ptr()) };
    }

    #[cold]
    pub fn error(self, error: &Error) {
        let message = c_string(error.to_string());
        // SAFETY: the context is this command's, and the message is a C string.
        unsafe { api!(RedisModule_ReplyWithError)(self.0, message.as_ptr()) };
    }

    #[inline]
    pub fn integer(self, value: impl TryInto<i64>) {
        let value = value.try_into().unwrap_or(i64::MAX);
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.0, value) };
    }

    #[inline]
    pub fn boolean(self, value: bool) {
        self.booleans(&[value]);
    }

    #[inline]
    pub fn booleans(self, values: &[bool]) {
        let Some(reply) = optional_api!(RedisModule_ReplyWithBool) else {
            return values.iter().for_each(|&value| self.integer(value));
        };
        for &value in values {
            // SAFETY: the context is this command's.
            unsafe { reply(self.0, value.into()) };
        }
    }

    #[inline]
    pub fn double(self, value: f64) {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_ReplyWithDouble)(self.0, value) };
    }

    /// In RESP2 a double is a string, and we find its digits faster than the server does.
    pub fn doubles(self, values: &[f64]) {
        // Redis 6.2, which has no maps for modules, does not tell them a client's protocol either.
        let is_text = optional_api!(RedisModule_ReplyWithMap).is_some()
            && !Server { ctx: self.0, arguments: &[] }.has_flag(REDISMODULE_CTX_FLAGS_RESP3);
        let mut digits = zmij::Buffer::new();
        for &value in values {
            // In this range the server uses no exponent, and neither does the library.
            if is_text && (1e-3..1e7).contains(&value.abs()) {
                let digits = digits.format_finite(value);
                self.bytes(digits.strip_suffix(".0").unwrap_or(digits));
            } else {
                self.double(value);
            }
        }
    }

    #[inline]
    pub fn integers<T: Copy + TryInto<i64>>(self, values: &[T]) {
        values.iter().for_each(|&value| self.integer(value));
    }

    #[inline]
    pub fn bytes(self, value: impl AsRef<[u8]>) {
        let value = value.as_ref();
        // SAFETY: the context is this command's, and the server copies the bytes.
        unsafe {
            api!(RedisModule_ReplyWithStringBuffer)(self.0, value.as_ptr().cast(), value.len())
        };
    }

    #[inline]
    pub fn null(self) {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_ReplyWithNull)(self.0) };
    }

    #[inline]
    pub fn optional<T>(self, value: Option<T>, write: impl FnOnce(Self, T)) {
        value.map_or_else(|| self.null(), |value| write(self, value));
    }

    /// Starts the reply to an `INFO` command that asked for one field. Its value must follow.
    pub fn only_field(self, name: &CStr, server: Server) -> Self {
        if server.is_resp3() {
            self.map(1);
            self.status(name);
        } else {
            self.array(1);
        }
        self
    }

    /// Exactly `len` replies must follow.
    #[inline]
    pub fn array(self, len: usize) {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_ReplyWithArray)(self.0, len as c_long) };
    }

    /// Exactly `len` names and values must follow.
    pub fn map(self, len: usize) {
        match optional_api!(RedisModule_ReplyWithMap) {
            // SAFETY: the context is this command's.
            Some(reply) => _ = unsafe { reply(self.0, len as c_long) },
            None => self.array(2 * len),
        }
    }

    /// A map of whole numbers, as most `INFO` commands give.
    pub fn counts(self, fields: &[(&CStr, u64)]) -> Result {
        self.map(fields.len());
        for &(name, value) in fields {
            self.status(name);
            self.integer(value);
        }
        Ok(())
    }
}
