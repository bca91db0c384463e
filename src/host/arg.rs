//! The server's strings, as a command's arguments.

use std::ffi::c_int;

use redis_module::raw::RedisModuleString;

use super::api::OK;

/// One of a command's arguments. It is only ever borrowed from the server's own list.
#[repr(transparent)]
pub struct Arg(pub(super) *mut RedisModuleString);

impl Arg {
    /// # Safety
    ///
    /// `argv` holds `argc` strings, which outlive `'a`.
    pub(super) unsafe fn list<'a>(argv: *const Self, argc: c_int) -> &'a [Self] {
        match usize::try_from(argc) {
            // SAFETY: the caller's contract. An empty list may be a null pointer.
            Ok(len @ 1..) => unsafe { std::slice::from_raw_parts(argv, len) },
            _ => &[],
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let mut len = 0;
        // SAFETY: the string is alive and unchanged for as long as `self` is borrowed.
        unsafe {
            let start = api!(RedisModule_StringPtrLen)(self.0, &mut len);
            std::slice::from_raw_parts(start.cast(), len)
        }
    }

    /// Whether this is the keyword, in any case.
    pub fn is(&self, keyword: &str) -> bool {
        self.bytes().eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// By the server's rules.
    #[inline]
    pub fn integer(&self) -> Option<i64> {
        let mut value = 0;
        // SAFETY: the string is alive.
        (unsafe { api!(RedisModule_StringToLongLong)(self.0, &mut value) } == OK).then_some(value)
    }

    /// An integer that lies in `range`.
    pub fn integer_in<T: TryFrom<i64> + PartialOrd>(
        &self,
        range: impl std::ops::RangeBounds<T>,
    ) -> Option<T> {
        T::try_from(self.integer()?).ok().filter(|value| range.contains(value))
    }

    /// By the server's rules, so never NaN. Only unusual spellings take the server's slow parser.
    #[inline(always)]
    pub fn double(&self) -> Option<f64> {
        fast_float2::parse(self.bytes()).ok().filter(|value: &f64| value.is_normal()).or_else(
            || {
                let mut value = 0.0;
                // SAFETY: the string is alive.
                (unsafe { api!(RedisModule_StringToDouble)(self.0, &mut value) } == OK)
                    .then_some(value)
            },
        )
    }

    /// A number above 0 and below 1.
    pub fn ratio(&self) -> Option<f64> {
        self.double().filter(|&value| value > 0.0 && value < 1.0)
    }
}
