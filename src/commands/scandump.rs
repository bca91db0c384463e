//! `SCANDUMP`, for both kinds of filter.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{LazyLock, Mutex, MutexGuard};

use ironbloom_core::embedding::chunks::{self, Chunked, Dump};

use super::dumps::{OpenDump, OpenDumps, Reader};
use crate::error::Result;
use crate::host::{Call, Life, Ref, Reply, Stored, random};
use crate::requests::argument::Argument;

/// Tickets start anywhere, so that one from an earlier run, or another server, names nothing.
static DUMPS: LazyLock<Mutex<OpenDumps<Life>>> =
    LazyLock::new(|| Mutex::new(OpenDumps::new(random() as u64)));

fn open_dumps() -> MutexGuard<'static, OpenDumps<Life>> {
    DUMPS.lock().expect("a panic ends the server")
}

fn reader(Call { key, server, .. }: &Call) -> Reader {
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((server.database(), key.bytes()));
    Reader { key, client: server.client() }
}

/// Replies with a new dump's first cursor and its header.
pub fn begin_dump<T: Chunked + Stored>(call: &Call, filter: &Ref<T>) -> Result {
    let open = OpenDump::new(reader(call), filter.identity().life(), Dump::begin(&**filter));
    chunk(call.reply, open_dumps().keep(open, 0, filter.layout()), &filter.header())
}

/// Replies with the chunk after `cursor`. `end` writes what stands for the chunk after the last.
pub fn next_chunk<T: Chunked + Stored>(
    call: &Call,
    filter: &Ref<T>,
    cursor: u64,
    end: fn(Reply),
) -> Result {
    if cursor == 0 {
        return begin_dump(call, filter);
    }
    let (reply, reader, life) = (call.reply, reader(call), filter.identity().life());
    let filter: &T = filter;
    let mut dumps = open_dumps();
    let is_sound = |open: &OpenDump<Life>| {
        let is_finished = open.offset() == open.dump.total();
        open.life == life && (is_finished || open.dump.is_valid(filter))
    };
    let open = dumps.take(reader, cursor, is_sound).ok_or_else(chunks::changed)?;
    match open.dump.step(filter, open.offset())? {
        Some(step) => chunk(reply, dumps.keep(open, step.end, filter.layout()), &step.data),
        None => end_dump(reply, end),
    }
}

fn chunk(reply: Reply, cursor: u64, data: &[u8]) -> Result {
    reply.array(2);
    reply.integer(cursor);
    reply.bytes(data);
    Ok(())
}

pub fn end_dump(reply: Reply, end: fn(Reply)) -> Result {
    reply.array(2);
    reply.integer(0);
    end(reply);
    Ok(())
}
