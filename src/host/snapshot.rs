//! The server's side of saving and loading: RDB files, `DUMP` and `RESTORE`.

use ironbloom_core::embedding::{Sink, Source};
use ironbloom_core::{Error, Result};
use redis_module::raw::RedisModuleIO;

/// Lives only inside the callback that was given the pointer.
pub(super) struct Snapshot(pub *mut RedisModuleIO);

impl Snapshot {
    fn checked<T>(&self, value: T) -> Result<T> {
        // SAFETY: the pointer is valid during the callback.
        match unsafe { api!(RedisModule_IsIOError)(self.0) } {
            0 => Ok(value),
            _ => Err(Error::Corrupt("it is cut short, or a field has the wrong type")),
        }
    }
}

impl Sink for Snapshot {
    fn unsigned(&mut self, value: u64) {
        // SAFETY: the pointer is valid during the callback.
        unsafe { api!(RedisModule_SaveUnsigned)(self.0, value) };
    }

    fn double(&mut self, value: f64) {
        // SAFETY: the pointer is valid during the callback.
        unsafe { api!(RedisModule_SaveDouble)(self.0, value) };
    }

    fn bytes(&mut self, value: &[u8]) {
        // SAFETY: the pointer is valid during the callback, and the bytes are only read.
        unsafe { api!(RedisModule_SaveStringBuffer)(self.0, value.as_ptr().cast(), value.len()) };
    }
}

impl Source for Snapshot {
    fn unsigned(&mut self) -> Result<u64> {
        // SAFETY: the pointer is valid during the callback.
        self.checked(unsafe { api!(RedisModule_LoadUnsigned)(self.0) })
    }

    fn double(&mut self) -> Result<f64> {
        // SAFETY: the pointer is valid during the callback.
        self.checked(unsafe { api!(RedisModule_LoadDouble)(self.0) })
    }

    /// Takes over the server's buffer, so that loading needs no second copy.
    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let mut len = 0;
        // SAFETY: the buffer is ours to free, and comes from the allocator that our boxes use.
        // An empty box frees nothing, so an empty buffer is freed here.
        let bytes = unsafe {
            let start = api!(RedisModule_LoadStringBuffer)(self.0, &mut len);
            if start.is_null() || len == 0 {
                api!(RedisModule_Free)(start.cast());
                Box::default()
            } else {
                debug_assert!(isize::try_from(len).is_ok());
                Box::from_raw(std::ptr::slice_from_raw_parts_mut(start.cast::<u8>(), len))
            }
        };
        self.checked(bytes)
    }
}
