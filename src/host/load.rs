//! What happens when a server loads the module.

use std::ffi::{CStr, c_int};

use ironbloom_core::embedding::VectorPath;
use redis_module::raw;

use super::api::{Context, FAILED, OK};
use super::arg::Arg;
use super::info::OWN_VERSION;
use super::types::Types;
use super::{clash, config, dispatch, epoch, first_aof, info, inquiry, log, slots, valkey};
use crate::FAMILIES;

/// RedisBloom's name and a version of it, since clients choose their features by them.
const NAME: &CStr = c"bf";
const VERSION: c_int = 80800;

/// # Safety
///
/// Only a server may call this, with its loading context and the `loadmodule` line's arguments.
#[unsafe(no_mangle)]
unsafe extern "C" fn RedisModule_OnLoad(ctx: Context, argv: *const Arg, argc: c_int) -> c_int {
    // SAFETY: the caller's contract. This fills in the API even when the name is taken.
    let (status, args) = unsafe {
        let api_version = raw::REDISMODULE_APIVER_1 as c_int;
        (
            raw::Export_RedisModule_Init(ctx, NAME.as_ptr(), VERSION, api_version),
            Arg::list(argv, argc),
        )
    };
    let result = if status == OK {
        load(ctx, args)
    } else {
        // SAFETY: as above. It gives the log a name, and the server drops it when we fail.
        unsafe { api!(RedisModule_SetModuleAttribs)(ctx, c"ironbloom".as_ptr(), VERSION, 1) };
        Err(clash::cause())
    };
    result.inspect_err(|cause| log::cannot_load(ctx, cause)).map_or(FAILED, |()| OK)
}

fn load(ctx: Context, args: &[Arg]) -> Result<(), String> {
    if optional_api!(RedisModule_DefragAlloc).is_none() {
        return Err("it needs Redis 6.2 or later, or Valkey".into());
    }
    inquiry::init(ctx);
    log::report_panics();
    valkey::init();
    set_options(ctx);
    slots::watch_imports(ctx);
    VectorPath::best().activate();
    config::register(ctx, args)?;
    for family in FAMILIES {
        (family.types)(Types(ctx))?;
        dispatch::register(ctx, family)?;
    }
    epoch::watch_role(ctx)?;
    info::register(ctx)?;
    first_aof::seed()?;
    clash::explain_later_failure();
    let path = VectorPath::active().name();
    log::notice(&format!("Ironbloom {OWN_VERSION} is loaded, on the {path} path"));
    Ok(())
}

fn set_options(ctx: Context) {
    /// Without it, Valkey 9 turns atomic slot migration off for the whole server.
    const VALKEY_SLOT_MIGRATION: u32 = 1 << 5;
    let mut options = raw::REDISMODULE_OPTIONS_HANDLE_IO_ERRORS
        | raw::REDISMODULE_OPTION_NO_IMPLICIT_SIGNAL_MODIFIED
        | raw::REDISMODULE_OPTIONS_HANDLE_REPL_ASYNC_LOAD;
    if valkey::is_valkey() {
        options |= VALKEY_SLOT_MIGRATION;
    }
    // SAFETY: `ctx` is the loading context.
    unsafe { api!(RedisModule_SetModuleOptions)(ctx, options as c_int) };
}
