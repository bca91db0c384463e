//! `BF.ADD`, `BF.MADD` and `BF.INSERT`.

use ironbloom_core::Error as CoreError;
use ironbloom_core::embedding::PerItem;

use super::creation;
use super::mirrors::note_adds;
use crate::commands::open_value::Created;
use crate::error::{Error, Result};
use crate::host::{Arg, Call, Replicator, count_full};
use crate::requests::argument::items;
use crate::requests::bloom::{BloomCreation, BloomRequest};

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Single,
    Array,
}

pub fn add(call: Call) -> Result {
    let added = call.args;
    add_items(call, None, added, Answer::Single)
}

pub fn madd(call: Call) -> Result {
    let added = call.args;
    add_items(call, None, added, Answer::Array)
}

pub fn insert(call: Call) -> Result {
    let (request, added) = BloomRequest::from_insert(call.args, &call.server)?;
    add_items(call, Some(&request), added, Answer::Array)
}

/// `request` has the options of `BF.INSERT`.
#[inline(always)]
fn add_items<'c>(
    call: Call<'c>,
    request: Option<&BloomRequest<'c>>,
    asked: &'c [Arg],
    answer: Answer,
) -> Result {
    let Call { key, mut keys, reply, server, .. } = call;
    let mut creation = None;
    let mut filter = creation::open(keys.write(key)?, request, &mut creation, server)?;
    // The array ends at the first error, so its length is only known afterwards.
    let mut are_new = PerItem::new();
    let added = filter.value().add(items(asked), &server, |block| are_new.extend_from_slice(block));
    let applied = &asked[..are_new.len()];
    note_adds(filter.value(), items(applied), &added, server);

    let created = if added.changed { filter.take_creation() } else { None };
    filter.commit(added.changed, c"bloom.add", |replicator| match created {
        Some(created) => replicate_first_adds(replicator, created, applied),
        None if request.is_none() && added.error.is_none() => replicator.verbatim(),
        None if applied.is_empty() => {}
        None => replicator.send(c"BF.MADD", |command| _ = command.arguments(applied)),
    });

    if answer == Answer::Array {
        reply.array(are_new.len() + usize::from(added.error.is_some()));
    }
    reply.booleans(&are_new);
    if let Some(error) = added.error {
        count_full(asked.len() - applied.len());
        reply.error(&refusal(error));
    }
    Ok(())
}

/// One command costs less than two, which the server would also wrap in a transaction.
#[inline(never)]
fn replicate_first_adds<'k>(
    replicator: Replicator<'k>,
    created: Created<BloomCreation>,
    applied: &'k [Arg],
) {
    replicator.send(BloomCreation::INSERT_COMMAND, |command| {
        created.creation.write_insert(command);
        command.arguments(applied);
    });
    created.replicate_deadline(replicator);
}

pub fn refusal(error: CoreError) -> Error {
    match error {
        CoreError::Full => "ERR non scaling filter is full".into(),
        other => other.into(),
    }
}
