//! The write path.

use std::ffi::{CStr, c_int};
use std::ptr::{NonNull, null_mut};

use redis_module::raw::{self, RedisModuleKey};

use super::api::{Context, OK};
use super::arg::Arg;
use super::borrowed::Ref;
use super::capabilities::closing_as_modified;
use super::events;
use super::handle::Handle;
use super::identity::Identity;
use super::payload;
use super::replicator::Replicator;
use super::server::Server;
use super::stored::{Stored, adopt, release, server_type};
use crate::error::Result;
use crate::requests::argument::Argument;
use crate::requests::replicated::CommandWriter;

/// Either class turns our events on: valkey-bloom's users subscribe to the generic one.
const EVENT_CLASSES: c_int = raw::REDISMODULE_NOTIFY_MODULE | raw::REDISMODULE_NOTIFY_GENERIC;

type GetTtl = unsafe extern "C" fn(*mut RedisModuleKey) -> i64;
type SetTtl = unsafe extern "C" fn(*mut RedisModuleKey, i64) -> c_int;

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
    pub(super) fn open(ctx: Context, name: &'k Arg) -> Result<Self> {
        let handle = Handle::open(ctx, name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE);
        let value = handle.value()?;
        let mut entry = Self { ctx, name, handle, value, accounted: 0, is_new: false };
        entry.accounted = entry.get().map_or(0, |value| value.memory());
        Ok(entry)
    }

    #[inline(always)]
    pub fn is_vacant(&self) -> bool {
        self.value.is_none()
    }

    #[inline(always)]
    pub fn identity(&self) -> Option<Identity> {
        self.value.map(|value| Identity::of(value.as_ptr()))
    }

    #[inline(always)]
    pub fn get(&mut self) -> Option<&mut T> {
        // SAFETY: the invariant in `keys.rs`, and the value lives while its key is open.
        self.value.map(|mut value| unsafe { value.as_mut() })
    }

    /// Lends `merge` this key's value and those of the keys `names`, in order. Among those, nothing
    /// stands for this key. They are closed when it returns, and so before any commit, whose
    /// subscribers may delete them. One that does not exist is the error `missing`.
    pub fn with_sources<R>(
        &mut self,
        names: &[Arg],
        missing: &'static str,
        merge: impl FnOnce(Option<&mut T>, &[Option<&T>]) -> Result<R>,
    ) -> Result<R> {
        let mut open = Vec::with_capacity(names.len());
        for name in names {
            if name.bytes() != self.name.bytes() {
                open.push(Some(Ref::<T>::open(self.ctx, name)?.ok_or(missing)?));
            } else if self.is_vacant() {
                return Err(missing.into());
            } else {
                open.push(None);
            }
        }
        let sources: Vec<Option<&T>> = open.iter().map(Option::as_deref).collect();
        debug_assert!(sources.iter().flatten().all(|&source| Some(source.into()) != self.value));
        merge(self.get(), &sources)
    }

    /// Creates the key, which does not exist.
    #[inline]
    pub fn create(&mut self, value: T) -> &mut T {
        assert!(self.is_vacant(), "the key exists");
        self.accounted = value.memory();
        self.is_new = true;
        let mut value = self.store(value);
        self.value = Some(value);
        // SAFETY: as in `get`.
        unsafe { value.as_mut() }
    }

    /// Replaces the value, which keeps its TTL, or creates the key.
    pub fn set(&mut self, value: T) {
        match self.get() {
            Some(old) => {
                debug_assert_eq!(old.format(), value.format(), "the server knows it by its format");
                *old = value;
            }
            None => _ = self.create(value),
        }
    }

    /// Creates the key anew, in any format and without a TTL, whether or not it exists.
    pub fn overwrite(&mut self, value: T) {
        self.account();
        let existed = self.value.take().is_some();
        self.create(value);
        self.is_new = !existed;
    }

    /// This drops the key's value and its TTL.
    #[inline]
    fn store<U: Stored>(&self, value: U) -> NonNull<U> {
        let kind = server_type(&value);
        let value = adopt(value);
        // SAFETY: the server takes the box, and gives it to the `free` of U's type.
        let status = unsafe {
            api!(RedisModule_ModuleTypeSetValue)(self.handle.0, kind, value.as_ptr().cast())
        };
        assert_eq!(status, OK, "an entry's key is open for writing");
        value
    }

    /// Replaces the value, if there is one, with one of another type. The key keeps its TTL.
    pub fn convert<U: Stored>(&mut self, convert: impl FnOnce(T) -> U) {
        self.account();
        let deadline = self.deadline();
        let Some(value) = self.value.take() else { return };
        // SAFETY: the key gives up the box before it is released. It holds null only until
        // `store`, and the callbacks that can run in between allow for that.
        let value = unsafe {
            let kind = server_type(value.as_ref());
            let status = api!(RedisModule_ModuleTypeReplaceValue)(
                self.handle.0,
                kind,
                null_mut(),
                null_mut(),
            );
            assert_eq!(status, OK, "an entry's key is open for writing");
            release(value)
        };
        self.store(convert(value));
        if let Some(deadline) = deadline {
            self.expire_at(deadline);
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
        // SAFETY: the key is open. The server refuses if it is missing.
        unsafe { set(self.handle.0, deadline.saturating_sub(origin) as i64) };
    }

    #[inline(always)]
    fn account(&mut self) {
        if let Some(memory) = self.get().map(|value| value.memory()) {
            T::family().stats.resized(std::mem::replace(&mut self.accounted, memory), memory);
        }
    }

    /// For a write that breaks the value's life, as a load does.
    pub fn end_life(&mut self) {
        self.identity().into_iter().for_each(events::end_life);
    }

    /// Ends a write that may have found nothing to do. It is replicated even so: what it found may
    /// not have reached a replica yet, and `WAIT` covers only what its own connection replicated.
    #[inline(always)]
    pub fn commit_if(self, changed: bool, event: &CStr, replicate: impl FnOnce(Replicator<'k>)) {
        match changed {
            true => self.commit(event, replicate),
            false => replicate(Replicator { ctx: self.ctx, key: self.name }),
        }
    }

    /// Ends a write that a replica could not repeat, by sending it the value itself.
    #[cold]
    pub fn commit_value(mut self, event: &CStr) {
        let payload = payload::of(&*self.get().expect("the write left a value"));
        let deadline = self.deadline();
        self.commit(event, |replicator| {
            replicator.send(c"RESTORE", |command| {
                command.word(0_u8).bytes(&payload).word("REPLACE");
            });
            if let Some(deadline) = deadline {
                replicator.deadline(deadline);
            }
        });
    }

    /// The write path: invalidates `WATCH` and client caches, replicates the change, and notifies.
    #[inline(always)]
    pub fn commit(self, event: &CStr, replicate: impl FnOnce(Replicator<'k>)) {
        let (ctx, key) = (self.ctx, self.name);
        let created = T::family().created;
        let is_implicit_creation = self.is_new && event != created;
        // Subscribers run at once and may delete the key, so it is released first.
        closing_as_modified(ctx, || drop(self));
        replicate(Replicator { ctx, key });
        if is_implicit_creation {
            notify(ctx, key, created);
        }
        notify(ctx, key, event);
    }
}

impl<T: Stored> Drop for Entry<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.account();
    }
}

#[inline(always)]
fn notify(ctx: Context, key: &Arg, event: &CStr) {
    // SAFETY: the context and the name are this command's.
    unsafe { api!(RedisModule_NotifyKeyspaceEvent)(ctx, EVENT_CLASSES, event.as_ptr(), key.0) };
}
