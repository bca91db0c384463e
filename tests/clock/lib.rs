//! Preloaded into a server, this moves its wall clock by the seconds in the file `CLOCK_FILE`.
//!
//! It allocates nothing, since the server's allocator may itself ask the time.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

fn offset_seconds() -> Option<i64> {
    let mut text = [0_u8; 32];
    // SAFETY: the name is a C string or null, and the read is bounded by the buffer.
    let len = unsafe {
        let file = libc::open(libc::getenv(c"CLOCK_FILE".as_ptr()), libc::O_RDONLY);
        let len = libc::read(file, text.as_mut_ptr().cast(), text.len());
        libc::close(file);
        len
    };
    str::from_utf8(&text[..len.try_into().ok()?]).ok()?.parse().ok()
}

/// # Safety
///
/// `time` may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gettimeofday(time: *mut libc::timeval, _zone: *mut c_void) -> c_int {
    let real = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    let tv_sec = real.as_secs() as i64 + offset_seconds().unwrap_or(0);
    // SAFETY: the caller's contract.
    unsafe { time.write(libc::timeval { tv_sec, tv_usec: real.subsec_micros().into() }) };
    0
}
