//! The values that keys hold, and how the server comes to own them.

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use ironbloom_core::embedding::Value;
use redis_module::raw::RedisModuleType;

use super::aof::Aof;
use super::epoch;
use super::family::Family;

/// A value that keys can hold.
pub trait Stored: Value {
    fn family() -> &'static Family;

    /// A static of this type's own.
    fn slots() -> &'static TypeSlots;

    /// The slots of the type that holds a half-loaded one.
    fn partial_slots() -> Option<&'static TypeSlots> {
        None
    }

    /// Writes commands that build the value again.
    fn rewrite(&self, aof: &mut Aof) {
        aof.restore(self);
    }
}

/// The server's handle for each of a value's formats.
pub struct TypeSlots(pub(super) [AtomicPtr<RedisModuleType>; 2]);

impl TypeSlots {
    pub const fn new() -> Self {
        Self([const { AtomicPtr::new(null_mut()) }; 2])
    }

    pub(super) fn get(&self, format: usize) -> *mut RedisModuleType {
        self.0[format].load(Relaxed)
    }

    #[inline]
    pub(super) fn has(&self, kind: *mut RedisModuleType) -> bool {
        !kind.is_null() && self.0.iter().any(|slot| slot.load(Relaxed) == kind)
    }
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
    epoch::end(value.as_ptr());
    // SAFETY: the caller's contract.
    let value = *unsafe { Box::from_raw(value.as_ptr()) };
    T::family().stats.removed(value.memory());
    value
}
