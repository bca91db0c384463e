use std::ffi::CStr;
use std::ptr::null_mut;

use super::c_string;

fn log(level: &CStr, message: &str) {
    let message = c_string(message);
    // SAFETY: the format is fixed, and takes the one C string. No context is needed.
    unsafe { api!(RedisModule_Log)(null_mut(), level.as_ptr(), c"%s".as_ptr(), message.as_ptr()) };
}

pub fn notice(message: &str) {
    log(c"notice", message);
}

pub fn warning(message: &str) {
    log(c"warning", message);
}

/// A panic may leave a value half written, so it ends the server, with its cause in the log.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        warning(&format!("Ironbloom {panic}"));
        std::process::abort();
    }));
}
