//! What the keys of one data structure have in common.

use std::ffi::CStr;

use super::command::Command;
use super::stats::Stats;
use super::types::Types;

/// One data structure and its commands.
pub struct Family {
    /// Its ACL category, and the prefix of its `INFO` fields.
    pub name: &'static str,
    /// The keyspace event for a new key.
    pub created: &'static CStr,
    pub commands: &'static [Command],
    pub types: fn(Types) -> Result<(), String>,
    pub stats: Stats,
}
