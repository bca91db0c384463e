//! The commands that read a t-digest.

use ironbloom_core::embedding::{PerItem, Value};
use ironbloom_core::t_digest::{Distribution, TDigest};

use crate::error::Result;
use crate::host::{Arg, Call, Reply};
use crate::requests::t_digest::{self as parse, MISSING};

/// The rank of any value in an empty digest.
const NO_RANK: i64 = -2;

pub fn min(call: Call) -> Result {
    extreme(call, |(min, _)| min)
}

pub fn max(call: Call) -> Result {
    extreme(call, |(_, max)| max)
}

fn extreme(Call { key, keys, reply, .. }: Call, pick: fn((f64, f64)) -> f64) -> Result {
    reply.double(keys.read::<TDigest>(key)?.ok_or(MISSING)?.range().map_or(f64::NAN, pick));
    Ok(())
}

pub fn quantile(call: Call) -> Result {
    ask(call, parse::quantile, Distribution::quantile, f64::NAN, Reply::doubles)
}

pub fn cdf(call: Call) -> Result {
    ask(
        call,
        |argument| parse::number(argument, "cdf"),
        Distribution::cdf,
        f64::NAN,
        Reply::doubles,
    )
}

pub fn rank(call: Call) -> Result {
    ask(
        call,
        |argument| parse::number(argument, "value"),
        Distribution::rank,
        NO_RANK,
        Reply::integers,
    )
}

pub fn reverse_rank(call: Call) -> Result {
    ask(
        call,
        |argument| parse::number(argument, "value"),
        Distribution::reverse_rank,
        NO_RANK,
        Reply::integers,
    )
}

pub fn by_rank(call: Call) -> Result {
    ask(call, parse::rank, Distribution::by_rank, f64::NAN, Reply::doubles)
}

pub fn by_reverse_rank(call: Call) -> Result {
    ask(call, parse::rank, Distribution::by_reverse_rank, f64::NAN, Reply::doubles)
}

/// Answers each argument. `when_empty` is every answer of a digest without values.
#[inline(always)]
fn ask<'c, Question: Copy, Answer: Copy>(
    Call { key, args, mut keys, reply, .. }: Call<'c>,
    read: impl Fn(&Arg) -> Result<Question>,
    answer: impl Fn(&Distribution, Question) -> Answer,
    when_empty: Answer,
    write: impl Fn(Reply<'c>, &[Answer]),
) -> Result {
    let mut digest = keys.rearrange::<TDigest>(key)?.ok_or(MISSING)?;
    let questions = &mut PerItem::new();
    parse::read_all(args, read, questions)?;
    let distribution = digest.get().distribution();
    // All of them before any reply, so that their searches overlap.
    let answer = |&question| distribution.map_or(when_empty, |values| answer(values, question));
    let answers = &mut PerItem::new();
    answers.extend(questions.iter().map(answer));
    reply.array(answers.len());
    write(reply, answers);
    Ok(())
}

pub fn trimmed_mean(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let mut digest = keys.rearrange::<TDigest>(key)?.ok_or(MISSING)?;
    let (low, high) = parse::cuts(args)?;
    let mean =
        digest.get().distribution().map_or(f64::NAN, |values| values.trimmed_mean(low, high));
    reply.doubles(&[mean]);
    Ok(())
}

/// Every node counts as merged, since whether a value has been sorted in yet is never visible.
pub fn info(Call { key, keys, reply, .. }: Call) -> Result {
    let digest = keys.read::<TDigest>(key)?.ok_or(MISSING)?;
    reply.counts(&[
        (c"Compression", digest.compression().into()),
        (c"Capacity", digest.capacity() as u64),
        (c"Merged nodes", digest.nodes() as u64),
        (c"Unmerged nodes", 0),
        (c"Merged weight", digest.observations()),
        (c"Unmerged weight", 0),
        (c"Observations", digest.observations()),
        (c"Total compressions", digest.compressions()),
        (c"Memory usage", digest.memory() as u64),
    ])
}
