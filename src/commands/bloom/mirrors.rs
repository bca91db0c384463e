//! `BF.FOLLOW`, and the notes that adds leave for it. docs/mirrors.md describes the protocol.

use ironbloom_core::embedding::Budget;
use ironbloom_core::embedding::bloom::{Added, RawBloom};
use ironbloom_core::embedding::change_log::Change;

use crate::error::{NOT_FOUND, Result};
use crate::host::{Call, Identity, Reply, Server};
use crate::requests::follow;

pub fn follow(Call { key, args, keys, reply, server }: Call) -> Result {
    let cursor = follow::cursor(args)?;
    server.check_primary()?;
    let filter = keys.read::<RawBloom>(key)?.ok_or(NOT_FOUND)?;
    let reading = filter.identity().read_log(cursor);
    reply.array(6);
    reply.bytes(reading.log);
    reply.integer(reading.position);
    reply.integer(reading.unread);
    reply.integer(server.now());
    reply.integer(filter.identity().is_confirmed());
    reply.optional(reading.changes, Reply::bytes);
    Ok(())
}

/// Follows every add. `taken` are the items that went in, new or not.
#[inline(always)]
pub fn note_adds<'a>(
    filter: &RawBloom,
    taken: impl Iterator<Item = &'a [u8]>,
    added: &Added,
    server: Server,
) {
    Identity::of(filter).log(&server, || {
        taken.map(|item| filter.hash(item)).filter(|&hash| filter.has_taken(hash)).map(Change::Add)
    });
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
