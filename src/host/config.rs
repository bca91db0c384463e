//! Offers the settings on the `loadmodule` line and, from Redis 7 on, to `CONFIG`.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::{self, RedisModuleString};

use super::api::{Context, FAILED, OK, c_string, check, new_string};
use super::arg::Arg;
use crate::error::quoted;
use crate::requests::argument::Argument;
use crate::settings::{self, Setting};

/// The server borrows a setting's text and copies it at once, so only the latest is kept.
static LENT: AtomicPtr<RedisModuleString> = AtomicPtr::new(null_mut());

pub(super) fn register(ctx: Context, args: &[Arg]) -> Result<(), String> {
    for pair in args.chunks(2) {
        let name = pair[0].bytes();
        let setting =
            settings::named(name).ok_or_else(|| format!("{} is not a setting", quoted(name)))?;
        setting
            .set(pair.get(1).ok_or_else(|| format!("{} needs a value", setting.name))?.bytes())?;
    }
    let Some(register) = optional_api!(RedisModule_RegisterStringConfig) else { return Ok(()) };
    // Only Redis 8 has unprefixed names. On Valkey, the flag's bit means something else.
    let flags = optional_api!(RedisModule_LoadDefaultConfigs)
        .map_or(0, |_| raw::REDISMODULE_CONFIG_UNPREFIXED);
    for setting in settings::ALL {
        // The line's values become the defaults, so that a rewritten configuration overrides them.
        let (name, default) = (c_string(setting.name), c_string(setting.text()));
        let private = std::ptr::from_ref(setting).cast_mut().cast();
        // SAFETY: the server copies the strings, and `private` is a static that is only read.
        let status = unsafe {
            register(
                ctx,
                name.as_ptr(),
                default.as_ptr(),
                flags,
                Some(get),
                Some(set),
                None,
                private,
            )
        };
        check(status, || format!("the setting {}", setting.name))?;
    }
    // SAFETY: `ctx` is the loading context.
    check(unsafe { api!(RedisModule_LoadConfigs)(ctx) }, || "a setting's value".into())
}

unsafe extern "C" fn get(_name: *const c_char, setting: *mut c_void) -> *mut RedisModuleString {
    // SAFETY: `setting` is what `register` gave, and the last string is no longer borrowed.
    unsafe {
        let text = new_string((*setting.cast::<Setting>()).text().as_bytes());
        let last = LENT.swap(text, Relaxed);
        if !last.is_null() {
            api!(RedisModule_FreeString)(null_mut(), last);
        }
        text
    }
}

unsafe extern "C" fn set(
    _name: *const c_char,
    value: *mut RedisModuleString,
    setting: *mut c_void,
    error: *mut *mut RedisModuleString,
) -> c_int {
    // SAFETY: `setting` is what `register` gave. The server frees the message.
    unsafe {
        let Err(message) = (*setting.cast::<Setting>()).set(Arg(value).bytes()) else { return OK };
        *error = new_string(message.as_bytes());
        FAILED
    }
}
