//! What the `CMS.*` commands do.

use ironbloom_core::Error as CoreError;
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::count_min::{Outcome, RawCountMin, Weighted};

use crate::commands::open_value::OpenValue;
use crate::error::{Error, Result};
use crate::host::{Arg, Call, Replicator};
use crate::requests::argument::items;
use crate::requests::count_min::{CountMinCreation, CountMinMerge, read_increments};
use crate::requests::dialect;

const MISSING: &str = "CMS: key does not exist";

#[inline(always)]
pub fn init(call: Call, parse: fn(&[Arg]) -> Result<CountMinCreation>) -> Result {
    let Call { key, args, mut keys, reply, server } = call;
    let entry = keys.vacant(key).ok_or("CMS: key already exists")?;
    let creation = parse(args)?;
    let sketch = RawCountMin::new(creation.width, creation.depth, &server)?;
    OpenValue::create(entry, sketch, &creation, server).commit_creation();
    reply.ok()
}

pub fn increment(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let (pairs, []) = args.as_chunks() else { return Err(Error::Arity) };
    let mut entry = keys.write::<RawCountMin>(key)?;
    let sketch = entry.get().ok_or(MISSING)?;
    let mut increments = PerItem::new();
    read_increments(pairs, &mut increments)?;

    let mut outcomes = PerItem::new();
    let on_overflow = &|| dialect::on_count_overflow(&server);
    sketch.increment(increments.iter().copied(), on_overflow, |block| {
        outcomes.extend_from_slice(block)
    });
    let outcomes = outcomes.as_slice();

    if outcomes.iter().any(is_applied) {
        let mut answered = outcomes.iter().zip(&increments);
        let changed = answered.any(|(outcome, &(_, amount))| is_applied(outcome) && amount != 0);
        entry.commit_if(changed, c"cms.incrby", |replicator| {
            if outcomes.iter().all(is_applied) {
                replicator.verbatim();
            } else {
                replicate_applied(replicator, pairs, outcomes);
            }
        });
    }
    reply.array(outcomes.len());
    for outcome in outcomes {
        match *outcome {
            Outcome::Estimate(count) => reply.integer(count),
            Outcome::Overflow => reply.error(&"CMS: INCRBY overflow".into()),
            Outcome::Underflow => reply.error(&"CMS: INCRBY underflow".into()),
        }
    }
    Ok(())
}

fn is_applied(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Estimate(_))
}

#[cold]
fn replicate_applied<'k>(replicator: Replicator<'k>, pairs: &'k [[Arg; 2]], outcomes: &[Outcome]) {
    replicator.send(c"CMS.INCRBY", |command| {
        for (pair, outcome) in pairs.iter().zip(outcomes) {
            if is_applied(outcome) {
                command.arguments(pair);
            }
        }
    });
}

pub fn query(Call { key, args, keys, reply, .. }: Call) -> Result {
    let sketch = keys.read::<RawCountMin>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    sketch.query(items(args), |counts| reply.integers(counts));
    Ok(())
}

pub fn merge(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let request = CountMinMerge::parse(args)?;
    let mut entry = keys.write::<RawCountMin>(key)?;
    entry.with_sources(request.sources, MISSING, |destination, sources| {
        let weighted = sources.iter().zip(request.weights);
        let operands: Vec<_> =
            weighted.map(|(&sketch, weight)| Weighted { sketch, weight }).collect();
        destination.ok_or(MISSING)?.merge(&operands).map_err(|error| match error {
            CoreError::Overflow => "CMS: MERGE overflow".into(),
            other => format!("CMS: {other}").into(),
        })
    })?;
    entry.commit(c"cms.merge", Replicator::verbatim);
    reply.ok()
}

pub fn info(Call { key, keys, reply, .. }: Call) -> Result {
    let sketch = keys.read::<RawCountMin>(key)?.ok_or(MISSING)?;
    reply.counts(&[
        (c"width", sketch.width().into()),
        (c"depth", sketch.depth().into()),
        (c"count", sketch.total()),
    ])
}
