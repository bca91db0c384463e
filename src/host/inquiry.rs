//! Asks the server about itself, on no client's behalf.

use std::ffi::CStr;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{RedisModuleCallReply, RedisModuleCtx, RedisModuleServerInfoData};

use super::api::Context;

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

/// The reply to a command that only reads.
pub(super) struct Answer(*mut RedisModuleCallReply);

impl Answer {
    /// Nothing if the command was renamed away.
    pub fn to(command: &CStr, subcommand: &CStr, argument: &[u8]) -> Option<Self> {
        // SAFETY: this is the main thread. The format takes a C string, and a buffer with its length.
        let reply = unsafe {
            api!(RedisModule_Call)(
                own_context(),
                command.as_ptr(),
                c"cb".as_ptr(),
                subcommand.as_ptr(),
                argument.as_ptr(),
                argument.len(),
            )
        };
        (!reply.is_null()).then(|| Self(reply))
    }

    pub fn number(&self) -> Option<usize> {
        // SAFETY: the reply is alive. One of another type gives a negative number.
        unsafe { api!(RedisModule_CallReplyInteger)(self.0) }.try_into().ok()
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the reply any more.
        unsafe { api!(RedisModule_FreeCallReply)(self.0) };
    }
}

/// One of the server's own settings.
pub(super) fn setting(name: &str) -> Option<Vec<u8>> {
    let pair = Answer::to(c"CONFIG", c"GET", name.as_bytes())?;
    // SAFETY: the reply owns its elements, and null stands for one that it lacks.
    unsafe {
        let value = NonNull::new(api!(RedisModule_CallReplyArrayElement)(pair.0, 1))?;
        let mut len = 0;
        let start = api!(RedisModule_CallReplyStringPtr)(value.as_ptr(), &mut len);
        (!start.is_null()).then(|| std::slice::from_raw_parts(start.cast(), len).to_vec())
    }
}
