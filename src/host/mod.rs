//! A thin, safe layer over the server's module API.
//!
//! It uses `redis-module` for its bindings and start-up only. That crate's wrappers copy every
//! argument, treat keys as text, and abort on Redis 6.2.
//!
//! The safety argument that most blocks here share: the server calls us on its main thread, with
//! a context and pointers that stay valid until we return, and none is kept beyond that. Only
//! `free` runs elsewhere, on a value that nothing else can reach.

/// A function that every supported server has. Use it inside the call's `unsafe` block.
macro_rules! api {
    ($name:ident) => {
        redis_module::raw::$name.unwrap()
    };
}

/// A function that newer servers have. Versions say nothing, since Valkey reports its own.
macro_rules! optional_api {
    ($name:ident) => {
        // SAFETY: the pointer is written once, before the module does anything.
        unsafe { redis_module::raw::$name }
    };
}

mod allocator;
mod aof;
mod arg;
mod clash;
mod config;
mod control_group;
mod dispatch;
mod epoch;
mod eviction;
mod first_aof;
mod help;
mod info;
mod inquiry;
mod keys;
mod limits;
mod log;
mod machine;
mod merge_keys;
mod replay;
mod reply;
mod sample;
mod server;
mod slots;
mod snapshot;
mod types;

use std::ffi::{CStr, CString, c_int};

use ironbloom_core::embedding::VectorPath;
use redis_module::raw::{self, RedisModuleCtx};

pub use self::aof::Aof;
pub use self::arg::{Arg, general_format};
pub use self::dispatch::{Access, Call, Command, Fast};
pub use self::epoch::{Epoch, random};
pub use self::help::Param;
pub use self::info::{Stats, count_full};
pub use self::keys::{Entry, Keys, Ref};
pub use self::replay::{Line, Replay};
pub use self::reply::Reply;
pub use self::server::Server;
pub use self::types::{Stored, TypeSlots, Types};
use crate::FAMILIES;

type Context = *mut RedisModuleCtx;

const OK: c_int = raw::REDISMODULE_OK as c_int;
const FAILED: c_int = raw::REDISMODULE_ERR as c_int;

/// RedisBloom's name and a version of it, since clients choose their features by them.
const NAME: &CStr = c"bf";
const VERSION: c_int = 80800;
const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

/// One data structure and its commands.
pub struct Family {
    /// Its ACL category, and the prefix of its `INFO` fields.
    pub name: &'static str,
    /// The keyspace event for a new key.
    pub created: &'static CStr,
    pub commands: &'static [Command],
    pub types: fn(Types) -> Result<(), String>,
    pub stats: Stats,
}

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_else(|_| c"(text with a NUL)".into())
}

fn check(status: c_int, what: impl FnOnce() -> String) -> Result<(), String> {
    if status == OK { Ok(()) } else { Err(format!("the server refused {}", what())) }
}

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
    server::init();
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
    if server::is_valkey() {
        options |= VALKEY_SLOT_MIGRATION;
    }
    // SAFETY: `ctx` is the loading context.
    unsafe { api!(RedisModule_SetModuleOptions)(ctx, options as c_int) };
}
