//! `SCANDUMP` and `LOADCHUNK`, for both kinds of filter.

use std::ffi::CStr;

use ironbloom_core::transfer::{self, Chunked, Partial};
use ironbloom_core::{Error as CoreError, Layout};

use super::{EXISTS, NOT_FOUND};
use crate::error::{Error, Result};
use crate::host::{Call, Param, Replay, Reply, Stored};

pub const DUMP_PARAMS: &[Param] = &[Param::integer("iterator")];
pub const LOAD_PARAMS: &[Param] = &[Param::integer("iterator"), Param::string("data")];

/// Implements [`Stored`] for a filter and for a half-loaded one. AOFs hold both as chunks.
macro_rules! stored_in_chunks {
    ($type:ty, $command:literal) => {
        $crate::commands::stored!(
            $type,
            fn partial_slots() -> Option<&'static $crate::host::TypeSlots> {
                Some(ironbloom_core::transfer::Partial::<Self>::slots())
            },
            fn rewrite(&self, aof: &mut $crate::host::Aof) {
                let emit = |cursor, chunk: &[u8]| aof.emit($command, cursor, chunk);
                ironbloom_core::transfer::dump_all(self, usize::MAX, emit);
            }
        );
        $crate::commands::stored!(
            ironbloom_core::transfer::Partial<$type>,
            fn rewrite(&self, aof: &mut $crate::host::Aof) {
                self.dump_all(|cursor, chunk| aof.emit($command, cursor, chunk));
            }
        );
    };
}
pub(super) use stored_in_chunks;

/// Replies with the chunk after `cursor`. `end` writes what stands for the chunk after the last.
pub fn dump(filter: Option<&impl Chunked>, cursor: u64, reply: Reply, end: fn(Reply)) -> Result {
    let chunk = filter.map(|filter| transfer::dump(filter, cursor)).transpose()?.flatten();
    reply.array(2);
    reply.integer(chunk.as_ref().map_or(0, |(cursor, _)| *cursor));
    chunk.map_or_else(|| end(reply), |(_, chunk)| reply.bytes(chunk));
    Ok(())
}

/// Takes a header at cursor 1, and a chunk at any later one.
pub fn load<T>(call: Call, cursor: u64, event: &CStr, bad_header: &'static str) -> Result
where
    T: Chunked + Stored,
    Partial<T>: Stored,
{
    let Call { key, args, mut keys, reply, server } = call;
    let data = args[1].bytes();
    match keys.write::<T>(key) {
        Ok(mut entry) => match entry.get() {
            // A snapshot from RedisBloom does not say that a filter is only half loaded.
            Some(filter)
                if cursor > 1 && filter.layout() == Layout::RedisBloom && server.is_replaying() =>
            {
                transfer::overwrite(filter, cursor, data)?;
                entry.commit(event, Replay::verbatim);
                return reply.ok();
            }
            Some(_) => return Err(EXISTS.into()),
            None if cursor > 1 => return Err(NOT_FOUND.into()),
            None => {}
        },
        Err(Error::Incomplete) => {}
        Err(error) => return Err(error),
    }

    let mut entry = keys.write::<Partial<T>>(key)?;
    let begin = || match Partial::begin(data, &server) {
        Err(CoreError::Corrupt(_)) => Err(Error::from(bad_header)),
        other => Ok(other?),
    };
    match entry.get() {
        None => _ = entry.create(begin()?),
        Some(partial) if cursor == 1 => *partial = begin()?,
        Some(partial) => {
            partial.receive(cursor, data, server.is_replaying())?;
            if partial.is_complete() {
                entry.convert(Partial::finish);
            }
        }
    }
    entry.commit(event, Replay::verbatim);
    reply.ok()
}
