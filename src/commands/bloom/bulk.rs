//! `BF.BULKADD` and `BF.BULKEXISTS`.

use ironbloom_core::Layout;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::bulk::Packed;
use ironbloom_core::embedding::chunks::Chunked;

use super::add::refusal;
use super::creation;
use super::mirrors::note_adds;
use crate::commands::confirmation::confirmed;
use crate::error::{NOT_FOUND, Result};
use crate::host::{Arg, Call, Keys, Ref, Replicator, Reply, Server, count_full};
use crate::requests::bulk::{BulkRequest, Condition};
use crate::requests::replicated::CommandWriter;

/// The items in each `BF.MADD` that stands in for a bulk add.
const REPLICATED_BATCH: usize = 1024;

/// The answers so far.
struct Tally {
    answered: usize,
    ones: usize,
    /// Kept only when something needs more than their count.
    answers: Option<Vec<bool>>,
}

impl Tally {
    fn new(keeps_answers: bool) -> Self {
        Self { answered: 0, ones: 0, answers: keeps_answers.then(Vec::new) }
    }

    fn record(&mut self, block: &[bool]) {
        self.answered += block.len();
        self.ones += block.iter().map(|&answer| usize::from(answer)).sum::<usize>();
        if let Some(answers) = &mut self.answers {
            answers.extend_from_slice(block);
        }
    }

    fn reply(&self, request: &BulkRequest, reply: Reply) -> Result {
        match &self.answers {
            Some(answers) if request.wants_bitmap => reply.bytes(request.packed.bitmap(answers)),
            _ => reply.integer(self.ones),
        }
        Ok(())
    }
}

/// The filter, if the key meets the condition.
fn read<'k>(
    keys: &'k Keys,
    key: &Arg,
    condition: Condition,
    server: Server,
) -> Result<Option<Ref<'k, RawBloom>>> {
    if condition == Condition::Primary {
        server.check_primary()?;
    }
    let found = keys.read(key);
    match condition {
        Condition::None => found,
        Condition::Exists | Condition::Primary => Ok(Some(found?.ok_or(NOT_FOUND)?)),
        Condition::Confirmed => confirmed(found, server).map(Some),
    }
}

pub fn exists(Call { key, args, keys, reply, server }: Call) -> Result {
    let request = BulkRequest::for_lookup(args)?;
    let mut tally = Tally::new(request.wants_bitmap);
    let items = request.packed.items();
    match read(&keys, key, request.condition, server)? {
        Some(filter) => filter.may_contain(items, &|| server.now(), |block| tally.record(block)),
        None => items.for_each(|_| tally.record(&[false])),
    }
    tally.reply(&request, reply)
}

pub fn add(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let request = BulkRequest::for_add(args)?;
    let packed = request.packed;
    let is_empty = packed.items().next().is_none();
    // With no items nothing is created, but a key of another type is still an error.
    if is_empty || request.condition != Condition::None {
        read(&keys, key, request.condition, server)?;
    }
    if is_empty {
        return Tally::new(request.wants_bitmap).reply(&request, reply);
    }
    let mut creation = None;
    let mut filter = creation::open(keys.write(key)?, None, &mut creation, server)?;
    let is_native = filter.value().layout() == Layout::Native;
    let mut tally = Tally::new(request.wants_bitmap || !is_native);
    let added = filter.value().add(packed.items(), &server, |block| tally.record(block));
    let taken = tally.answered;
    note_adds(filter.value(), packed.items().take(taken), &added, server);

    filter.commit(added.changed, c"bloom.add", |replicator| match added.error {
        _ if !is_native => {
            replicate_as_batches(replicator, packed, tally.answers.as_deref().unwrap_or_default())
        }
        None => replicator.verbatim(),
        Some(_) if taken == 0 => {}
        Some(_) => replicator.send(c"BF.BULKADD", |command| {
            let options = &args[..args.len() - 1];
            command.arguments(options).bytes(packed.prefix(taken));
        }),
    });
    let Some(error) = added.error else { return tally.reply(&request, reply) };
    count_full(packed.items().count() - taken);
    let (error, new) = (refusal(error), tally.ones);
    Err(format!("{error}; the first {taken} items went in, {new} of them new").into())
}

/// RedisBloom has no bulk commands, and must be able to follow a filter of its own layout.
fn replicate_as_batches(replicator: Replicator, packed: Packed, are_new: &[bool]) {
    // The first goes even if it was not new, so that `WAIT` has something to wait for.
    let are_sent = are_new.iter().enumerate().map(|(position, &is_new)| is_new || position == 0);
    let sent = packed.items().zip(are_sent).filter_map(|(item, is_sent)| is_sent.then_some(item));
    let mut sent = sent.peekable();
    while sent.peek().is_some() {
        replicator.send(c"BF.MADD", |command| {
            for item in sent.by_ref().take(REPLICATED_BATCH) {
                command.bytes(item);
            }
        });
    }
}
