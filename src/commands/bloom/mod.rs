//! `BF.*`

mod add;
mod bulk;
mod creation;
mod inspect;

use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::Partial;

use super::transfer::{self, Loading, stored_in_chunks};
use super::{ITEM, LAYOUT, NOT_FOUND, NUMKEYS, SOURCES, items};
use crate::error::{Error, Result};
use crate::host::Access::{Merge, Read, Shrink, Write};
use crate::host::{Call, Command, Family, Fast, Param, Replay, Reply, Stats};

stored_in_chunks!(RawBloom, c"BF.LOADCHUNK");

pub static FAMILY: Family = Family {
    name: "bloom",
    created: c"bloom.reserve",
    commands: COMMANDS,
    types: |types| types.register::<RawBloom>().and(types.register::<Partial<RawBloom>>()),
    stats: Stats::new(),
};

/// `BF.RESERVE` and `BF.INSERT` share the options in the middle.
macro_rules! creation_params {
    ([$($before:expr),*], [$($after:expr),*]) => {
        &[
            $($before,)*
            Param::integer("expansion").option("EXPANSION"),
            Param::keyword("NONSCALING").optional(),
            Param::integer("seconds").option("WINDOW"),
            Param::integer("ttl").option("EX"),
            Param::string("seed").option("SEED"),
            Param::double("ratio").option("TIGHTENING"),
            Param::integer("items").option("VALIDATESCALETO"),
            LAYOUT,
            $($after,)*
        ]
    };
}

const BULK_PARAMS: &[Param] = &[
    Param::one_of("framing", &[Param::keyword("LINES"), Param::integer("bytes").after("WIDTH")]),
    Param::keyword("BITMAP").optional(),
    Param::string("data"),
];

const COMMANDS: &[Command] = &[
    Command {
        name: "bf.reserve",
        access: Write,
        fast: Fast::Category,
        arity: -4,
        run: add::reserve,
        summary: "Creates an empty Bloom filter",
        params: creation_params!([Param::double("error_rate"), Param::integer("capacity")], []),
    },
    Command {
        name: "bf.add",
        access: Write,
        fast: Fast::No,
        arity: 3,
        run: add::add,
        summary: "Adds an item to a Bloom filter, creating the filter if it is missing",
        params: &[ITEM],
    },
    Command {
        name: "bf.madd",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: add::madd,
        summary: "Adds items to a Bloom filter, creating the filter if it is missing",
        params: &[ITEM.many()],
    },
    Command {
        name: "bf.insert",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: add::insert,
        summary: "Adds items to a Bloom filter, creating it with these options if it is missing",
        params: creation_params!(
            [Param::integer("capacity").option("CAPACITY"), Param::double("error").option("ERROR")],
            [Param::keyword("NOCREATE").optional(), ITEM.many().after("ITEMS")]
        ),
    },
    Command {
        name: "bf.exists",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: |call| exists(call, false),
        summary: "Tells whether an item may have been added to a Bloom filter",
        params: &[ITEM],
    },
    Command {
        name: "bf.mexists",
        access: Read,
        fast: Fast::Flag,
        arity: -3,
        run: |call| exists(call, true),
        summary: "Tells whether each item may have been added to a Bloom filter",
        params: &[ITEM.many()],
    },
    Command {
        name: "bf.bulkadd",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: bulk::add,
        summary: "Adds the lines or records of one argument to a Bloom filter",
        params: BULK_PARAMS,
    },
    Command {
        name: "bf.bulkexists",
        access: Read,
        fast: Fast::No,
        arity: -4,
        run: bulk::exists,
        summary: "Looks up the lines or records of one argument in a Bloom filter",
        params: BULK_PARAMS,
    },
    Command {
        name: "bf.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: merge,
        summary: "Makes a Bloom filter the union of itself and others that were reserved alike",
        params: &[NUMKEYS, SOURCES],
    },
    Command {
        name: "bf.rotate",
        access: Shrink,
        fast: Fast::No,
        arity: -2,
        run: rotate,
        summary: "Frees what has expired in a windowed Bloom filter",
        params: &[Param::integer("unix-time-milliseconds").optional()],
    },
    Command {
        name: "bf.card",
        access: Read,
        fast: Fast::Both,
        arity: 2,
        run: inspect::card,
        summary: "Counts the distinct items added to a Bloom filter",
        params: &[],
    },
    Command {
        name: "bf.info",
        access: Read,
        fast: Fast::Both,
        arity: -2,
        run: inspect::info,
        summary: "Describes a Bloom filter",
        params: &[Param::one_of("field", &inspect::FIELD_PARAMS).optional()],
    },
    Command {
        name: "bf.debug",
        access: Read,
        fast: Fast::Flag,
        arity: 2,
        run: inspect::debug,
        summary: "Describes each sub-filter of a Bloom filter",
        params: &[],
    },
    Command {
        name: "bf.scandump",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: scandump,
        summary: "Gives the next chunk of a Bloom filter",
        params: transfer::DUMP_PARAMS,
    },
    Command {
        name: "bf.loadchunk",
        access: Write,
        fast: Fast::No,
        arity: 4,
        run: loadchunk,
        summary: "Loads a chunk that BF.SCANDUMP gave",
        params: transfer::LOAD_PARAMS,
    },
];

#[inline(always)]
fn exists(Call { key, args, keys, reply, server }: Call, as_array: bool) -> Result {
    let filter = keys.read::<RawBloom>(key)?;
    if as_array {
        reply.array(args.len());
    }
    match filter {
        Some(filter) => {
            filter.may_contain(items(args), &|| server.now(), |found| reply.booleans(found))
        }
        None => args.iter().for_each(|_| reply.boolean(false)),
    }
    Ok(())
}

fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let count: usize = args[0].integer_in(1..).ok_or("ERR numkeys must be a positive integer")?;
    if count != args.len() - 1 {
        return Err("ERR numkeys does not match the number of source keys".into());
    }
    let (mut entry, sources) = keys.write_from::<RawBloom>(key, &args[1..], NOT_FOUND)?;
    let others: Vec<&RawBloom> = sources.iter().flatten().map(|source| &**source).collect();
    match entry.get() {
        Some(filter) => filter.merge(&others, &server)?,
        None => {
            let mut filter = others[0].empty_like(&server)?;
            filter.merge(&others, &server)?;
            entry.create(filter);
        }
    }
    drop(sources);
    entry.commit(c"bloom.merge", Replay::verbatim);
    reply.ok()
}

/// A wrong time would erase items, so a client's is not used. It is still accepted, because tools
/// that copy a primary's stream connect as clients.
fn rotate(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let (time, says_free) = match args {
        [] => (None, false),
        [time] => (Some(time), false),
        [time, free] if free.is("FREE") => (Some(time), true),
        _ => return Err(Error::Arity),
    };
    let invalid = "ERR the time must be in milliseconds since 1970";
    let given = time.map(|time| time.integer_in(..).ok_or(invalid)).transpose()?;
    let is_replaying = server.is_replaying();
    let now = given.filter(|_| is_replaying).unwrap_or_else(|| server.now());
    let mut entry = keys.write::<RawBloom>(key)?;
    let filter = entry.get().ok_or(NOT_FOUND)?;
    // An add's rotation is replicated without `FREE`. A client's own never takes more memory.
    if is_replaying && !says_free {
        let changed = filter.rotate(now, &server)?;
        entry.commit_if(changed, c"bloom.rotate", Replay::verbatim);
    } else {
        let changed = filter.free_expired(now, &server)?;
        entry.commit_if(changed, c"bloom.rotate", |replay| {
            replay.command(c"BF.ROTATE").word(now).word("FREE").send();
        });
    }
    reply.ok()
}

fn scandump(call: Call) -> Result {
    let filter = call.keys.read::<RawBloom>(call.key)?.ok_or(NOT_FOUND)?;
    let cursor = call.args[0].integer().ok_or("Second argument must be numeric")?;
    let end = |reply: Reply| reply.bytes("");
    match cursor.try_into() {
        Ok(cursor) => transfer::dump(&call, &filter, cursor, end),
        Err(_) => transfer::end_dump(call.reply, end),
    }
}

fn loadchunk(call: Call) -> Result {
    let cursor = call.args[0].integer().ok_or("ERR Second argument must be numeric")?;
    let Ok(cursor @ 1..) = u64::try_from(cursor) else {
        return Err(Error::Fixed(
            "ERR the cursor must be the one that SCANDUMP returned with the chunk; 0 only ends a dump",
        ));
    };
    let loading = Loading {
        command: c"BF.LOADCHUNK",
        event: c"bloom.loadchunk",
        bad_header: "ERR received bad data",
    };
    transfer::load::<RawBloom>(call, cursor, &loading)
}
