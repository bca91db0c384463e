//! What happens when a server loads the module.

use std::ffi::{CStr, c_int};

use ironbloom_core::embedding::VectorPath;
use redis_module::raw;

use super::api::{Context, FAILED, OK};
use super::arg::Arg;
use super::info::OWN_VERSION;
use super::registration::{self, Structure};
use super::{capabilities, clash, config, events, first_aof, info, inquiry, log, slots, valkey};

/// RedisBloom's name and a version of it, since clients choose their features by them.
const NAME: &CStr = c"bf";
const VERSION: c_int = 80800;

/// Defines the function by which a server loads the module, to serve these [`Structure`]s.
macro_rules! export_module {
    ($structures:expr) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn RedisModule_OnLoad(
            ctx: *mut redis_module::raw::RedisModuleCtx,
            argv: *const $crate::host::Arg,
            argc: std::ffi::c_int,
        ) -> std::ffi::c_int {
            // SAFETY: only a server calls this.
            unsafe { $crate::host::on_load(ctx, argv, argc, $structures) }
        }
    };
}
pub(crate) use export_module;

/// # Safety
///
/// The arguments are a server's loading context and the `loadmodule` line's arguments.
pub unsafe fn on_load(
    ctx: Context,
    argv: *const Arg,
    argc: c_int,
    structures: &[&Structure],
) -> c_int {
    let api_version = raw::REDISMODULE_APIVER_1 as c_int;
    // SAFETY: the caller's contract. This fills in the API even when the name is taken.
    let status = unsafe { raw::Export_RedisModule_Init(ctx, NAME.as_ptr(), VERSION, api_version) };
    // SAFETY: the caller's contract.
    let args = unsafe { Arg::list(argv, argc) };
    let result = if status == OK {
        load(ctx, args, structures)
    } else {
        // SAFETY: as above. It gives the log a name, and the server drops it when we fail.
        unsafe { api!(RedisModule_SetModuleAttribs)(ctx, c"ironbloom".as_ptr(), VERSION, 1) };
        Err(clash::cause())
    };
    result.inspect_err(|cause| log::cannot_load(ctx, cause)).map_or(FAILED, |()| OK)
}

fn load(ctx: Context, args: &[Arg], structures: &[&Structure]) -> Result<(), String> {
    if optional_api!(RedisModule_DefragAlloc).is_none() {
        return Err("it needs Redis 6.2 or later, or Valkey".into());
    }
    inquiry::init(ctx);
    log::report_panics();
    valkey::init();
    capabilities::declare(ctx);
    slots::watch_imports(ctx);
    VectorPath::best().activate();
    config::register(ctx, args)?;
    for structure in structures {
        registration::register(ctx, structure)?;
    }
    events::subscribe(ctx)?;
    info::register(ctx, structures.iter().map(|structure| structure.family).collect())?;
    first_aof::seed()?;
    clash::explain_later_failure();
    let path = VectorPath::active().name();
    log::notice(&format!("Ironbloom {OWN_VERSION} is loaded, on the {path} path"));
    Ok(())
}
