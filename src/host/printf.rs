//! Numbers as the C library writes them.

use std::ffi::CStr;

/// As C's `%g` writes it.
pub fn general_format(value: f64) -> String {
    let mut text = [0_u8; 32];
    // SAFETY: the format takes the one double, and the length bounds the write.
    unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), c"%g".as_ptr(), value) };
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
}
