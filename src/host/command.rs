//! A command's entry in its table: its handler, arity, flags, keys and help.

use std::ffi::c_int;

use super::arg::Arg;
use super::keys::Keys;
use super::reply::Reply;
use super::server::Server;
use crate::error::Result;
use crate::requests::syntax::Param;

/// One run of a command.
pub struct Call<'c> {
    /// The first argument, which is always a key.
    pub key: &'c Arg,
    /// Those after it. There are as many as the arity asks for.
    pub args: &'c [Arg],
    pub keys: Keys<'c>,
    pub reply: Reply<'c>,
    pub server: Server<'c>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// May take memory, so it is refused above `maxmemory`.
    Write,
    /// A write that takes no memory to speak of.
    Shrink,
    /// A write with a count of source keys after the destination.
    Merge,
}

/// Where a command is called fast. RedisBloom's flags and ACL categories disagree, and users'
/// rules depend on the categories, so both are kept as they are there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fast {
    No,
    /// The flag in `COMMAND INFO`, which also names its event in the latency monitor.
    Flag,
    /// The ACL category `@fast`.
    Category,
    Both,
}

pub struct Command {
    pub name: &'static str,
    pub access: Access,
    pub fast: Fast,
    /// As in `COMMAND INFO`: the name counts, and a negative number is a minimum.
    pub arity: c_int,
    /// It either replies or fails, never both.
    pub run: fn(Call) -> Result,
    pub summary: &'static str,
    /// Those after the key.
    pub params: &'static [Param],
}
