//! Makes a merge's sources count as keys, for ACLs and for a cluster.
//!
//! Servers before Redis 7.4 and Valkey 8 have to ask the command for them. Later ones may ask on an
//! IO thread, which corrupts the server, so they are never invited to. They find the sources by the
//! key specs, but not all of them route by those, so the slots are compared here.

use std::ffi::c_int;

use redis_module::raw;

use super::api::Context;
use super::arg::Arg;
use super::command::Access;
use super::server::Server;
use super::{help, slots};
use crate::error::Result;
use crate::requests::sender::Sender;
use crate::requests::sources;

const DESTINATION: usize = 1;
const COUNT: usize = 2;

/// Whether merges take the flag `getkeys-api`.
pub(super) fn are_asked_for() -> bool {
    optional_api!(RedisModule_ClusterKeySlot).is_none()
}

/// Their positions. There are none if the count is wrong, which the command then refuses.
fn source_positions(argv: &[Arg]) -> std::ops::Range<usize> {
    let counted = argv.get(COUNT..).unwrap_or_default();
    let count = sources::parse(counted).map_or(0, |sources| sources.keys.len());
    COUNT + 1..COUNT + 1 + count
}

/// Answers the server if it is only asking. Such a call has no client, and unchecked arguments.
pub(super) fn report_if_asked(ctx: Context, argv: &[Arg]) -> bool {
    // SAFETY: the context is this call's.
    if unsafe { api!(RedisModule_IsKeysPositionRequest)(ctx) } == 0 {
        return false;
    }
    let destination = argv.get(DESTINATION).map(|_| (DESTINATION, Access::Merge));
    let sources = source_positions(argv).map(|position| (position, Access::Read));
    for (position, access) in destination.into_iter().chain(sources) {
        let (position, flags) = (position as c_int, help::key_flags(access) as c_int);
        // SAFETY: the context is this request's, and the position is an argument's.
        unsafe {
            match raw::RedisModule_KeyAtPosWithFlags {
                Some(report) => report(ctx, position, flags),
                None => api!(RedisModule_KeyAtPos)(ctx, position),
            }
        }
    }
    true
}

pub(super) fn check_slots(server: Server, argv: &[Arg]) -> Result {
    if !server.has_flag(raw::REDISMODULE_CTX_FLAGS_CLUSTER) || server.must_be_obeyed() {
        return Ok(());
    }
    let slot = slots::of(&argv[DESTINATION]);
    match source_positions(argv).all(|position| slots::of(&argv[position]) == slot) {
        true => Ok(()),
        false => Err("CROSSSLOT Keys in request don't hash to the same slot".into()),
    }
}
