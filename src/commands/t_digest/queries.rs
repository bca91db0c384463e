//! The commands that read a t-digest.

use ironbloom_core::embedding::t_digest::{Digest, RawTDigest};
use ironbloom_core::embedding::{PerItem, Value};

use crate::commands::window;
use crate::error::Result;
use crate::host::{Arg, Call, Reply};
use crate::requests::lifetime::WindowField;
use crate::requests::t_digest::{self as parse, MISSING};

/// The rank of any value in an empty digest.
const NO_RANK: i64 = -2;
/// The rank of a value that lies before the first.
const OUT_OF_RANGE: i64 = -1;

pub fn min(call: Call) -> Result {
    extreme(call, Digest::min)
}

pub fn max(call: Call) -> Result {
    extreme(call, Digest::max)
}

fn extreme(
    Call { key, keys, reply, server, .. }: Call,
    pick: fn(&Digest) -> Option<f64>,
) -> Result {
    let stored = keys.read::<RawTDigest>(key)?.ok_or(MISSING)?;
    let digest = &*stored.at(&|| server.now());
    reply.double(pick(digest).unwrap_or(f64::NAN));
    Ok(())
}

pub fn quantile(call: Call) -> Result {
    ask(call, parse::quantile, Digest::quantile, f64::NAN, Reply::doubles)
}

pub fn cdf(call: Call) -> Result {
    ask(call, |argument| parse::number(argument, "cdf"), Digest::cdf, f64::NAN, Reply::doubles)
}

pub fn rank(call: Call) -> Result {
    let rank = |digest: &Digest, value| {
        Some(if value < digest.min()? { OUT_OF_RANGE } else { digest.rank(value)? as i64 })
    };
    ask(call, |argument| parse::number(argument, "value"), rank, NO_RANK, Reply::integers)
}

pub fn reverse_rank(call: Call) -> Result {
    let rank = |digest: &Digest, value| {
        Some(if value > digest.max()? { OUT_OF_RANGE } else { digest.reverse_rank(value)? as i64 })
    };
    ask(call, |argument| parse::number(argument, "value"), rank, NO_RANK, Reply::integers)
}

pub fn by_rank(call: Call) -> Result {
    let value =
        |digest: &Digest, rank| digest.by_rank(rank).or(digest.max().and(Some(f64::INFINITY)));
    ask(call, parse::rank, value, f64::NAN, Reply::doubles)
}

pub fn by_reverse_rank(call: Call) -> Result {
    let value = |digest: &Digest, rank| {
        digest.by_reverse_rank(rank).or(digest.min().and(Some(f64::NEG_INFINITY)))
    };
    ask(call, parse::rank, value, f64::NAN, Reply::doubles)
}

/// Answers each argument. `when_empty` is every answer of a digest without values.
#[inline(always)]
fn ask<'c, Question: Copy, Answer: Copy>(
    Call { key, args, keys, reply, server }: Call<'c>,
    read: impl Fn(&Arg) -> Result<Question>,
    answer: impl Fn(&Digest, Question) -> Option<Answer>,
    when_empty: Answer,
    write: impl Fn(Reply<'c>, &[Answer]),
) -> Result {
    let stored = keys.read::<RawTDigest>(key)?.ok_or(MISSING)?;
    let digest = &*stored.at(&|| server.now());
    let questions = &mut PerItem::new();
    parse::read_all(args, read, questions)?;
    // All of them before any reply, so that their searches overlap.
    let answer = |&question| answer(digest, question).unwrap_or(when_empty);
    let answers = &mut PerItem::new();
    answers.extend(questions.iter().map(answer));
    reply.array(answers.len());
    write(reply, answers);
    Ok(())
}

pub fn trimmed_mean(Call { key, args, keys, reply, server }: Call) -> Result {
    let stored = keys.read::<RawTDigest>(key)?.ok_or(MISSING)?;
    let digest = &*stored.at(&|| server.now());
    let (low, high) = parse::cuts(args)?;
    reply.doubles(&[digest.trimmed_mean(low, high).unwrap_or(f64::NAN)]);
    Ok(())
}

/// Every node counts as merged, since no value waits in a buffer.
pub fn info(Call { key, args, keys, reply, server }: Call) -> Result {
    let field = WindowField::parse(args)?;
    let stored = keys.read::<RawTDigest>(key)?.ok_or(MISSING)?;
    if let Some(field) = field {
        return window::describe(stored.window(), field, reply, server);
    }
    let digest = &*stored.at(&|| server.now());
    reply.counts(&[
        (c"Compression", digest.compression().into()),
        (c"Capacity", digest.capacity() as u64),
        (c"Merged nodes", digest.nodes() as u64),
        (c"Unmerged nodes", 0),
        (c"Merged weight", digest.observations()),
        (c"Unmerged weight", 0),
        (c"Observations", digest.observations()),
        (c"Total compressions", digest.compressions()),
        (c"Memory usage", stored.memory() as u64),
    ])
}
