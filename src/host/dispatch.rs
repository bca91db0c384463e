//! The command table: one entry gives a command's handler, arity, flags, keys and help.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::sync::OnceLock;

use redis_module::raw::{self, RedisModuleString};

use super::api::{Context, OK, c_string, check};
use super::arg::Arg;
use super::command::{Access, Call, Command};
use super::family::Family;
use super::keys::Keys;
use super::reply::Reply;
use super::server::Server;
use super::{help, merge_keys};
use crate::error::Error;

type Entry = unsafe extern "C" fn(Context, *mut *mut RedisModuleString, c_int) -> c_int;

/// The server tells a handler nothing about its command, so each has an entry point of its own.
macro_rules! entries {
    ($($row:literal)*) => { [$([
        entry::<{ 8 * $row }>, entry::<{ 8 * $row + 1 }>, entry::<{ 8 * $row + 2 }>,
        entry::<{ 8 * $row + 3 }>, entry::<{ 8 * $row + 4 }>, entry::<{ 8 * $row + 5 }>,
        entry::<{ 8 * $row + 6 }>, entry::<{ 8 * $row + 7 }>,
    ]),*] };
}

static ENTRIES: [[Entry; 8]; 10] = entries!(0 1 2 3 4 5 6 7 8 9);
static COMMANDS: [OnceLock<&Command>; 80] = [const { OnceLock::new() }; 80];

unsafe extern "C" fn entry<const SLOT: usize>(
    ctx: Context,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the server gives `argc` strings that outlive this call.
    run(ctx, SLOT, unsafe { Arg::list(argv.cast(), argc) });
    OK
}

#[inline(never)]
fn run(ctx: Context, slot: usize, argv: &[Arg]) {
    let command = COMMANDS[slot].get().expect("a registered command");
    let is_merge = command.access == Access::Merge;
    if is_merge && merge_keys::report_if_asked(ctx, argv) {
        return;
    }
    let (reply, argc) = (Reply(ctx, PhantomData), argv.len() as c_int);
    // Redis 6.2 does not check a module's arities.
    let result = match argv {
        [_, key, args @ ..] if argc == command.arity || (1..=argc).contains(&-command.arity) => {
            let (keys, server) = (Keys(ctx, PhantomData), Server(ctx, &argv[1..]));
            let routed = if is_merge { merge_keys::check_slots(server, argv) } else { Ok(()) };
            routed.and_then(|()| (command.run)(Call { key, args, keys, reply, server }))
        }
        _ => Err(Error::Arity),
    };
    match result {
        Ok(()) => {}
        Err(Error::Arity) => {
            reply.error(&format!("{} for '{}' command", Error::Arity, command.name).into())
        }
        Err(error) => reply.error(&error),
    }
}

pub(super) fn register(ctx: Context, family: &Family) -> Result<(), String> {
    let category = c_string(family.name);
    // SAFETY: the context is the loading one, and the server copies the name.
    let add_category =
        |add: unsafe extern "C" fn(_, _) -> _| unsafe { add(ctx, category.as_ptr()) } == OK;
    let has_category = optional_api!(RedisModule_AddACLCategory).is_some_and(add_category);
    for command in family.commands {
        let slot = COMMANDS.iter().position(|slot| slot.set(command).is_ok());
        let entry = ENTRIES.as_flattened()[slot.ok_or("the command table is full")?];
        let (flags, categories) = match command.access {
            Access::Read => ("readonly", "read"),
            Access::Shrink => ("write", "write"),
            Access::Merge if merge_keys::are_asked_for() => ("write deny-oom getkeys-api", "write"),
            Access::Write | Access::Merge => ("write deny-oom", "write"),
        };
        let (fast_flag, fast_category) = match command.fast {
            Fast::No => ("", ""),
            Fast::Flag => (" fast", ""),
            Fast::Category => ("", " fast"),
            Fast::Both => (" fast", " fast"),
        };
        let (name, flags) = (c_string(command.name), c_string(format!("{flags}{fast_flag}")));
        let refused = || format!("the command {}; does another module have it?", command.name);
        // SAFETY: the context is the loading one, and the server copies the strings.
        unsafe {
            let create = api!(RedisModule_CreateCommand);
            check(create(ctx, name.as_ptr(), Some(entry), flags.as_ptr(), 1, 1, 1), refused)?;
            let Some(find) = raw::RedisModule_GetCommand else { continue };
            let handle = find(ctx, name.as_ptr());
            check(help::describe(handle, command), refused)?;
            let Some(categorise) = raw::RedisModule_SetCommandACLCategories else { continue };
            let own = if has_category { family.name } else { "" };
            check(
                categorise(
                    handle,
                    c_string(format!("{categories}{fast_category} {own}").trim()).as_ptr(),
                ),
                refused,
            )?;
        }
    }
    Ok(())
}
