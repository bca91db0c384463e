//! From the server's call to a command's handler.

use std::ffi::c_int;
use std::marker::PhantomData;

use redis_module::raw::RedisModuleString;

use super::api::{Context, OK};
use super::arg::Arg;
use super::command::{Access, Call, Command};
use super::keys::Keys;
use super::merge_keys;
use super::reply::Reply;
use super::server::Server;
use crate::error::{Error, Result};

type EntryPoint = unsafe extern "C" fn(Context, *mut *mut RedisModuleString, c_int) -> c_int;

/// A type that stands for one command. [`command_table`] makes them.
pub trait Declared {
    const COMMAND: &Command;
}

/// The server tells a handler nothing about its command, so each has an entry point of its own.
pub struct Route {
    pub(super) command: &'static Command,
    pub(super) entry_point: EntryPoint,
}

impl Route {
    pub const fn to<D: Declared>() -> Self {
        Self { command: D::COMMAND, entry_point: entry_point::<D> }
    }
}

/// Turns a list of [`Command`]s, of any length, into [`Route`]s.
macro_rules! command_table {
    ($($command:expr),* $(,)?) => {
        &[$({
            struct This;
            impl $crate::host::Declared for This {
                const COMMAND: &$crate::host::Command = &$command;
            }
            $crate::host::Route::to::<This>()
        }),*]
    };
}
pub(crate) use command_table;

unsafe extern "C" fn entry_point<D: Declared>(
    ctx: Context,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the server gives `argc` strings that outlive this call.
    let argv = unsafe { Arg::list(argv.cast(), argc) };
    if let Err(error) = run(ctx, D::COMMAND, argv) {
        refuse(ctx, D::COMMAND, error);
    }
    OK
}

/// Inlined, so that each entry point keeps only the checks that its command needs.
#[inline(always)]
fn run(ctx: Context, command: &Command, argv: &[Arg]) -> Result {
    let is_merge = command.access == Access::Merge;
    if is_merge && merge_keys::report_if_asked(ctx, argv) {
        return Ok(());
    }
    // Redis 6.2 does not check a module's arities.
    let named = command.arity.unsigned_abs() as usize;
    let has_arity = if command.arity < 0 { argv.len() >= named } else { argv.len() == named };
    let ([_, key, args @ ..], true) = (argv, has_arity) else { return Err(Error::Arity) };
    let server = Server { ctx, arguments: &argv[1..] };
    if is_merge {
        merge_keys::check_slots(server, argv)?;
    }
    (command.run)(Call {
        key,
        args,
        keys: Keys(ctx, PhantomData),
        reply: Reply(ctx, PhantomData),
        server,
    })
}

#[cold]
fn refuse(ctx: Context, command: &Command, error: Error) {
    let error = match error {
        Error::Arity => format!("{error} for '{}' command", command.name).into(),
        other => other,
    };
    Reply(ctx, PhantomData).error(&error);
}
