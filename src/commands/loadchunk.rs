//! `LOADCHUNK`, for both kinds of filter.

use std::ffi::CStr;

use ironbloom_core::embedding::chunks::{self, Chunked, Partial};
use ironbloom_core::{Error as CoreError, Layout};

use crate::error::{EXISTS, Error, NOT_FOUND, Result};
use crate::host::{Call, Entry, Replicator, Server, Stored};
use crate::requests::argument::Argument;
use crate::requests::dialect;
use crate::requests::replicated::CommandWriter;
use crate::requests::sender::Sender;

/// Implements [`Stored`] for a filter and for a half-loaded one. AOFs hold both as chunks.
macro_rules! stored_in_chunks {
    ($type:ty, $family:expr, $loading:expr) => {
        $crate::host::stored!(
            $type,
            $family,
            fn partial_server_types() -> &'static [$crate::host::ServerType] {
                ironbloom_core::embedding::chunks::Partial::<Self>::server_types()
            },
            fn rewrite(&self, aof: &mut $crate::host::Aof) {
                let emit = |cursor, chunk: &[u8]| aof.emit($loading.command, cursor, chunk);
                ironbloom_core::embedding::chunks::dump_all(self, emit);
            }
        );
        $crate::host::stored!(
            ironbloom_core::embedding::chunks::Partial<$type>,
            $family,
            fn rewrite(&self, aof: &mut $crate::host::Aof) {
                self.dump_all(|cursor, chunk| aof.emit($loading.command, cursor, chunk));
            }
        );
    };
}
pub(super) use stored_in_chunks;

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
        Ok(entry) if entry.is_vacant() && is_header => {}
        Ok(entry) if entry.is_vacant() => return Err(NOT_FOUND.into()),
        Ok(_) if is_header => return Err(EXISTS.into()),
        Ok(entry) => {
            load_into_live_filter(entry, cursor, data, loading, server)?;
            return reply.ok();
        }
        Err(Error::Incomplete) => {}
        Err(error) => return Err(error),
    }

    let mut entry = keys.write::<Partial<T>>(key)?;
    if let Some(partial) = entry.get().filter(|_| !is_header) {
        let is_obeyed = server.must_be_obeyed();
        partial.receive(cursor, data, is_obeyed)?;
        if partial.is_complete() {
            complete(entry, loading, !is_obeyed);
            return reply.ok();
        }
    } else {
        entry.set(Partial::begin(data, &server).map_err(|error| match error {
            CoreError::Corrupt(_) => bad_header(loading, data),
            other => other.into(),
        })?);
    }
    entry.commit(loading.event, Replicator::verbatim);
    reply.ok()
}

fn load_into_live_filter<T: Chunked + Stored>(
    mut entry: Entry<T>,
    cursor: u64,
    data: &[u8],
    loading: &Loading,
    server: Server,
) -> Result {
    let filter =
        entry.get().filter(|filter| filter.layout() == Layout::RedisBloom).ok_or(EXISTS)?;
    if chunks::is_surplus(filter, cursor, data) {
        return Ok(());
    }
    if !dialect::loads_chunks_into_live_filters(&server) {
        return Err(EXISTS.into());
    }
    chunks::overwrite(filter, cursor, data)?;
    entry.end_life();
    entry.commit(loading.event, Replicator::verbatim);
    Ok(())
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
    let deadline = entry.deadline();
    let mut corrected = Vec::new();
    entry.convert(|partial| {
        let mut filter = partial.finish();
        if may_recount && filter.recount() {
            chunks::dump_all(&filter, |cursor, chunk| corrected.push((cursor, chunk.to_vec())));
        }
        filter
    });
    entry.commit(loading.event, |replicator| {
        if corrected.is_empty() {
            return replicator.verbatim();
        }
        replicator.send(c"UNLINK", |_| {});
        for (cursor, chunk) in corrected {
            replicator.send(loading.command, |command| _ = command.word(cursor).bytes(&chunk));
        }
        if let Some(deadline) = deadline {
            replicator.deadline(deadline);
        }
    });
}
