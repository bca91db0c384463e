//! Asks the server about itself, on no client's behalf.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use redis_module::raw::{RedisModuleCtx, RedisModuleServerInfoData};

use super::Context;

static OWN_CONTEXT: AtomicPtr<RedisModuleCtx> = AtomicPtr::new(null_mut());

pub(super) fn init(ctx: Context) {
    // SAFETY: `ctx` is the loading context. The new one is never freed.
    OWN_CONTEXT.store(unsafe { api!(RedisModule_GetDetachedThreadSafeContext)(ctx) }, Relaxed);
}

/// A context that lasts as long as the module. Other threads may only log through it.
pub(super) fn own_context() -> Context {
    OWN_CONTEXT.load(Relaxed)
}

/// A section of `INFO`.
pub(super) struct Section(*mut RedisModuleServerInfoData);

impl Section {
    pub fn named(name: &CStr) -> Self {
        // SAFETY: the name is a C string. Without a context the server does not track the data.
        Self(unsafe { api!(RedisModule_GetServerInfo)(null_mut(), name.as_ptr()) })
    }

    pub fn text(&self, field: &CStr) -> Option<&str> {
        // SAFETY: the data owns the C string that is returned.
        unsafe {
            let text = api!(RedisModule_ServerInfoGetFieldC)(self.0, field.as_ptr());
            (!text.is_null()).then(|| CStr::from_ptr(text))?.to_str().ok()
        }
    }

    /// 0 if it is missing.
    pub fn number(&self, field: &CStr) -> usize {
        self.text(field).and_then(|text| text.parse().ok()).unwrap_or(0)
    }
}

impl Drop for Section {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the data any more.
        unsafe { api!(RedisModule_FreeServerInfo)(null_mut(), self.0) };
    }
}
