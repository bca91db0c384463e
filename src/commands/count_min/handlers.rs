//! What the `CMS.*` commands do.

use ironbloom_core::Error as CoreError;
use ironbloom_core::count_min::CellSize;
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::count_min::{Outcome, RawCountMin, Weighted};

use crate::commands::open_value::OpenValue;
use crate::commands::window::{self, RotationNames, windowed};
use crate::error::{Error, Result};
use crate::host::{Arg, Call, Replicator};
use crate::requests::argument::items;
use crate::requests::count_min::{CountMinCreation, CountMinMerge, read_increments};
use crate::requests::dialect;
use crate::requests::lifetime::WindowField;
use crate::requests::sender::Sender;

const MISSING: &str = "CMS: key does not exist";

windowed!(
    RawCountMin,
    RotationNames { command: c"CMS.ROTATE", event: c"cms.rotate", missing: MISSING }
);

#[inline(always)]
pub fn init(call: Call, parse: impl Fn(&[Arg], &dyn Sender) -> Result<CountMinCreation>) -> Result {
    let Call { key, args, mut keys, reply, server } = call;
    let entry = keys.vacant(key).ok_or("CMS: key already exists")?;
    let creation = parse(args, &server)?;
    let sketch = RawCountMin::new(creation.width, creation.depth, creation.cell_size, &server)?
        .with_window(creation.lifetime.window(), &server)?;
    OpenValue::create(entry, sketch, &creation, server).commit_creation();
    reply.ok()
}

pub fn increment(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let (pairs, []) = args.as_chunks() else { return Err(Error::Arity) };
    let mut entry = keys.write::<RawCountMin>(key)?;
    entry.get().ok_or(MISSING)?;
    let mut increments = PerItem::new();
    read_increments(pairs, &mut increments)?;

    let mut sketch = OpenValue::<_, CountMinCreation>::rotated(entry, server)?;
    let mut outcomes = PerItem::new();
    let on_overflow = &|| dialect::on_count_overflow(&server);
    sketch.value().increment(increments.iter().copied(), on_overflow, |block| {
        outcomes.extend_from_slice(block)
    });
    let outcomes = outcomes.as_slice();

    let mut answered = outcomes.iter().zip(&increments);
    let changed = answered.any(|(outcome, &(_, amount))| is_applied(outcome) && amount != 0);
    sketch.commit(changed, c"cms.incrby", |replicator| {
        if outcomes.iter().all(is_applied) {
            replicator.verbatim();
        } else if outcomes.iter().any(is_applied) {
            replicate_applied(replicator, pairs, outcomes);
        }
    });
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

pub fn query(Call { key, args, keys, reply, server }: Call) -> Result {
    let sketch = keys.read::<RawCountMin>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    sketch.query(items(args), &|| server.now(), |counts| reply.integers(counts));
    Ok(())
}

pub fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let request = CountMinMerge::parse(args)?;
    let mut entry = keys.write::<RawCountMin>(key)?;
    let has_read_a_window =
        entry.with_sources(request.sources, MISSING, |destination, sources| {
            let weighted = sources.iter().zip(request.weights);
            let operands: Vec<_> =
                weighted.map(|(&sketch, weight)| Weighted { sketch, weight }).collect();
            destination.ok_or(MISSING)?.merge(&operands, &|| server.now()).map_err(|error| {
                match error {
                    CoreError::Overflow => Error::from("CMS: MERGE overflow"),
                    other => format!("CMS: {other}").into(),
                }
            })?;
            Ok(sources.iter().flatten().any(|source| source.window().is_some()))
        })?;
    window::commit_merge(entry, c"cms.merge", has_read_a_window);
    reply.ok()
}

pub fn info(Call { key, args, keys, reply, server }: Call) -> Result {
    let field = WindowField::parse(args)?;
    let sketch = keys.read::<RawCountMin>(key)?.ok_or(MISSING)?;
    if let Some(field) = field {
        return window::describe(sketch.window(), field, reply, server);
    }
    let fields = [
        (c"width", sketch.width().into()),
        (c"depth", sketch.depth().into()),
        (c"count", sketch.total(&|| server.now())),
        (c"cell_size", sketch.cell_size().bytes().into()),
    ];
    // Older clients fail on a field that they do not know.
    reply.counts(if sketch.cell_size() == CellSize::Four { &fields[..3] } else { &fields })
}
