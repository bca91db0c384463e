//! What a command may ask about the server and about its own client.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::OnceLock;

use redis_module::raw;

use super::{Arg, Context, slots};

type ClientQuestion = unsafe extern "C" fn(Context) -> c_int;

/// Valkey's own test, which also covers the stream of a slot migration.
static MUST_OBEY: OnceLock<Option<ClientQuestion>> = OnceLock::new();

fn valkey_api(name: &CStr) -> Option<NonNull<c_void>> {
    let mut function: *mut c_void = null_mut();
    // SAFETY: the server writes a pointer there, or leaves it alone.
    unsafe { api!(RedisModule_GetApi)(name.as_ptr(), (&raw mut function).cast()) };
    NonNull::new(function)
}

pub(super) fn init() {
    let function = valkey_api(c"ValkeyModule_MustObeyClient");
    // SAFETY: that is the function's signature.
    let typed =
        |function| unsafe { std::mem::transmute::<NonNull<c_void>, ClientQuestion>(function) };
    MUST_OBEY.get_or_init(|| function.map(typed));
}

/// From Valkey 8.1.
pub(super) fn is_valkey() -> bool {
    matches!(MUST_OBEY.get(), Some(Some(_)))
}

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
