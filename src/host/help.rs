//! `COMMAND DOCS`, from which redis-cli takes its hints, and the key specs that ACLs read.

use std::ffi::{CString, c_char, c_int};
use std::mem::zeroed;
use std::ptr::{null, null_mut};

use redis_module::raw::{self, RedisModuleCommandArg, RedisModuleCommandKeySpec};

use super::api::c_string;
use super::command::{Access, Command};

/// One parameter of a command.
#[derive(Clone, Copy)]
pub struct Param {
    name: &'static str,
    kind: raw::RedisModuleCommandArgType,
    token: Option<&'static str>,
    flags: u32,
    parts: &'static [Self],
}

impl Param {
    const fn new(name: &'static str, kind: raw::RedisModuleCommandArgType) -> Self {
        Self { name, kind, token: None, flags: 0, parts: &[] }
    }

    pub const fn key(name: &'static str) -> Self {
        Self::new(name, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY)
    }

    pub const fn string(name: &'static str) -> Self {
        Self::new(name, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING)
    }

    pub const fn integer(name: &'static str) -> Self {
        Self::new(name, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER)
    }

    pub const fn double(name: &'static str) -> Self {
        Self::new(name, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_DOUBLE)
    }

    pub const fn keyword(token: &'static str) -> Self {
        Self::new(token, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN)
            .after(token)
    }

    pub const fn one_of(name: &'static str, parts: &'static [Self]) -> Self {
        Self { parts, ..Self::new(name, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF) }
    }

    pub const fn group(name: &'static str, parts: &'static [Self]) -> Self {
        Self { parts, ..Self::new(name, raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK) }
    }

    pub const fn after(self, token: &'static str) -> Self {
        Self { token: Some(token), ..self }
    }

    pub const fn optional(self) -> Self {
        Self { flags: self.flags | raw::REDISMODULE_CMD_ARG_OPTIONAL, ..self }
    }

    /// `[TOKEN value]`
    pub const fn option(self, token: &'static str) -> Self {
        self.after(token).optional()
    }

    pub const fn many(self) -> Self {
        Self { flags: self.flags | raw::REDISMODULE_CMD_ARG_MULTIPLE, ..self }
    }
}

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
        for param in params {
            let is_key = param.kind == Param::key("").kind;
            self.keys += c_int::from(is_key);
            list.push(RedisModuleCommandArg {
                name: self.string(&param.name.to_lowercase()),
                type_: param.kind,
                key_spec_index: if is_key { self.keys - 1 } else { -1 },
                token: param.token.map_or(null(), |token| self.string(token)),
                flags: param.flags as c_int,
                subargs: if param.parts.is_empty() { null_mut() } else { self.list(param.parts) },
                ..blank
            });
        }
        list.push(blank);
        let start = list.as_mut_ptr();
        self.lists.push(list);
        start
    }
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
