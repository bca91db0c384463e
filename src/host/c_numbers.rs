//! Numbers as the C library writes and reads them.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

/// As C's `%g` writes it.
pub fn general_format(value: f64) -> String {
    let mut text = [0_u8; 32];
    // SAFETY: the format takes the one double, and the length bounds the write.
    unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), c"%g".as_ptr(), value) };
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
}

/// A finite number such as `0x1.8p3`, if that is all of `text`.
#[cold]
pub(super) fn hexadecimal(text: &[u8]) -> Option<f64> {
    let ([b'+' | b'-', b'0', b'x' | b'X', ..] | [b'0', b'x' | b'X', ..]) = text else {
        return None;
    };
    let (terminated, mut end) = (CString::new(text).ok()?, null_mut());
    // SAFETY: it reads a C string, and leaves `end` pointing into it.
    let (value, is_whole) = unsafe { (libc::strtod(terminated.as_ptr(), &mut end), *end == 0) };
    (is_whole && value.is_finite()).then_some(value)
}
