//! A cluster's hash slots.

use std::ffi::c_int;

use super::Arg;

/// Nothing before Redis 7.4 and Valkey 8.
pub(super) fn of(key: &Arg) -> Option<c_int> {
    let slot = optional_api!(RedisModule_ClusterKeySlot)?;
    // SAFETY: the string is alive.
    Some(unsafe { slot(key.0) } as c_int)
}
