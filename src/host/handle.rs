//! An open key, and the value in it.

use std::ffi::c_int;
use std::ptr::NonNull;

use redis_module::raw::{self, RedisModuleKey};

use super::api::Context;
use super::arg::Arg;
use super::stored::{ServerType, Stored};
use crate::error::{Error, Result};

/// An open key. The pointer is null for a missing key that was opened for reading.
pub(super) struct Handle(pub *mut RedisModuleKey);

impl Handle {
    #[inline(always)]
    pub(super) fn open(ctx: Context, name: &Arg, mode: u32) -> Self {
        // SAFETY: the context and the name are this command's.
        Self(unsafe { api!(RedisModule_OpenKey)(ctx, name.0, mode as c_int) }.cast())
    }

    #[inline(always)]
    pub(super) fn value<T: Stored>(&self) -> Result<Option<NonNull<T>>> {
        // SAFETY: this and the two calls below accept a null key.
        let kind = unsafe { api!(RedisModule_ModuleTypeGetType)(self.0) };
        let is_among = |types: &[ServerType]| types.iter().any(|known| known.get() == kind);
        if is_among(T::server_types()) {
            // SAFETY: as above.
            let value = unsafe { api!(RedisModule_ModuleTypeGetValue)(self.0) }.cast::<T>();
            debug_assert!(!value.is_null() && value.is_aligned());
            return Ok(NonNull::new(value));
        }
        // SAFETY: as above.
        if unsafe { api!(RedisModule_KeyType)(self.0) } == raw::REDISMODULE_KEYTYPE_EMPTY as c_int {
            return Ok(None);
        }
        Err(if is_among(T::partial_server_types()) { Error::Incomplete } else { Error::WrongType })
    }
}

impl Drop for Handle {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the key is open, or null, which is allowed.
        unsafe { api!(RedisModule_CloseKey)(self.0) };
    }
}
