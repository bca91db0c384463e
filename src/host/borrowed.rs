//! A key's value, borrowed for a read.

use std::ops::Deref;

use redis_module::raw;

use super::api::Context;
use super::arg::Arg;
use super::handle::Handle;
use super::identity::Identity;
use super::stored::Stored;
use crate::error::Result;

pub struct Ref<'k, T> {
    _handle: Handle,
    value: &'k T,
}

impl<T: Stored> Ref<'_, T> {
    /// The caller picks a lifetime in which nothing writes to the key.
    #[inline(always)]
    pub(super) fn open(ctx: Context, name: &Arg) -> Result<Option<Self>> {
        let handle = Handle::open(ctx, name, raw::REDISMODULE_READ);
        let Some(value) = handle.value()? else { return Ok(None) };
        // SAFETY: the invariant in `keys.rs`, and the value lives while its key is open.
        Ok(Some(Self { _handle: handle, value: unsafe { value.as_ref() } }))
    }

    #[inline(always)]
    pub fn identity(&self) -> Identity {
        Identity::of(self.value)
    }
}

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}
