//! `CF.*`

mod add;

use ironbloom_core::Layout;
use ironbloom_core::cuckoo::CuckooInfo;
use ironbloom_core::embedding::Value;
use ironbloom_core::embedding::chunks::{Chunked, Partial};
use ironbloom_core::embedding::cuckoo::RawCuckoo;

use super::transfer::{self, Loading, stored_in_chunks};
use super::{ITEM, LAYOUT, NOT_FOUND, items};
use crate::error::{Error, Result};
use crate::host::Access::{Read, Shrink, Write};
use crate::host::{Call, Command, Family, Fast, Param, Replay, Reply, Stats};

stored_in_chunks!(RawCuckoo, c"CF.LOADCHUNK");

pub static FAMILY: Family = Family {
    name: "cuckoo",
    created: c"cuckoo.reserve",
    commands: COMMANDS,
    types: |types| types.register::<RawCuckoo>().and(types.register::<Partial<RawCuckoo>>()),
    stats: Stats::new(),
};

const INSERT_PARAMS: &[Param] = &[
    Param::integer("capacity").option("CAPACITY"),
    Param::keyword("NOCREATE").optional(),
    ITEM.many().after("ITEMS"),
];

const COMMANDS: &[Command] = &[
    Command {
        name: "cf.reserve",
        access: Write,
        fast: Fast::Category,
        arity: -3,
        run: add::reserve,
        summary: "Creates an empty cuckoo filter",
        params: &[
            Param::integer("capacity"),
            Param::double("rate").option("ERROR"),
            Param::integer("slots").option("BUCKETSIZE"),
            Param::integer("evictions").option("MAXITERATIONS"),
            Param::integer("expansion").option("EXPANSION"),
            LAYOUT,
        ],
    },
    Command {
        name: "cf.add",
        access: Write,
        fast: Fast::No,
        arity: 3,
        run: |call| add::add(call, false),
        summary: "Adds a copy of an item to a cuckoo filter, creating the filter if it is missing",
        params: &[ITEM],
    },
    Command {
        name: "cf.addnx",
        access: Write,
        fast: Fast::No,
        arity: 3,
        run: |call| add::add(call, true),
        summary: "Adds an item to a cuckoo filter unless it seems to be there",
        params: &[ITEM],
    },
    Command {
        name: "cf.insert",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: |call| add::insert(call, false),
        summary: "Adds a copy of each item to a cuckoo filter, creating the filter if it is missing",
        params: INSERT_PARAMS,
    },
    Command {
        name: "cf.insertnx",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: |call| add::insert(call, true),
        summary: "Adds to a cuckoo filter each item that does not seem to be there",
        params: INSERT_PARAMS,
    },
    Command {
        name: "cf.exists",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: |call| exists(call, false),
        summary: "Tells whether an item may be in a cuckoo filter",
        params: &[ITEM],
    },
    Command {
        name: "cf.mexists",
        access: Read,
        fast: Fast::Flag,
        arity: -3,
        run: |call| exists(call, true),
        summary: "Tells whether each item may be in a cuckoo filter",
        params: &[ITEM.many()],
    },
    Command {
        name: "cf.count",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: count,
        summary: "Estimates the copies of an item in a cuckoo filter",
        params: &[ITEM],
    },
    Command {
        name: "cf.del",
        access: Shrink,
        fast: Fast::Flag,
        arity: 3,
        run: delete,
        summary: "Deletes one copy of an item that was added to a cuckoo filter",
        params: &[ITEM],
    },
    Command {
        name: "cf.compact",
        access: Shrink,
        fast: Fast::Flag,
        arity: 2,
        run: compact,
        summary: "Frees the tables of a cuckoo filter that deletes have made unnecessary",
        params: &[],
    },
    Command {
        name: "cf.info",
        access: Read,
        fast: Fast::Both,
        arity: -2,
        run: info,
        summary: "Describes a cuckoo filter",
        params: &[
            Param::one_of("field", &[Param::keyword("LAYOUT"), Param::keyword("ERROR")]).optional()
        ],
    },
    Command {
        name: "cf.debug",
        access: Read,
        fast: Fast::Flag,
        arity: 2,
        run: debug,
        summary: "Describes a cuckoo filter in one line",
        params: &[],
    },
    Command {
        name: "cf.scandump",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: scandump,
        summary: "Gives the next chunk of a cuckoo filter",
        params: transfer::DUMP_PARAMS,
    },
    Command {
        name: "cf.loadchunk",
        access: Write,
        fast: Fast::No,
        arity: 4,
        run: loadchunk,
        summary: "Loads a chunk that CF.SCANDUMP gave",
        params: transfer::LOAD_PARAMS,
    },
];

#[inline(always)]
fn exists(Call { key, args, keys, reply, .. }: Call, as_array: bool) -> Result {
    let filter = keys.read::<RawCuckoo>(key)?;
    if as_array {
        reply.array(args.len());
    }
    match filter {
        Some(filter) => filter.may_contain(items(args), |found| reply.booleans(found)),
        None => args.iter().for_each(|_| reply.boolean(false)),
    }
    Ok(())
}

fn count(Call { key, args, keys, reply, .. }: Call) -> Result {
    reply.integer(keys.read::<RawCuckoo>(key)?.map_or(0, |filter| filter.count(args[0].bytes())));
    Ok(())
}

fn delete(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawCuckoo>(key)?;
    let deleted = entry.get().ok_or("Not found")?.delete(args[0].bytes());
    entry.commit_if(deleted, c"cuckoo.del", Replay::verbatim);
    reply.boolean(deleted);
    Ok(())
}

fn compact(Call { key, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawCuckoo>(key)?;
    entry.get().ok_or("Cuckoo filter was not found")?.compact();
    entry.commit(c"cuckoo.compact", Replay::verbatim);
    reply.ok()
}

fn info(Call { key, args, keys, reply, server }: Call) -> Result {
    let filter = keys.read::<RawCuckoo>(key)?.ok_or(NOT_FOUND)?;
    let info = filter.info();
    match args {
        [] => {
            return reply.counts(&[
                (c"Size", filter.memory() as u64),
                (c"Number of buckets", info.buckets),
                (c"Number of filters", info.tables as u64),
                (c"Number of items inserted", info.items),
                (c"Number of items deleted", info.deletes),
                (c"Bucket size", info.bucket_size.into()),
                (c"Expansion rate", info.expansion.into()),
                (c"Max iterations", info.max_iterations.into()),
            ]);
        }
        [field] if field.is("LAYOUT") => {
            reply.only_field(c"Layout", server).bytes(filter.layout().name())
        }
        [field] if field.is("ERROR") => {
            reply.only_field(c"Error rate", server).optional(info.error, Reply::double)
        }
        [_] => return Err("Invalid information value".into()),
        _ => return Err(Error::Arity),
    }
    Ok(())
}

fn debug(Call { key, keys, reply, .. }: Call) -> Result {
    let CuckooInfo {
        bucket_size, buckets, items, deletes, tables, max_iterations, expansion, ..
    } = keys.read::<RawCuckoo>(key)?.ok_or(NOT_FOUND)?.info();
    reply.bytes(format!(
        "bktsize:{bucket_size} buckets:{buckets} items:{items} deletes:{deletes} filters:{tables} \
         max_iterations:{max_iterations} expansion:{expansion}"
    ));
    Ok(())
}

fn scandump(call: Call) -> Result {
    let cursor = call.args[0].integer_in(..).ok_or("Invalid position")?;
    let filter = call.keys.read::<RawCuckoo>(call.key)?.ok_or(NOT_FOUND)?;
    let end = |reply: Reply| reply.null();
    // RedisBloom dumps nothing of an empty filter.
    if cursor == 0 && filter.layout() == Layout::RedisBloom && filter.info().items == 0 {
        return transfer::end_dump(call.reply, end);
    }
    transfer::dump(&call, &filter, cursor, end)
}

fn loadchunk(call: Call) -> Result {
    let cursor = call.args[0].integer_in(1..).ok_or("Invalid position")?;
    let loading = Loading {
        command: c"CF.LOADCHUNK",
        event: c"cuckoo.loadchunk",
        bad_header: "Invalid header",
    };
    transfer::load::<RawCuckoo>(call, cursor, &loading)
}
