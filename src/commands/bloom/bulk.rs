//! `BF.BULKADD` and `BF.BULKEXISTS`: many items in one argument, which the server parses once.

use ironbloom_core::Layout;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::bulk::{Framing, Packed};
use ironbloom_core::embedding::chunks::Chunked;

use super::add::{Target, refusal};
use super::creation::Request;
use crate::error::{Error, Result};
use crate::host::{Arg, Call, Replay, Reply, count_full};

/// The items in each `BF.MADD` that stands in for a bulk add.
const REPLICATED_BATCH: usize = 1024;
const SYNTAX: &str = "ERR expected LINES or WIDTH n, then optionally BITMAP, then the data";

struct Bulk<'a> {
    packed: Packed<'a>,
    wants_bitmap: bool,
    count: usize,
    /// Kept only when something needs more than their count.
    answers: Option<Vec<bool>>,
}

impl<'a> Bulk<'a> {
    fn parse(args: &'a [Arg]) -> Result<Self> {
        let (data, options) = args.split_last().ok_or(Error::Arity)?;
        let (framing, rest) = match options {
            [lines, rest @ ..] if lines.is("LINES") => (Framing::Lines, rest),
            [width, bytes, rest @ ..] if width.is("WIDTH") => (
                Framing::Width(
                    bytes.integer_in(1..).ok_or("ERR WIDTH must be a positive integer")?,
                ),
                rest,
            ),
            _ => return Err(SYNTAX.into()),
        };
        let wants_bitmap = match rest {
            [] => false,
            [bitmap] if bitmap.is("BITMAP") => true,
            _ => return Err(SYNTAX.into()),
        };
        let packed = Packed::new(data.bytes(), framing)?;
        Ok(Self { packed, wants_bitmap, count: 0, answers: wants_bitmap.then(Vec::new) })
    }

    fn record(&mut self, block: &[bool]) {
        self.count += block.iter().map(|&answer| usize::from(answer)).sum::<usize>();
        if let Some(answers) = &mut self.answers {
            answers.extend_from_slice(block);
        }
    }

    fn reply(&self, reply: Reply) -> Result {
        match &self.answers {
            Some(answers) if self.wants_bitmap => reply.bytes(self.packed.bitmap(answers)),
            _ => reply.integer(self.count),
        }
        Ok(())
    }

    /// RedisBloom has no bulk commands, and must be able to follow a filter of its own layout.
    fn replicate_as_batches(&self, replay: Replay) {
        // The first goes even if it was not new, so that `WAIT` has something to wait for.
        let answered = self.packed.items().zip(self.answers.iter().flatten()).enumerate();
        let sent = answered.filter(|&(position, (_, &new))| new || position == 0);
        let mut new = sent.map(|(_, (item, _))| item).peekable();
        while new.peek().is_some() {
            let mut line = replay.command(c"BF.MADD");
            for item in new.by_ref().take(REPLICATED_BATCH) {
                line.bytes(item);
            }
            line.send();
        }
    }
}

pub fn exists(Call { key, args, keys, reply, server }: Call) -> Result {
    let mut bulk = Bulk::parse(args)?;
    match keys.read::<RawBloom>(key)? {
        Some(filter) => {
            filter.may_contain(bulk.packed.items(), &|| server.now(), |block| bulk.record(block))
        }
        None => bulk.packed.items().for_each(|_| bulk.record(&[false])),
    }
    bulk.reply(reply)
}

pub fn add(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let mut bulk = Bulk::parse(args)?;
    if bulk.packed.items().next().is_none() {
        keys.read::<RawBloom>(key)?;
        return bulk.reply(reply);
    }
    let mut target = Target::new(keys.write(key)?, &Request::default(), server)?;
    let is_native = target.filter().layout() == Layout::Native;
    if !is_native {
        bulk.answers.get_or_insert_default();
    }
    let mut taken = 0;
    let added = target.filter().add(bulk.packed.items(), &server, |block| {
        taken += block.len();
        bulk.record(block);
    });

    target.commit(added.changed, |replay| match added.error {
        _ if !is_native => bulk.replicate_as_batches(replay),
        None => replay.verbatim(),
        Some(_) if taken == 0 => {}
        Some(_) => {
            let mut line = replay.command(c"BF.BULKADD");
            line.args(&args[..args.len() - 1]).bytes(bulk.packed.prefix(taken)).send();
        }
    });
    match added.error {
        Some(error) => {
            count_full(bulk.packed.items().count() - taken);
            let (error, new) = (refusal(error), bulk.count);
            Err(format!("{error}; the first {taken} items went in, {new} of them new").into())
        }
        None => bulk.reply(reply),
    }
}
