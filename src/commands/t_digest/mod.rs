//! `TDIGEST.*`

use ironbloom_core::Error as CoreError;
use ironbloom_core::embedding::{PerItem, Value};
use ironbloom_core::t_digest::{DEFAULT_COMPRESSION, Distribution, TDigest};

use super::options::Options;
use super::{NUMKEYS, SOURCES, stored};
use crate::error::{Error, Result};
use crate::host::Access::{Merge, Read, Shrink, Write};
use crate::host::{Arg, Call, Command, Family, Fast, Param, Replay, Reply, Stats};

const MISSING: &str = "ERR T-Digest: key does not exist";
const WRONG_KEYWORD: &str = "ERR T-Digest: wrong keyword";
/// The rank of any value in an empty digest.
const NO_RANK: i64 = -2;

stored!(TDigest);

pub static FAMILY: Family = Family {
    name: "tdigest",
    created: c"tdigest.create",
    commands: COMMANDS,
    types: |types| types.register::<TDigest>(),
    stats: Stats::new(),
};

const COMPRESSION: Param = Param::integer("compression").option("COMPRESSION");
const VALUES: &[Param] = &[Param::double("value").many()];
const RANKS: &[Param] = &[Param::integer("rank").many()];

const COMMANDS: &[Command] = &[
    Command {
        name: "tdigest.create",
        access: Write,
        fast: Fast::Category,
        arity: -2,
        run: create,
        summary: "Creates an empty t-digest",
        params: &[COMPRESSION],
    },
    Command {
        name: "tdigest.reset",
        access: Shrink,
        fast: Fast::Category,
        arity: 2,
        run: reset,
        summary: "Empties a t-digest",
        params: &[],
    },
    Command {
        name: "tdigest.add",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: add,
        summary: "Adds values to a t-digest",
        params: VALUES,
    },
    Command {
        name: "tdigest.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: merge,
        summary: "Adds the values of t-digests to another, creating it if it is missing",
        params: &[NUMKEYS, SOURCES, COMPRESSION, Param::keyword("OVERRIDE").optional()],
    },
    Command {
        name: "tdigest.min",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: |call| extreme(call, |(min, _)| min),
        summary: "Gives the least value in a t-digest",
        params: &[],
    },
    Command {
        name: "tdigest.max",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: |call| extreme(call, |(_, max)| max),
        summary: "Gives the greatest value in a t-digest",
        params: &[],
    },
    Command {
        name: "tdigest.quantile",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: |call| ask(call, quantile, Distribution::quantile, f64::NAN, Reply::doubles),
        summary: "Estimates the values at quantiles of a t-digest",
        params: &[Param::double("quantile").many()],
    },
    Command {
        name: "tdigest.cdf",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: |call| {
            ask(call, |arg| number(arg, "cdf"), Distribution::cdf, f64::NAN, Reply::doubles)
        },
        summary: "Estimates the part of a t-digest's values that lies below each value",
        params: VALUES,
    },
    Command {
        name: "tdigest.rank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: |call| ask(call, value, Distribution::rank, NO_RANK, Reply::integers),
        summary: "Estimates how many of a t-digest's values lie below each value",
        params: VALUES,
    },
    Command {
        name: "tdigest.revrank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: |call| ask(call, value, Distribution::reverse_rank, NO_RANK, Reply::integers),
        summary: "Estimates how many of a t-digest's values lie above each value",
        params: VALUES,
    },
    Command {
        name: "tdigest.byrank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: |call| ask(call, rank, Distribution::by_rank, f64::NAN, Reply::doubles),
        summary: "Estimates the values at ranks of a t-digest, counted from the least",
        params: RANKS,
    },
    Command {
        name: "tdigest.byrevrank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: |call| ask(call, rank, Distribution::by_reverse_rank, f64::NAN, Reply::doubles),
        summary: "Estimates the values at ranks of a t-digest, counted from the greatest",
        params: RANKS,
    },
    Command {
        name: "tdigest.trimmed_mean",
        access: Read,
        fast: Fast::No,
        arity: 4,
        run: trimmed_mean,
        summary: "Estimates the mean of a t-digest's values between two quantiles",
        params: &[Param::double("low_cut_quantile"), Param::double("high_cut_quantile")],
    },
    Command {
        name: "tdigest.info",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: info,
        summary: "Describes a t-digest",
        params: &[],
    },
];

#[cold]
fn fault(what: impl std::fmt::Display) -> Error {
    format!("ERR T-Digest: {what}").into()
}

fn refusal(error: CoreError) -> Error {
    match error {
        CoreError::Overflow => fault("overflow detected"),
        other => fault(other),
    }
}

#[inline]
fn number(arg: &Arg, name: &str) -> Result<f64> {
    arg.double().ok_or_else(|| fault(format_args!("error parsing {name}")))
}

fn value(arg: &Arg) -> Result<f64> {
    number(arg, "value")
}

fn quantile(arg: &Arg) -> Result<f64> {
    let quantile = number(arg, "quantile")?;
    if (0.0..=1.0).contains(&quantile) {
        Ok(quantile)
    } else {
        Err(fault("quantile should be in [0,1]"))
    }
}

fn rank(arg: &Arg) -> Result<u64> {
    let rank = arg.integer().ok_or_else(|| fault("error parsing rank"))?;
    rank.try_into().map_err(|_| fault("rank needs to be non negative"))
}

fn compression(arg: &Arg) -> Result<u32> {
    match arg.integer() {
        None => Err(fault("error parsing compression parameter")),
        Some(..=0) => Err(fault("compression parameter needs to be a positive integer")),
        Some(compression) => Ok(compression.try_into().unwrap_or(u32::MAX)),
    }
}

#[inline(always)]
fn parse_all<T>(
    args: &[Arg],
    parse: impl Fn(&Arg) -> Result<T>,
    parsed: &mut PerItem<T>,
) -> Result {
    parsed.reserve(args.len());
    args.iter().try_for_each(|arg| parse(arg).map(|value| parsed.push(value)))
}

fn create(Call { key, args, mut keys, reply, server }: Call) -> Result {
    if !matches!(args, [] | [_, _]) {
        return Err(Error::Arity);
    }
    let mut entry = keys.write::<TDigest>(key)?;
    let compression = match args {
        _ if entry.get().is_some() => return Err(fault("key already exists")),
        [] => DEFAULT_COMPRESSION,
        [keyword, value] if keyword.is("COMPRESSION") => compression(value)?,
        _ => return Err(WRONG_KEYWORD.into()),
    };
    entry.create(TDigest::new(compression, &server).map_err(refusal)?);
    entry.commit(FAMILY.created, Replay::verbatim);
    reply.ok()
}

fn reset(Call { key, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<TDigest>(key)?;
    entry.get().ok_or(MISSING)?.reset();
    entry.commit(c"tdigest.reset", Replay::verbatim);
    reply.ok()
}

fn add(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let (mut entry, values) = (keys.write::<TDigest>(key)?, &mut PerItem::new());
    let digest = entry.get().ok_or(MISSING)?;
    parse_all(args, |arg| number(arg, "val parameter"), values)?;
    digest.add(values).map_err(refusal)?;
    entry.commit(c"tdigest.add", Replay::verbatim);
    reply.ok()
}

fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    args[0].integer().ok_or_else(|| fault("error parsing numkeys"))?;
    let count =
        args[0].integer_in(1..).ok_or_else(|| fault("numkeys needs to be a positive integer"))?;
    let (names, rest) = args[1..].split_at_checked(count).ok_or(Error::Arity)?;
    let (mut options, mut asked, mut overrides) = (Options { rest, server }, None, false);
    while let Some(keyword) = options.keyword(&[("COMPRESSION", None), ("OVERRIDE", None)]) {
        match keyword.or(Err(WRONG_KEYWORD))? {
            "COMPRESSION" => asked = Some(compression(options.value()?)?),
            _ => overrides = true,
        }
    }

    let (mut entry, sources) = keys.write_from::<TDigest>(key, names, MISSING)?;
    let own = entry.get().map(|digest| &*digest);
    let mut operands: Vec<_> =
        sources.iter().filter_map(|source| source.as_deref().or(own)).collect();
    let kept = own.filter(|_| !overrides);
    let highest = operands.iter().map(|digest| digest.compression()).max();
    let compression =
        asked.or(kept.map(TDigest::compression)).or(highest).unwrap_or(DEFAULT_COMPRESSION);
    operands.extend(kept);
    let merged = TDigest::merged(compression, &operands, &server).map_err(refusal)?;
    drop(sources);
    match entry.get() {
        Some(digest) => *digest = merged,
        None => _ = entry.create(merged),
    }
    entry.commit(c"tdigest.merge", Replay::verbatim);
    reply.ok()
}

fn extreme(Call { key, keys, reply, .. }: Call, pick: fn((f64, f64)) -> f64) -> Result {
    reply.double(keys.read::<TDigest>(key)?.ok_or(MISSING)?.range().map_or(f64::NAN, pick));
    Ok(())
}

/// Answers each argument. `when_empty` is every answer of a digest without values.
#[inline(always)]
fn ask<'c, Question: Copy, Answer: Copy>(
    Call { key, args, mut keys, reply, .. }: Call<'c>,
    parse: impl Fn(&Arg) -> Result<Question>,
    answer: impl Fn(&Distribution, Question) -> Answer,
    when_empty: Answer,
    write: impl Fn(Reply<'c>, &[Answer]),
) -> Result {
    let (mut entry, questions) = (keys.rearrange::<TDigest>(key)?, &mut PerItem::new());
    let digest = entry.get().ok_or(MISSING)?;
    parse_all(args, parse, questions)?;
    let distribution = digest.distribution();
    // All of them before any reply, so that their searches overlap.
    let answer = |&question| distribution.map_or(when_empty, |values| answer(values, question));
    let answers = &mut PerItem::new();
    answers.extend(questions.iter().map(answer));
    reply.array(answers.len());
    write(reply, answers);
    Ok(())
}

fn trimmed_mean(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.rearrange::<TDigest>(key)?;
    let digest = entry.get().ok_or(MISSING)?;
    let (low, high) =
        (number(&args[0], "low_cut_percentile")?, number(&args[1], "high_cut_percentile")?);
    if !(0.0..=1.0).contains(&low) || !(0.0..=1.0).contains(&high) {
        return Err(fault("low_cut_percentile and high_cut_percentile should be in [0,1]"));
    }
    if low >= high {
        return Err(fault("low_cut_percentile should be lower than high_cut_percentile"));
    }
    reply.doubles(&[digest
        .distribution()
        .map_or(f64::NAN, |values| values.trimmed_mean(low, high))]);
    Ok(())
}

/// Every node counts as merged, since whether a value has been sorted in yet is never visible.
fn info(Call { key, keys, reply, .. }: Call) -> Result {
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
