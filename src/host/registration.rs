//! Tells the server about a data structure: its types, commands, flags and ACL categories.

use super::api::{Context, OK, c_string, check};
use super::command::{Access, Command, Fast};
use super::dispatch::Route;
use super::family::Family;
use super::types::Types;
use super::{help, merge_keys};

/// One data structure and its commands.
pub struct Structure {
    pub family: &'static Family,
    pub types: fn(Types) -> Result<(), String>,
    pub commands: &'static [Route],
}

pub(super) fn register(ctx: Context, structure: &Structure) -> Result<(), String> {
    (structure.types)(Types(ctx))?;
    let name = structure.family.name;
    let own_category = if add_category(ctx, name) { name } else { "" };
    structure.commands.iter().try_for_each(|route| add_command(ctx, route, own_category))
}

/// Tells whether the server could.
fn add_category(ctx: Context, name: &str) -> bool {
    let Some(add) = optional_api!(RedisModule_AddACLCategory) else { return false };
    // SAFETY: the context is the loading one, and the server copies the name.
    unsafe { add(ctx, c_string(name).as_ptr()) == OK }
}

fn add_command(ctx: Context, route: &Route, own_category: &str) -> Result<(), String> {
    let command = route.command;
    let name = c_string(command.name);
    let flags = c_string(flags(command));
    let refused = || format!("the command {}; does another module have it?", command.name);
    // SAFETY: the context is the loading one, and the server copies the strings.
    let status = unsafe {
        api!(RedisModule_CreateCommand)(
            ctx,
            name.as_ptr(),
            Some(route.entry_point),
            flags.as_ptr(),
            1,
            1,
            1,
        )
    };
    check(status, refused)?;

    let Some(find) = optional_api!(RedisModule_GetCommand) else { return Ok(()) };
    // SAFETY: as above.
    let handle = unsafe { find(ctx, name.as_ptr()) };
    debug_assert!(!handle.is_null());
    // SAFETY: the command is ours, and a server that has `GetCommand` has `SetCommandInfo`.
    check(unsafe { help::describe(handle, command) }, refused)?;

    let Some(categorise) = optional_api!(RedisModule_SetCommandACLCategories) else {
        return Ok(());
    };
    let categories = c_string(categories(command, own_category));
    // SAFETY: the command is ours, and the server copies the string.
    check(unsafe { categorise(handle, categories.as_ptr()) }, refused)
}

fn flags(command: &Command) -> String {
    let access = match command.access {
        Access::Read => "readonly",
        Access::Shrink => "write",
        Access::Merge if merge_keys::are_asked_for() => "write deny-oom getkeys-api",
        Access::Write | Access::Merge => "write deny-oom",
    };
    let fast = if matches!(command.fast, Fast::Flag | Fast::Both) { " fast" } else { "" };
    format!("{access}{fast}")
}

fn categories(command: &Command, own_category: &str) -> String {
    let access = if command.access == Access::Read { "read" } else { "write" };
    let fast = if matches!(command.fast, Fast::Category | Fast::Both) { " fast" } else { "" };
    format!("{access}{fast} {own_category}").trim().into()
}
