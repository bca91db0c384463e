//! The server's strings, as a command's arguments.

use std::ffi::c_int;

use redis_module::raw::RedisModuleString;

use super::api::OK;
use super::c_numbers::hexadecimal;
use crate::requests::argument::Argument;

/// One of a command's arguments. It is only ever borrowed from the server's own list.
#[repr(transparent)]
pub struct Arg(pub(super) *mut RedisModuleString);

impl Arg {
    /// # Safety
    ///
    /// `argv` holds `argc` strings, which outlive `'a`.
    pub(super) unsafe fn list<'a>(argv: *const Self, argc: c_int) -> &'a [Self] {
        debug_assert!(argc <= 0 || !argv.is_null());
        match usize::try_from(argc) {
            // SAFETY: the caller's contract. An empty list may be a null pointer.
            Ok(len @ 1..) => unsafe { std::slice::from_raw_parts(argv, len) },
            _ => &[],
        }
    }
}

impl Argument for Arg {
    #[inline]
    fn bytes(&self) -> &[u8] {
        debug_assert!(!self.0.is_null());
        let mut len = 0;
        // SAFETY: the string is alive and unchanged for as long as `self` is borrowed.
        unsafe {
            let start = api!(RedisModule_StringPtrLen)(self.0, &mut len);
            std::slice::from_raw_parts(start.cast(), len)
        }
    }

    #[inline]
    fn unusual_double(&self) -> Option<f64> {
        let mut value = 0.0;
        // SAFETY: the string is alive.
        let status = unsafe { api!(RedisModule_StringToDouble)(self.0, &mut value) };
        // Valkey 9 reads no hexadecimal, but a primary that does may send it some.
        if status == OK { Some(value) } else { hexadecimal(self.bytes()) }
    }
}
