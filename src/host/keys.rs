//! Typed access to keys, and the write path.
//!
//! Invariant: a value that is borrowed mutably is borrowed nowhere else. An [`Entry`] borrows
//! [`Keys`] mutably, and `write_from` leaves the destination out of its sources.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{NonNull, null_mut};

use redis_module::raw::{self, RedisModuleKey};

use super::types::{adopt, release};
use super::{Arg, Context, Epoch, Replay, Server, Stored, epoch};
use crate::error::{Error, Result};

/// Either class turns our events on: valkey-bloom's users subscribe to the generic one.
const EVENT_CLASSES: c_int = raw::REDISMODULE_NOTIFY_MODULE | raw::REDISMODULE_NOTIFY_GENERIC;

type GetTtl = unsafe extern "C" fn(*mut RedisModuleKey) -> i64;
type SetTtl = unsafe extern "C" fn(*mut RedisModuleKey, i64) -> c_int;

pub struct Keys<'c>(pub(super) Context, pub(super) PhantomData<&'c ()>);

/// An open key. The pointer is null for a missing key that was opened for reading.
struct Handle(*mut RedisModuleKey);

impl Handle {
    #[inline(always)]
    fn open(ctx: Context, name: &Arg, mode: u32) -> Self {
        // SAFETY: the context and the name are this command's.
        Self(unsafe { api!(RedisModule_OpenKey)(ctx, name.0, mode as c_int) }.cast())
    }

    #[inline(always)]
    fn value<T: Stored>(&self) -> Result<Option<NonNull<T>>> {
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

/// A key that may be changed. A change counts once it is committed.
pub struct Entry<'k, T: Stored> {
    ctx: Context,
    name: &'k Arg,
    handle: Handle,
    value: Option<NonNull<T>>,
    /// The value's memory when it was last accounted for.
    accounted: usize,
    is_new: bool,
}

impl<'k, T: Stored> Entry<'k, T> {
    #[inline(always)]
    fn open(ctx: Context, name: &'k Arg, mode: u32) -> Result<Self> {
        let handle = Handle::open(ctx, name, mode);
        let mut entry =
            Self { ctx, name, value: handle.value()?, handle, accounted: 0, is_new: false };
        entry.accounted = entry.get().map_or(0, |value| value.memory());
        Ok(entry)
    }

    #[inline(always)]
    pub fn get(&mut self) -> Option<&mut T> {
        // SAFETY: the module's invariant, and the value lives while its key is open.
        self.value.map(|mut value| unsafe { value.as_mut() })
    }

    /// Creates the key, which does not exist.
    pub fn create(&mut self, value: T) -> &mut T {
        assert!(self.value.is_none(), "the key exists");
        (self.accounted, self.is_new) = (value.memory(), true);
        let mut value = self.store(value);
        self.value = Some(value);
        // SAFETY: as in `get`.
        unsafe { value.as_mut() }
    }

    /// This drops the key's value and its TTL.
    fn store<U: Stored>(&self, value: U) -> NonNull<U> {
        let (kind, value) = (U::slots().get(value.format()), adopt(value));
        // SAFETY: the server takes the box, and gives it to the `free` of U's type.
        let status = unsafe {
            api!(RedisModule_ModuleTypeSetValue)(self.handle.0, kind, value.as_ptr().cast())
        };
        assert_eq!(status, super::OK, "the key was not opened for writing");
        value
    }

    /// Replaces the value, if there is one, with one of another type. The key keeps its TTL.
    pub fn convert<U: Stored>(&mut self, convert: impl FnOnce(T) -> U) {
        self.account();
        let Some(value) = self.value.take() else { return };
        // SAFETY: the key gives up the box before it is released. It holds null only until
        // `store`, and the callbacks that can run in between allow for that.
        unsafe {
            let (key, kind) = (self.handle.0, T::slots().get(value.as_ref().format()));
            let deadline = self.deadline();
            let status =
                api!(RedisModule_ModuleTypeReplaceValue)(key, kind, null_mut(), null_mut());
            assert_eq!(status, super::OK, "the key was not opened for writing");
            self.store(convert(release(value)));
            if let Some(deadline) = deadline {
                self.expire_at(deadline);
            }
        }
    }

    /// The functions for a TTL, and the time that they count from. Redis 6.2 counts from now.
    fn ttl_api(&self) -> (GetTtl, SetTtl, u64) {
        match (optional_api!(RedisModule_GetAbsExpire), optional_api!(RedisModule_SetAbsExpire)) {
            (Some(get), Some(set)) => (get, set, 0),
            // SAFETY: the pointers are written once, before the module does anything.
            _ => unsafe {
                (
                    api!(RedisModule_GetExpire),
                    api!(RedisModule_SetExpire),
                    Server::without_client().now(),
                )
            },
        }
    }

    /// When the key expires, in milliseconds since 1970.
    pub fn deadline(&self) -> Option<u64> {
        let (get, _, origin) = self.ttl_api();
        // SAFETY: the key is open.
        u64::try_from(unsafe { get(self.handle.0) }).ok().map(|ttl| origin + ttl)
    }

    /// In milliseconds since 1970.
    pub fn expire_at(&mut self, deadline: u64) {
        let (_, set, origin) = self.ttl_api();
        // SAFETY: the key is open. The server refuses if it is missing or read-only.
        unsafe { set(self.handle.0, deadline.saturating_sub(origin) as i64) };
    }

    #[inline(always)]
    fn account(&mut self) {
        if let Some(memory) = self.get().map(|value| value.memory()) {
            T::family().stats.resized(std::mem::replace(&mut self.accounted, memory), memory);
        }
    }

    /// For a write that breaks the value's life, as a load does.
    pub fn end_epoch(&mut self) {
        self.value.and_then(|value| epoch::end(value.as_ptr()));
    }

    /// Ends a write that may have found nothing to do. It is replicated even so: what it found may
    /// not have reached a replica yet, and `WAIT` covers only what its own connection replicated.
    #[inline(always)]
    pub fn commit_if(self, changed: bool, event: &CStr, replay: impl FnOnce(Replay<'k>)) {
        match changed {
            true => self.commit(event, replay),
            false => replay(Replay { ctx: self.ctx, key: self.name }),
        }
    }

    /// The write path: replicates the change, invalidates `WATCH` and client caches, and notifies.
    #[inline(always)]
    pub fn commit(self, event: &CStr, replay: impl FnOnce(Replay<'k>)) {
        let (ctx, key, created) = (self.ctx, self.name, T::family().created);
        let is_implicit = self.is_new && event != created;
        // Subscribers run at once and may delete the key, so it is released first.
        drop(self);
        replay(Replay { ctx, key });
        // SAFETY: the context and the name are this command's.
        unsafe {
            api!(RedisModule_SignalModifiedKey)(ctx, key.0);
            for event in is_implicit.then_some(created).into_iter().chain([event]) {
                api!(RedisModule_NotifyKeyspaceEvent)(ctx, EVENT_CLASSES, event.as_ptr(), key.0);
            }
        }
    }
}

impl<T: Stored> Drop for Entry<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.account();
    }
}
