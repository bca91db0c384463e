//! `COMMAND DOCS`, from which redis-cli takes its hints, and the key specs that ACLs read.

use std::ffi::{CString, c_char, c_int};
use std::mem::zeroed;
use std::ptr::{null, null_mut};

use redis_module::raw::{self, RedisModuleCommandArg, RedisModuleCommandKeySpec};

use super::api::c_string;
use super::command::{Access, Command};
use crate::requests::syntax::{Kind, Param};

/// Keeps strings and lists alive until the server has copied them.
#[derive(Default)]
struct Arena {
    strings: Vec<CString>,
    lists: Vec<Vec<RedisModuleCommandArg>>,
    keys: c_int,
}

impl Arena {
    fn string(&mut self, text: &str) -> *const c_char {
        self.strings.push(c_string(text));
        self.strings[self.strings.len() - 1].as_ptr()
    }

    fn list(&mut self, params: &[Param]) -> *mut RedisModuleCommandArg {
        // SAFETY: the fields are pointers and integers. All zeros ends a list.
        let blank: RedisModuleCommandArg = unsafe { zeroed() };
        let mut list = Vec::new();
        for param in spelled_out(params) {
            let is_key = matches!(param.kind, Kind::Key);
            self.keys += c_int::from(is_key);
            list.push(RedisModuleCommandArg {
                name: self.string(&param.name.to_lowercase()),
                type_: type_code(param.kind),
                key_spec_index: if is_key { self.keys - 1 } else { -1 },
                token: if param.keyword.is_empty() { null() } else { self.string(param.keyword) },
                flags: flags(param),
                subargs: match param.kind {
                    Kind::OneOf(parts) | Kind::Group(parts) => self.list(parts),
                    _ => null_mut(),
                },
                ..blank
            });
        }
        list.push(blank);
        let start = list.as_mut_ptr();
        self.lists.push(list);
        start
    }
}

fn spelled_out(params: &[Param]) -> Vec<Param> {
    let expand = |param: &Param| match param.kind {
        Kind::Listed(list) => spelled_out(&list()),
        _ => vec![*param],
    };
    params.iter().flat_map(expand).collect()
}

fn type_code(kind: Kind) -> raw::RedisModuleCommandArgType {
    match kind {
        Kind::Key => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY,
        Kind::String => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING,
        Kind::Integer => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER,
        Kind::Double => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_DOUBLE,
        Kind::Flag => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN,
        Kind::OneOf(_) => raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF,
        Kind::Group(_) | Kind::Listed(_) => {
            raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK
        }
    }
}

fn flags(param: Param) -> c_int {
    let optional = if param.is_optional { raw::REDISMODULE_CMD_ARG_OPTIONAL } else { 0 };
    let repeated = if param.is_repeated { raw::REDISMODULE_CMD_ARG_MULTIPLE } else { 0 };
    (optional | repeated) as c_int
}

pub(super) fn key_flags(access: Access) -> u32 {
    let write = raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE;
    match access {
        Access::Read => raw::REDISMODULE_CMD_KEY_RO | raw::REDISMODULE_CMD_KEY_ACCESS,
        Access::Write | Access::Shrink => write,
        Access::Merge => write | raw::REDISMODULE_CMD_KEY_ACCESS,
    }
}

/// The key, a merge's sources, and zeros to end the list.
fn key_specs(access: Access) -> [RedisModuleCommandKeySpec; 3] {
    // SAFETY: the fields are pointers, integers and unions of them.
    let mut specs: [RedisModuleCommandKeySpec; 3] = unsafe { zeroed() };
    let mut begin = |index: usize, access| {
        specs[index].flags = key_flags(access).into();
        specs[index].begin_search_type =
            raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
        specs[index].bs.index.pos = index as c_int + 1;
    };
    begin(0, access);
    if access == Access::Merge {
        begin(1, Access::Read);
        specs[1].find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_KEYNUM;
        (specs[1].fk.keynum.firstkey, specs[1].fk.keynum.keystep) = (1, 1);
    }
    specs
}

/// # Safety
///
/// `handle` is a command of this module, on a server that has `SetCommandInfo`.
pub(super) unsafe fn describe(handle: *mut raw::RedisModuleCommand, command: &Command) -> c_int {
    let version = raw::RedisModuleCommandInfoVersion {
        version: 1,
        sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
        sizeof_keyspec: size_of::<RedisModuleCommandKeySpec>(),
        sizeof_arg: size_of::<RedisModuleCommandArg>(),
    };
    let (mut arena, mut key_specs) = (Arena::default(), key_specs(command.access));
    let key = Param::key(if command.access == Access::Merge { "destination" } else { "key" });
    let info = raw::RedisModuleCommandInfo {
        version: &version,
        summary: arena.string(command.summary),
        complexity: null(),
        since: null(),
        history: null_mut(),
        tips: null(),
        arity: command.arity,
        key_specs: key_specs.as_mut_ptr(),
        args: arena.list(&[&[key], command.params].concat()),
    };
    // SAFETY: the caller's contract. Everything that `info` points to outlives the call.
    unsafe { api!(RedisModule_SetCommandInfo)(handle, &info) }
}
