//! `TOPK.*`

use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::top_k::TopKOptions;

use super::{INCREMENTS, ITEM, items, stored};
use crate::error::{Error, Result};
use crate::host::Access::{Read, Write};
use crate::host::{Call, Command, Family, Fast, Param, Replay, Reply, Stats};

const MISSING: &str = "TopK: key does not exist";
/// RedisBloom's limit. As our replica it would refuse more.
const MAX_INCREMENT: u32 = 100_000;

stored!(RawTopK);

pub static FAMILY: Family = Family {
    name: "topk",
    created: c"topk.reserve",
    commands: COMMANDS,
    types: |types| types.register::<RawTopK>(),
    stats: Stats::new(),
};

const COMMANDS: &[Command] = &[
    Command {
        name: "topk.reserve",
        access: Write,
        fast: Fast::Category,
        arity: -3,
        run: reserve,
        summary: "Creates a sketch of the k most frequent items",
        params: &[
            Param::integer("k"),
            Param::group(
                "size",
                &[Param::integer("width"), Param::integer("depth"), Param::double("decay")],
            )
            .optional(),
        ],
    },
    Command {
        name: "topk.add",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: add,
        summary: "Counts items in a Top-K sketch, and gives those that they push off its list",
        params: &[ITEM.many()],
    },
    Command {
        name: "topk.incrby",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: increment,
        summary: "Counts items with weights, and gives those that they push off the list",
        params: &[INCREMENTS],
    },
    Command {
        name: "topk.query",
        access: Read,
        fast: Fast::No,
        arity: -3,
        run: query,
        summary: "Tells whether each item is on a Top-K sketch's list",
        params: &[ITEM.many()],
    },
    Command {
        name: "topk.count",
        access: Read,
        fast: Fast::No,
        arity: -3,
        run: count,
        summary: "Estimates the counts of items in a Top-K sketch",
        params: &[ITEM.many()],
    },
    Command {
        name: "topk.list",
        access: Read,
        fast: Fast::No,
        arity: -2,
        run: list,
        summary: "Gives a Top-K sketch's list, most frequent first",
        params: &[Param::keyword("WITHCOUNT").optional()],
    },
    Command {
        name: "topk.info",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: info,
        summary: "Describes a Top-K sketch",
        params: &[],
    },
];

fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    if args.len() != 1 && args.len() != 4 {
        return Err(Error::Arity);
    }
    let mut entry = keys.vacant::<RawTopK>(key).ok_or("TopK: key already exists")?;
    let k = args[0].integer_in(1..).ok_or("TopK: invalid k")?;
    let params = match args {
        [_, width, depth, decay] => TopKOptions {
            k,
            width: width.integer_in(1..).ok_or("TopK: invalid width")?,
            depth: depth.integer_in(1..).ok_or("TopK: invalid depth")?,
            decay: (decay.double().filter(|&decay| decay > 0.0 && decay <= 1.0))
                .ok_or("TopK: invalid decay value. must be '<= 1' & '> 0'")?,
        },
        // We always replicate the size, so this creation is RedisBloom's.
        _ if server.is_replaying() => TopKOptions::redisbloom(k),
        _ => TopKOptions::for_k(k),
    };
    entry.create(RawTopK::new(params, &server)?);
    entry.commit(FAMILY.created, |replay| {
        let TopKOptions { k, width, depth, decay } = params;
        replay.command(c"TOPK.RESERVE").word(k).word(width).word(depth).word(decay).send();
    });
    reply.ok()
}

fn add(call: Call) -> Result {
    let pairs = &mut PerItem::new();
    pairs.extend(items(call.args).map(|item| (item, 1)));
    count_pairs(call, pairs)
}

fn increment(call: Call) -> Result {
    let (pairs, []) = call.args.as_chunks::<2>() else { return Err(Error::Arity) };
    let parsed = &mut PerItem::new();
    for [item, weight] in pairs {
        let weight = weight.integer_in(..=MAX_INCREMENT);
        let weight = weight.ok_or("TopK: increment must be an integer in the range [0, 100000]")?;
        parsed.push((item.bytes(), weight));
    }
    count_pairs(call, parsed)
}

fn count_pairs(Call { key, mut keys, reply, server, .. }: Call, pairs: &[(&[u8], u32)]) -> Result {
    let mut entry = keys.write::<RawTopK>(key)?;
    let top = entry.get().ok_or(MISSING)?;
    top.admit(pairs, &server)?;
    reply.array(pairs.len());
    top.add(pairs, &mut |expelled| reply.optional(expelled, Reply::bytes));
    entry.commit_if(pairs.iter().any(|&(_, weight)| weight > 0), c"topk.add", Replay::verbatim);
    Ok(())
}

fn query(Call { key, args, keys, reply, .. }: Call) -> Result {
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    top.lists(items(args), |listed| reply.booleans(listed));
    Ok(())
}

fn count(Call { key, args, keys, reply, .. }: Call) -> Result {
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    top.count(items(args), |counts| reply.integers(counts));
    Ok(())
}

fn list(Call { key, args, keys, reply, .. }: Call) -> Result {
    let with_counts = match args {
        [] => false,
        [keyword] if keyword.is("WITHCOUNT") => true,
        [_] => return Err("WITHCOUNT keyword expected".into()),
        _ => return Err(Error::Arity),
    };
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    let leaders = top.leaders();
    reply.array(leaders.len() * (1 + usize::from(with_counts)));
    for (item, count) in leaders {
        reply.bytes(item);
        if with_counts {
            reply.integer(count);
        }
    }
    Ok(())
}

fn info(Call { key, keys, reply, .. }: Call) -> Result {
    let TopKOptions { k, width, depth, decay } =
        keys.read::<RawTopK>(key)?.ok_or(MISSING)?.options();
    reply.map(4);
    for (name, value) in [(c"k", k.into()), (c"width", width), (c"depth", depth)] {
        reply.status(name);
        reply.integer(value);
    }
    reply.status(c"decay");
    reply.double(decay);
    Ok(())
}
