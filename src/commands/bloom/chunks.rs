//! `BF.SCANDUMP` and `BF.LOADCHUNK`.

use ironbloom_core::embedding::bloom::RawBloom;

use crate::commands::loadchunk::{Loading, load};
use crate::commands::scandump::{end_dump, next_chunk};
use crate::error::{NOT_FOUND, Result};
use crate::host::{Call, Reply};
use crate::requests::chunks::{bloom_dump_cursor, bloom_load_cursor};

pub const LOADING: Loading = Loading {
    command: c"BF.LOADCHUNK",
    event: c"bloom.loadchunk",
    bad_header: "ERR received bad data",
};

pub fn scandump(call: Call) -> Result {
    let filter = call.keys.read::<RawBloom>(call.key)?.ok_or(NOT_FOUND)?;
    let end = |reply: Reply| reply.bytes("");
    match bloom_dump_cursor(&call.args[0])? {
        Some(cursor) => next_chunk(&call, &filter, cursor, end),
        None => end_dump(call.reply, end),
    }
}

pub fn loadchunk(call: Call) -> Result {
    let cursor = bloom_load_cursor(&call.args[0])?;
    load::<RawBloom>(call, cursor, &LOADING)
}
