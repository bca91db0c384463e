//! `SCANDUMP` and `LOADCHUNK`, for both kinds of filter.

use std::ffi::CStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use ironbloom_core::embedding::chunks::{self, Chunked, Dump, Partial};
use ironbloom_core::{Error as CoreError, Layout};

use super::dumps::{OpenDump, Reader, open_dumps};
use super::{EXISTS, NOT_FOUND};
use crate::error::{Error, Result};
use crate::host::{Call, Entry, Param, Ref, Replay, Reply, Stored};

pub const DUMP_PARAMS: &[Param] = &[Param::integer("iterator")];
pub const LOAD_PARAMS: &[Param] = &[Param::integer("iterator"), Param::string("data")];

/// Implements [`Stored`] for a filter and for a half-loaded one. AOFs hold both as chunks.
macro_rules! stored_in_chunks {
    ($type:ty, $command:literal) => {
        $crate::commands::stored!(
            $type,
            fn partial_slots() -> Option<&'static $crate::host::TypeSlots> {
                Some(ironbloom_core::embedding::chunks::Partial::<Self>::slots())
            },
            fn rewrite(&self, aof: &mut $crate::host::Aof) {
                let emit = |cursor, chunk: &[u8]| aof.emit($command, cursor, chunk);
                ironbloom_core::embedding::chunks::dump_all(self, emit);
            }
        );
        $crate::commands::stored!(
            ironbloom_core::embedding::chunks::Partial<$type>,
            fn rewrite(&self, aof: &mut $crate::host::Aof) {
                self.dump_all(|cursor, chunk| aof.emit($command, cursor, chunk));
            }
        );
    };
}
pub(super) use stored_in_chunks;

/// Replies with the chunk after `cursor`. `end` writes what stands for the chunk after the last.
pub fn dump<T: Chunked>(call: &Call, filter: &Ref<T>, cursor: u64, end: fn(Reply)) -> Result {
    let Call { key, reply, server, .. } = *call;
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((server.database(), key.bytes()));
    let (reader, epoch) = (Reader { key, client: server.client() }, filter.epoch());
    let (filter, mut dumps) = (&**filter, open_dumps());
    let (open, given, data) = if cursor == 0 {
        (OpenDump::new(reader, epoch, Dump::begin(filter)), 0, filter.header().into())
    } else {
        let is_sound = |open: &OpenDump| {
            open.epoch == epoch
                && (open.dump.is_valid(filter) || open.offset() == open.dump.total())
        };
        let open = dumps.take(reader, cursor, is_sound).ok_or_else(chunks::changed)?;
        let Some(step) = open.dump.step(filter, open.offset())? else {
            return end_dump(reply, end);
        };
        (open, step.end, step.data)
    };
    reply.array(2);
    reply.integer(dumps.keep(open, given, filter.layout()));
    reply.bytes(data);
    Ok(())
}

pub fn end_dump(reply: Reply, end: fn(Reply)) -> Result {
    reply.array(2);
    reply.integer(0);
    end(reply);
    Ok(())
}

/// What differs between the two filters' `LOADCHUNK`.
pub struct Loading {
    pub command: &'static CStr,
    pub event: &'static CStr,
    pub bad_header: &'static str,
}

/// Takes a header, or a chunk that follows one.
pub fn load<T>(call: Call, cursor: u64, loading: &Loading) -> Result
where
    T: Chunked + Stored,
    Partial<T>: Stored,
{
    let Call { key, args, mut keys, reply, server } = call;
    let data = args[1].bytes();
    let is_header = chunks::is_header(cursor, data);
    match keys.write::<T>(key) {
        Ok(mut entry) => match entry.get() {
            Some(filter) if !is_header && filter.layout() == Layout::RedisBloom => {
                if chunks::is_surplus(filter, cursor, data) {
                    return reply.ok();
                }
                if !server.is_replaying() {
                    return Err(EXISTS.into());
                }
                // A snapshot from RedisBloom does not say that a filter is only half loaded.
                chunks::overwrite(filter, cursor, data)?;
                entry.end_epoch();
                entry.commit(loading.event, Replay::verbatim);
                return reply.ok();
            }
            Some(_) => return Err(EXISTS.into()),
            None if is_header => {}
            None => return Err(NOT_FOUND.into()),
        },
        Err(Error::Incomplete) => {}
        Err(error) => return Err(error),
    }

    let mut entry = keys.write::<Partial<T>>(key)?;
    let begin = || match Partial::begin(data, &server) {
        Err(CoreError::Corrupt(_)) => Err(bad_header(loading, data)),
        other => Ok(other?),
    };
    match entry.get() {
        None => _ = entry.create(begin()?),
        Some(partial) if is_header => *partial = begin()?,
        Some(partial) => {
            partial.receive(cursor, data, server.is_replaying())?;
            if partial.is_complete() {
                complete(entry, loading, !server.is_replaying());
                return reply.ok();
            }
        }
    }
    entry.commit(loading.event, Replay::verbatim);
    reply.ok()
}

/// Binary data is hardly ever valid UTF-8, unless it has been through a decoder.
fn bad_header(loading: &Loading, data: &[u8]) -> Error {
    let is_decoded = str::from_utf8(data).is_ok_and(|text| !text.is_ascii() || text.contains('\0'));
    let hint = if is_decoded { "; send it as raw bytes, not decoded as text" } else { "" };
    format!("{}{hint}", loading.bad_header).into()
}

/// Turns a half-loaded key into a filter. If that corrects its header, the replicas have the wrong
/// one, and RedisBloom's have no command to mend it. So they are given the whole filter again.
fn complete<T>(mut entry: Entry<Partial<T>>, loading: &Loading, may_recount: bool)
where
    T: Chunked + Stored,
    Partial<T>: Stored,
{
    let (mut chunks, deadline) = (Vec::new(), entry.deadline());
    entry.convert(|partial| {
        let mut filter = partial.finish();
        if may_recount && filter.recount() {
            chunks::dump_all(&filter, |cursor, chunk| chunks.push((cursor, chunk.to_vec())));
        }
        filter
    });
    entry.commit(loading.event, |replay| {
        if chunks.is_empty() {
            return replay.verbatim();
        }
        replay.command(c"UNLINK").send();
        for (cursor, chunk) in chunks {
            replay.command(loading.command).word(cursor).bytes(chunk).send();
        }
        if let Some(deadline) = deadline {
            replay.command(c"PEXPIREAT").word(deadline).send();
        }
    });
}
