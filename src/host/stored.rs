//! The values that keys hold, and how the server comes to own them.

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use ironbloom_core::embedding::Value;
use redis_module::raw::RedisModuleType;

use super::aof::Aof;
use super::events;
use super::family::Family;
use super::identity::Identity;

/// A value that keys can hold.
pub trait Stored: Value {
    fn family() -> &'static Family;

    /// A static of this type's own, with one for each of its `FORMATS`.
    fn server_types() -> &'static [ServerType];

    /// Those of the type that holds a half-loaded one.
    fn partial_server_types() -> &'static [ServerType] {
        &[]
    }

    /// Writes commands that build the value again.
    fn rewrite(&self, aof: &mut Aof) {
        aof.restore(self);
    }
}

/// Implements [`Stored`] for a type, its family, and any methods that it overrides.
macro_rules! stored {
    ($type:ty, $family:expr $(, $method:item)* $(,)?) => {
        impl $crate::host::Stored for $type {
            fn family() -> &'static $crate::host::Family {
                &$family
            }

            #[inline(always)]
            fn server_types() -> &'static [$crate::host::ServerType] {
                use $crate::host::ServerType;
                const FORMATS: usize = <$type as ironbloom_core::embedding::Value>::FORMATS.len();
                static TYPES: [ServerType; FORMATS] = [const { ServerType::unregistered() }; FORMATS];
                &TYPES
            }

            $($method)*
        }
    };
}
pub(crate) use stored;

/// The server's handle for one of a value's formats.
pub struct ServerType(AtomicPtr<RedisModuleType>);

impl ServerType {
    pub const fn unregistered() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    pub(super) fn set(&self, kind: *mut RedisModuleType) {
        self.0.store(kind, Relaxed);
    }

    #[inline(always)]
    pub(super) fn get(&self) -> *mut RedisModuleType {
        let kind = self.0.load(Relaxed);
        debug_assert!(!kind.is_null(), "the structure's table does not register this type");
        kind
    }
}

/// The type that the server must know `value` by.
pub(super) fn server_type<T: Stored>(value: &T) -> *mut RedisModuleType {
    T::server_types()[value.format()].get()
}

/// Boxes a value for the server to own.
pub(super) fn adopt<T: Stored>(value: T) -> NonNull<T> {
    T::family().stats.added(value.memory());
    Box::leak(Box::new(value)).into()
}

/// # Safety
///
/// `value` came from `adopt`, and nothing uses it afterwards.
pub(super) unsafe fn release<T: Stored>(value: NonNull<T>) -> T {
    events::end_life(Identity::of(value.as_ptr()));
    // SAFETY: the caller's contract.
    let value = *unsafe { Box::from_raw(value.as_ptr()) };
    T::family().stats.removed(value.memory());
    value
}
