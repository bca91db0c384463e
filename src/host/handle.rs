//! An open key, and the value in it.

use std::ffi::c_int;
use std::ptr::NonNull;

use redis_module::raw::{self, RedisModuleKey};

use super::api::Context;
use super::arg::Arg;
use super::stored::Stored;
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
        // SAFETY: all three accept a null key. A value of one of T's types is a T.
        unsafe {
            let kind = api!(RedisModule_ModuleTypeGetType)(self.0);
            if T::slots().has(kind) {
                Ok(NonNull::new(api!(RedisModule_ModuleTypeGetValue)(self.0).cast()))
            } else if api!(RedisModule_KeyType)(self.0) == raw::REDISMODULE_KEYTYPE_EMPTY as c_int {
                Ok(None)
            } else if T::partial_slots().is_some_and(|partial| partial.has(kind)) {
                Err(Error::Incomplete)
            } else {
                Err(Error::WrongType)
            }
        }
    }
}

impl Drop for Handle {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the key is open, or null, which is allowed.
        unsafe { api!(RedisModule_CloseKey)(self.0) };
    }
}
