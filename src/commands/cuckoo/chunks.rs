//! `CF.SCANDUMP` and `CF.LOADCHUNK`.

use ironbloom_core::Layout;
use ironbloom_core::embedding::chunks::Chunked;
use ironbloom_core::embedding::cuckoo::RawCuckoo;

use crate::commands::loadchunk::{Loading, load};
use crate::commands::scandump::{end_dump, next_chunk};
use crate::error::{NOT_FOUND, Result};
use crate::host::{Call, Reply};
use crate::requests::chunks::{cuckoo_dump_cursor, cuckoo_load_cursor};

pub const LOADING: Loading =
    Loading { command: c"CF.LOADCHUNK", event: c"cuckoo.loadchunk", bad_header: "Invalid header" };

pub fn scandump(call: Call) -> Result {
    let cursor = cuckoo_dump_cursor(&call.args[0])?;
    let filter = call.keys.read::<RawCuckoo>(call.key)?.ok_or(NOT_FOUND)?;
    let end = |reply: Reply| reply.null();
    // RedisBloom dumps nothing of an empty filter.
    if cursor == 0 && filter.layout() == Layout::RedisBloom && filter.info().items == 0 {
        return end_dump(call.reply, end);
    }
    next_chunk(&call, &filter, cursor, end)
}

pub fn loadchunk(call: Call) -> Result {
    let cursor = cuckoo_load_cursor(&call.args[0])?;
    load::<RawCuckoo>(call, cursor, &LOADING)
}
