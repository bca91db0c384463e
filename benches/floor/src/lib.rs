//! The floor: commands that take the same arguments as ours, open the key and answer zeros.
//!
//! `FLOOR.ONE` answers one, `FLOOR.EACH` one for each argument, `FLOOR.PAIRS` one for each two,
//! and `FLOOR.OK` a status.

#![allow(unsafe_code)]

use std::ffi::c_int;

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

const ONE: c_int = 0;
const STATUS: c_int = -1;

unsafe extern "C" fn answer<const EVERY: c_int>(
    ctx: *mut RedisModuleCtx,
    argv: *mut *mut RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: the server gives a valid context and `argc` strings, and has filled in the API.
    unsafe {
        if argc < 2 {
            return raw::RedisModule_WrongArity.unwrap()(ctx);
        }
        let key =
            raw::RedisModule_OpenKey.unwrap()(ctx, *argv.add(1), raw::REDISMODULE_READ as c_int);
        let zero = raw::RedisModule_ReplyWithLongLong.unwrap();
        match EVERY {
            ONE => _ = zero(ctx, 0),
            STATUS => _ = raw::RedisModule_ReplyWithSimpleString.unwrap()(ctx, c"OK".as_ptr()),
            _ => {
                let count = (argc - 2) / EVERY;
                raw::RedisModule_ReplyWithArray.unwrap()(ctx, count.into());
                (0..count).for_each(|_| _ = zero(ctx, 0));
            }
        }
        raw::RedisModule_CloseKey.unwrap()(key.cast());
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn RedisModule_OnLoad(ctx: *mut RedisModuleCtx) -> c_int {
    let commands: [(_, raw::RedisModuleCmdFunc); 4] = [
        (c"floor.one", Some(answer::<ONE>)),
        (c"floor.each", Some(answer::<1>)),
        (c"floor.pairs", Some(answer::<2>)),
        (c"floor.ok", Some(answer::<STATUS>)),
    ];
    // SAFETY: the server gives its loading context, and copies the strings.
    unsafe {
        let mut status = raw::Export_RedisModule_Init(ctx, c"floor".as_ptr(), 1, 1);
        for (name, run) in commands {
            status |= raw::RedisModule_CreateCommand.unwrap()(
                ctx,
                name.as_ptr(),
                run,
                c"readonly".as_ptr(),
                1,
                1,
                1,
            );
        }
        status
    }
}
