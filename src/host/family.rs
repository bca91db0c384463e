//! What the keys of one data structure have in common.

use std::ffi::CStr;

use super::stats::Stats;

pub struct Family {
    /// Its ACL category, and the prefix of its `INFO` fields.
    pub(super) name: &'static str,
    /// The keyspace event for a new key.
    pub created: &'static CStr,
    pub(super) stats: Stats,
}

impl Family {
    pub const fn new(name: &'static str, created: &'static CStr) -> Self {
        Self { name, created, stats: Stats::new() }
    }
}
