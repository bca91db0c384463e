//! The server's log. It puts the name of a context's module before each line.

use std::ffi::CStr;

use super::api::{Context, c_string};
use super::inquiry::own_context;

fn log(ctx: Context, level: &CStr, message: &str) {
    let message = c_string(message);
    // SAFETY: the format is fixed, and takes the one C string. The context is alive, or null.
    unsafe { api!(RedisModule_Log)(ctx, level.as_ptr(), c"%s".as_ptr(), message.as_ptr()) };
}

pub fn notice(message: &str) {
    log(own_context(), c"notice", message);
}

pub fn warning(message: &str) {
    log(own_context(), c"warning", message);
}

/// Takes the loading context, since the module may not have come far enough to have its own.
pub fn cannot_load(ctx: Context, cause: &str) {
    log(ctx, c"warning", &format!("Ironbloom cannot load: {cause}"));
}

/// A panic may leave a value half written, so it ends the server, with its cause in the log.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        warning(&format!("Ironbloom {panic}"));
        std::process::abort();
    }));
}
