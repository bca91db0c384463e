//! Typed access to keys.
//!
//! Invariant: a value that is borrowed mutably is borrowed nowhere else. An [`Entry`] borrows
//! [`Keys`] mutably, and `write_from` leaves the destination out of its sources.

use std::marker::PhantomData;
use std::ops::Deref;

use redis_module::raw;

use super::api::Context;
use super::arg::Arg;
use super::entry::Entry;
use super::epoch;
use super::epoch::Epoch;
use super::handle::Handle;
use super::stored::Stored;
use crate::error::Result;

pub struct Keys<'c>(pub(super) Context, pub(super) PhantomData<&'c ()>);

pub struct Ref<'k, T> {
    _handle: Handle,
    value: &'k T,
}

impl<T> Ref<'_, T> {
    pub fn epoch(&self) -> Epoch {
        epoch::of(self.value)
    }
}

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

/// The sources of a merge, in order. Nothing stands for the destination itself.
pub type Sources<'k, T> = Vec<Option<Ref<'k, T>>>;

#[inline(always)]
fn read<'k, T: Stored>(ctx: Context, name: &Arg) -> Result<Option<Ref<'k, T>>> {
    let handle = Handle::open(ctx, name, raw::REDISMODULE_READ);
    // SAFETY: the module's invariant, and the value lives while its key is open.
    Ok(handle.value()?.map(|value| Ref { _handle: handle, value: unsafe { value.as_ref() } }))
}

impl Keys<'_> {
    #[inline(always)]
    pub fn read<T: Stored>(&self, name: &Arg) -> Result<Option<Ref<'_, T>>> {
        read(self.0, name)
    }

    #[inline(always)]
    pub fn write<'k, T: Stored>(&'k mut self, name: &'k Arg) -> Result<Entry<'k, T>> {
        Entry::open(self.0, name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE)
    }

    /// The key, if it holds nothing of any type.
    pub fn vacant<'k, T: Stored>(&'k mut self, name: &'k Arg) -> Option<Entry<'k, T>> {
        self.write(name).ok().filter(|entry| entry.value.is_none())
    }

    /// For a read that rearranges the value's memory, and changes nothing that is saved.
    #[inline(always)]
    pub fn rearrange<'k, T: Stored>(&'k mut self, name: &'k Arg) -> Result<Entry<'k, T>> {
        Entry::open(self.0, name, raw::REDISMODULE_READ)
    }

    /// Opens a merge's keys. A source that does not exist is the error `missing`.
    pub fn write_from<'k, T: Stored>(
        &'k mut self,
        destination: &'k Arg,
        sources: &[Arg],
        missing: &'static str,
    ) -> Result<(Entry<'k, T>, Sources<'k, T>)> {
        let ctx = self.0;
        let entry = self.write(destination)?;
        let source = |name: &Arg| match name.bytes() == destination.bytes() {
            true if entry.value.is_some() => Ok(None),
            true => Err(missing.into()),
            false => Ok(Some(read(ctx, name)?.ok_or(missing)?)),
        };
        let sources = sources.iter().map(source).collect::<Result<_>>()?;
        Ok((entry, sources))
    }
}
