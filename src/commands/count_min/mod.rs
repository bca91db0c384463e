//! `CMS.*`

use ironbloom_core::Error as CoreError;
use ironbloom_core::count_min::{self};
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::count_min::{OnOverflow, Outcome, RawCountMin, Weighted};

use super::{INCREMENTS, ITEM, NUMKEYS, SOURCES, items, stored};
use crate::error::{Error, Result};
use crate::host::Access::{Merge, Read, Write};
use crate::host::{Arg, Call, Command, Family, Fast, Param, Replay, Stats};

const MISSING: &str = "CMS: key does not exist";

stored!(RawCountMin);

pub static FAMILY: Family = Family {
    name: "cms",
    created: c"cms.init",
    commands: COMMANDS,
    types: |types| types.register::<RawCountMin>(),
    stats: Stats::new(),
};

const COMMANDS: &[Command] = &[
    Command {
        name: "cms.initbydim",
        access: Write,
        fast: Fast::Category,
        arity: 4,
        run: |call| init(call, by_dimensions),
        summary: "Creates a count-min sketch of this width and depth",
        params: &[Param::integer("width"), Param::integer("depth")],
    },
    Command {
        name: "cms.initbyprob",
        access: Write,
        fast: Fast::Category,
        arity: 4,
        run: |call| init(call, by_probability),
        summary: "Creates a count-min sketch that exceeds this error with this probability",
        params: &[Param::double("error"), Param::double("probability")],
    },
    Command {
        name: "cms.incrby",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: increment,
        summary: "Changes the counts of items in a count-min sketch",
        params: &[INCREMENTS],
    },
    Command {
        name: "cms.query",
        access: Read,
        fast: Fast::No,
        arity: -3,
        run: query,
        summary: "Estimates the counts of items in a count-min sketch",
        params: &[ITEM.many()],
    },
    Command {
        name: "cms.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: merge,
        summary: "Replaces a count-min sketch with a weighted sum of sketches",
        params: &[NUMKEYS, SOURCES, Param::integer("weight").many().option("WEIGHTS")],
    },
    Command {
        name: "cms.info",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: info,
        summary: "Describes a count-min sketch",
        params: &[],
    },
];

fn by_dimensions(args: &[Arg]) -> Result<(u64, u64)> {
    let width = args[0].integer_in(1..).ok_or("CMS: invalid width")?;
    Ok((width, args[1].integer_in(1..).ok_or("CMS: invalid depth")?))
}

fn by_probability(args: &[Arg]) -> Result<(u64, u64)> {
    let error = args[0].ratio().ok_or("CMS: invalid overestimation value")?;
    Ok(count_min::dimensions(error, args[1].ratio().ok_or("CMS: invalid prob value")?))
}

fn init(
    Call { key, args, mut keys, reply, server }: Call,
    size: fn(&[Arg]) -> Result<(u64, u64)>,
) -> Result {
    let mut entry = keys.vacant::<RawCountMin>(key).ok_or("CMS: key already exists")?;
    let (width, depth) = size(args)?;
    entry.create(RawCountMin::new(width, depth, &server)?);
    entry.commit(FAMILY.created, |replay| {
        replay.command(c"CMS.INITBYDIM").word(width).word(depth).send()
    });
    reply.ok()
}

fn increment(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let (pairs, []) = args.as_chunks::<2>() else { return Err(Error::Arity) };
    let mut entry = keys.write::<RawCountMin>(key)?;
    let sketch = entry.get().ok_or(MISSING)?;
    let parsed = &mut PerItem::new();
    for [item, increment] in pairs {
        parsed.push((item.bytes(), increment.integer().ok_or("CMS: Cannot parse number")?));
    }

    // We replicate no refused increment, so one that overflows in a replay is RedisBloom's.
    let on_overflow =
        &|| if server.is_replaying() { OnOverflow::Saturate } else { OnOverflow::Refuse };
    let outcomes = &mut PerItem::new();
    sketch
        .increment(parsed.iter().copied(), on_overflow, |block| outcomes.extend_from_slice(block));

    let is_applied = |outcome: &Outcome| matches!(outcome, Outcome::Estimate(_));
    let changed =
        outcomes.iter().zip(&*parsed).any(|(outcome, (_, by))| is_applied(outcome) && *by != 0);
    if outcomes.iter().any(is_applied) {
        entry.commit_if(changed, c"cms.incrby", |replay| {
            if outcomes.iter().all(is_applied) {
                return replay.verbatim();
            }
            let applied = pairs.iter().zip(&*outcomes).filter(|(_, outcome)| is_applied(outcome));
            replay.command(c"CMS.INCRBY").args(applied.flat_map(|(pair, _)| pair)).send();
        });
    }
    reply.array(outcomes.len());
    for outcome in &*outcomes {
        match *outcome {
            Outcome::Estimate(count) => reply.integer(count),
            Outcome::Overflow => reply.error(&"CMS: INCRBY overflow".into()),
            Outcome::Underflow => reply.error(&"CMS: INCRBY underflow".into()),
        }
    }
    Ok(())
}

fn query(Call { key, args, keys, reply, .. }: Call) -> Result {
    let sketch = keys.read::<RawCountMin>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    sketch.query(items(args), |counts| reply.integers(counts));
    Ok(())
}

fn merge(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    args[0].integer().ok_or("CMS: invalid numkeys")?;
    let count: usize = args[0].integer_in(1..).ok_or("CMS: Number of keys must be positive")?;
    let (names, weights) = match args[1..].split_at_checked(count) {
        Some((names, [])) => (names, vec![1; count]),
        Some((names, [keyword, weights @ ..]))
            if keyword.is("WEIGHTS") && weights.len() == count =>
        {
            let weights = weights.iter().map(Arg::integer).collect::<Option<_>>();
            (names, weights.ok_or("CMS: invalid weight value")?)
        }
        _ if args.iter().any(|arg| arg.is("WEIGHTS")) => {
            return Err("CMS: wrong number of keys/weights".into());
        }
        _ => return Err("CMS: wrong number of keys".into()),
    };

    let (mut entry, sources) = keys.write_from::<RawCountMin>(key, names, MISSING)?;
    let operands = sources.iter().zip(weights);
    let operands: Vec<_> =
        operands.map(|(source, weight)| Weighted { sketch: source.as_deref(), weight }).collect();
    entry.get().ok_or(MISSING)?.merge(&operands).map_err(|error| match error {
        CoreError::Overflow => "CMS: MERGE overflow".into(),
        other => format!("CMS: {other}"),
    })?;
    drop(sources);
    entry.commit(c"cms.merge", Replay::verbatim);
    reply.ok()
}

fn info(Call { key, keys, reply, .. }: Call) -> Result {
    let sketch = keys.read::<RawCountMin>(key)?.ok_or(MISSING)?;
    reply.counts(&[
        (c"width", sketch.width().into()),
        (c"depth", sketch.depth().into()),
        (c"count", sketch.total()),
    ])
}
