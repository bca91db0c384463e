//! `BF.FOLLOW`, and the notes that adds leave for it. docs/mirrors.md describes the protocol.

use ironbloom_core::embedding::Budget;
use ironbloom_core::embedding::bloom::{Added, RawBloom};
use ironbloom_core::embedding::change_log::Change;

use crate::commands::scandump::begin_dump;
use crate::error::{NOT_FOUND, Result};
use crate::host::{Call, Identity, Reply, Server};
use crate::requests::follow::FollowRequest;

pub fn follow(call: Call) -> Result {
    let Call { key, args, reply, server, .. } = call;
    let request = FollowRequest::parse(args)?;
    server.check_primary()?;
    let filter = call.keys.read::<RawBloom>(key)?.ok_or(NOT_FOUND)?;
    let reading = filter.identity().read_log(request.cursor);
    reply.array(6 + usize::from(request.begins_dump));
    reply.bytes(reading.log);
    reply.integer(reading.position);
    reply.integer(reading.unread);
    reply.integer(server.now());
    reply.integer(filter.identity().is_confirmed());
    reply.optional(reading.changes, Reply::bytes);
    // Between two commands, the key could come to hold another filter than the one with this log.
    if request.begins_dump { begin_dump(&call, &filter) } else { Ok(()) }
}

/// Follows every add. `taken` are the items that went in, new or not.
#[inline(always)]
pub fn note_adds<'a>(
    filter: &RawBloom,
    taken: impl Iterator<Item = &'a [u8]>,
    added: &Added,
    server: Server,
) {
    Identity::of(filter).log(&server, || taken.map(|item| Change::add(filter, item)));
    if added.error.is_some() {
        Identity::of(filter).end_epoch();
    }
}

/// Runs `rotate`, and logs it if that changed the window.
#[inline(always)]
pub fn noting_rotation(
    filter: &mut RawBloom,
    now: u64,
    budget: &dyn Budget,
    rotate: impl FnOnce(&mut RawBloom, u64, &dyn Budget) -> ironbloom_core::Result<bool>,
) -> Result<bool> {
    let changed = rotate(filter, now, budget)?;
    if changed {
        Identity::of(filter).log(budget, || [Change::rotation(filter, now)]);
    }
    Ok(changed)
}
