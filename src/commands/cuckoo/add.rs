//! The commands that create a cuckoo filter and add to it.

use ironbloom_core::cuckoo::{CuckooOptions, MIN_ERROR};
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::chunks::Chunked;
use ironbloom_core::embedding::cuckoo::{AddOptions, Outcome, RawCuckoo};
use ironbloom_core::limits::{MAX_CAPACITY, MAX_EXPANSION};
use ironbloom_core::{Error as CoreError, Layout};

use crate::commands::options::{Keyword, Options, layout_or_default, replicated_layout};
use crate::commands::{EXISTS, NOT_FOUND, items};
use crate::error::{Error, Result};
use crate::host::{Arg, Call, Replay, Server, count_full};
use crate::settings::{
    CF_BUCKET_SIZE, CF_EXPANSION, CF_INITIAL_SIZE, CF_MAX_EXPANSIONS, CF_MAX_ITERATIONS,
};

const RESERVE_KEYWORDS: [Keyword; 5] = [
    ("BUCKETSIZE", None),
    ("MAXITERATIONS", None),
    ("EXPANSION", None),
    ("ERROR", None),
    ("LAYOUT", None),
];
const INSERT_KEYWORDS: [Keyword; 3] =
    [("ITEMS", Some("i")), ("CAPACITY", Some("c")), ("NOCREATE", Some("n"))];

fn defaults(layout: Layout) -> CuckooOptions {
    let mut params = CuckooOptions {
        bucket_size: CF_BUCKET_SIZE.given(),
        max_iterations: CF_MAX_ITERATIONS.given(),
        expansion: CF_EXPANSION.given(),
        ..CuckooOptions::new(layout, 0)
    };
    params.capacity = CF_INITIAL_SIZE.get().max(least_capacity(&params));
    params
}

fn least_capacity(params: &CuckooOptions) -> u64 {
    2 * u64::from(params.bucket_size.unwrap_or(2))
}

/// `bucket_size` is what the error calls it.
fn capacity(asked: i64, params: &CuckooOptions, bucket_size: &str, server: Server) -> Result<u64> {
    // A primary names the bucket size that the layout chose, which may be above the one assumed.
    let fits = |&capacity: &u64| capacity >= least_capacity(params) || server.is_replaying();
    let capacity =
        u64::try_from(asked).ok().filter(|&capacity| capacity <= MAX_CAPACITY).filter(fits);
    Ok(capacity
        .ok_or_else(|| format!("Capacity must be in the range [{bucket_size}, {MAX_CAPACITY}]"))?)
}

/// Also gives the parameters with the layout's choices filled in.
fn create(params: CuckooOptions, server: Server) -> Result<(RawCuckoo, CuckooOptions)> {
    let filter = RawCuckoo::new(params, &server)?;
    let info = filter.info();
    let (bucket_size, max_iterations) = (Some(info.bucket_size), Some(info.max_iterations));
    let chosen =
        CuckooOptions { bucket_size, max_iterations, expansion: Some(info.expansion), ..params };
    Ok((filter, chosen))
}

fn replicate_creation(replay: Replay, params: CuckooOptions) {
    let mut line = replay.command(c"CF.RESERVE");
    line.word(params.capacity).option("BUCKETSIZE", params.bucket_size);
    line.option("MAXITERATIONS", params.max_iterations).option("EXPANSION", params.expansion);
    line.option("ERROR", params.error).option("LAYOUT", replicated_layout(params.layout)).send();
}

pub fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    if args.len().is_multiple_of(2) {
        return Err(Error::Arity);
    }
    let asked = args[0].integer().ok_or("Bad capacity")?;
    let (mut params, mut layout) = (defaults(Layout::Native), None);
    let mut options = Options { rest: &args[1..], server };
    while let Some(keyword) = options.keyword(&RESERVE_KEYWORDS) {
        let mut number = |name: &str, least: u16, most: u16| -> Result<u16> {
            let value = options.value()?;
            value.integer().ok_or_else(|| format!("Couldn't parse {name}"))?;
            let out_of_range = || format!("{name}: value must be in the range [{least}, {most}]");
            Ok(value.integer_in(least..=most).ok_or_else(out_of_range)?)
        };
        match keyword {
            Ok(name @ "BUCKETSIZE") => params.bucket_size = Some(number(name, 1, 255)? as u8),
            Ok(name @ "MAXITERATIONS") => params.max_iterations = Some(number(name, 1, u16::MAX)?),
            Ok(name @ "EXPANSION") => params.expansion = Some(number(name, 0, MAX_EXPANSION)?),
            Ok("ERROR") => {
                let rate = options.value()?.ratio().filter(|&rate| rate >= MIN_ERROR);
                let out_of_range =
                    || format!("ERR ERROR must be at least {MIN_ERROR:e} and below 1");
                params.error = Some(rate.ok_or_else(out_of_range)?);
            }
            Ok(_) => layout = Some(options.layout()?),
            Err(unknown) => options.refuse(unknown)?,
        }
    }
    params.capacity = capacity(asked, &params, "2 * BUCKETSIZE", server)?;
    params.layout = layout_or_default(layout, server);

    let mut entry = keys.write::<RawCuckoo>(key)?;
    if entry.get().is_some() {
        return Err(EXISTS.into());
    }
    let (filter, params) = create(params, server)?;
    entry.create(filter);
    entry.commit(c"cuckoo.reserve", |replay| replicate_creation(replay, params));
    reply.ok()
}

/// What `CF.ADD`, `CF.INSERT` and their `NX` forms ask for.
struct Request<'a> {
    items: &'a [Arg],
    if_absent: bool,
    capacity: Option<u64>,
    nocreate: bool,
}

pub fn add(call: Call, if_absent: bool) -> Result {
    let (reply, mut outcomes) = (call.reply, PerItem::new());
    let request = Request { items: call.args, if_absent, capacity: None, nocreate: false };
    add_items(call, request, &mut outcomes)?;
    if outcomes[0] == Outcome::Refused {
        return Err("Filter is full".into());
    }
    reply.boolean(outcomes[0] == Outcome::Added);
    Ok(())
}

pub fn insert(call: Call, if_absent: bool) -> Result {
    let Call { args, reply, server, .. } = call;
    let mut request = Request { items: &[], if_absent, capacity: None, nocreate: false };
    let mut options = Options { rest: args, server };
    while request.items.is_empty() {
        match options
            .keyword(&INSERT_KEYWORDS)
            .ok_or(Error::Arity)?
            .or(Err("Unknown argument received"))?
        {
            "ITEMS" => request.items = options.items()?,
            "CAPACITY" => {
                let asked = options.value()?.integer().ok_or("Bad capacity")?;
                let params = defaults(Layout::Native);
                request.capacity = Some(capacity(asked, &params, "cf-bucket-size * 2", server)?);
            }
            _ => request.nocreate = true,
        }
    }
    let mut outcomes = PerItem::new();
    add_items(call, request, &mut outcomes)?;
    reply.array(outcomes.len());
    for &outcome in &outcomes {
        match outcome {
            Outcome::Refused if if_absent || !server.is_resp3() => reply.integer(-1),
            _ if if_absent => reply.integer(outcome == Outcome::Added),
            _ => reply.boolean(outcome == Outcome::Added),
        }
    }
    Ok(())
}

/// Fails only if nothing was added. A filter that is merely full is not a failure.
#[inline(always)]
fn add_items(call: Call, request: Request, outcomes: &mut PerItem<Outcome>) -> Result {
    let Call { key, args, mut keys, server, .. } = call;
    let (mut entry, mut creation) = (keys.write::<RawCuckoo>(key)?, None);
    let filter = match entry.get() {
        Some(filter) => filter,
        None if request.nocreate => return Err(NOT_FOUND.into()),
        None => {
            let mut params = defaults(layout_or_default(None, server));
            params.capacity = request.capacity.unwrap_or(params.capacity);
            let (filter, params) = create(params, server)?;
            creation = Some(params);
            entry.create(filter)
        }
    };
    let (most_tables, is_replayed) = (CF_MAX_EXPANSIONS.get() as usize, &|| server.is_replaying());
    // RedisBloom checks before a batch, and would refuse the batch as our replica.
    let is_closed = filter.layout() == Layout::RedisBloom && filter.info().tables >= most_tables;
    let refusal = if is_closed && creation.is_none() && !is_replayed() {
        Some(CoreError::TooManyTables)
    } else {
        let adding =
            AddOptions { if_absent: request.if_absent, most_tables, is_replayed, budget: &server };
        filter.add(items(request.items), adding, |block| outcomes.extend_from_slice(block))
    };

    let (changed, is_whole) = (outcomes.contains(&Outcome::Added), refusal.is_none());
    let answered = request.items.iter().zip(&*outcomes);
    let taken = answered.filter(|(_, outcome)| **outcome != Outcome::Refused).map(|(item, _)| item);
    if let Some(refusal) = refusal {
        count_full(request.items.len() - taken.clone().count());
        match refusal {
            _ if changed => {}
            CoreError::Full if taken.clone().next().is_some() => {}
            CoreError::Full => return Ok(()),
            CoreError::TooManyTables => return Err("Maximum expansions reached".into()),
            error => return Err(error.into()),
        }
    }
    entry.commit_if(changed, c"cuckoo.add", |replay| {
        if let Some(params) = creation {
            replicate_creation(replay, params);
        }
        let has_options = args.len() > request.items.len() + 1;
        if is_whole && !has_options {
            return replay.verbatim();
        }
        let name = if request.if_absent { c"CF.INSERTNX" } else { c"CF.INSERT" };
        replay.command(name).word("ITEMS").args(taken).send();
    });
    Ok(())
}
