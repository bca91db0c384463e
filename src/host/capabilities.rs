//! What the module tells the server that it handles by itself.

use std::ffi::c_int;

use redis_module::raw;

use super::api::Context;
use super::valkey;

/// Closing a key does not mark it as modified, since many writes change nothing.
const CLOSES_SILENTLY: u32 = raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED;
/// Without it, Valkey 9 turns atomic slot migration off for the whole server.
const VALKEY_SLOT_MIGRATION: u32 = 1 << 5;

/// Each call replaces all that the last one said.
#[inline(always)]
fn set(ctx: Context, closing: u32) {
    let options = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
        | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD
        | if valkey::is_valkey() { VALKEY_SLOT_MIGRATION } else { 0 }
        | closing;
    // SAFETY: `ctx` is the loading context or a command's. The server only stores the number.
    unsafe { api!(RedisModule_SetModuleOptions)(ctx, options as c_int) };
}

#[inline(always)]
pub(super) fn declare(ctx: Context) {
    set(ctx, CLOSES_SILENTLY);
}

/// Runs `close`, and has the server mark the key that it closes as modified, for `WATCH` and
/// client caches. Asked to do so afterwards, Redis 8 would look the key up a second time.
#[inline(always)]
pub(super) fn closing_as_modified(ctx: Context, close: impl FnOnce()) {
    set(ctx, 0);
    close();
    declare(ctx);
}
