//! What the `TOPK.*` commands do.

use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::top_k::TopKOptions;

use crate::commands::open_value::OpenValue;
use crate::error::Result;
use crate::host::{Call, Replicator, Reply};
use crate::requests::argument::items;
use crate::requests::top_k::{TopKRequest, read_increments, wants_counts};

const MISSING: &str = "TopK: key does not exist";

pub fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let request = TopKRequest::new(args)?;
    let entry = keys.vacant(key).ok_or("TopK: key already exists")?;
    let creation = request.settle(&server)?;
    let sketch = RawTopK::new(creation.options, &server)?;
    OpenValue::create(entry, sketch, &creation, server).commit_creation();
    reply.ok()
}

pub fn add(call: Call) -> Result {
    let pairs = &mut PerItem::new();
    pairs.extend(items(call.args).map(|item| (item, 1)));
    count_pairs(call, pairs)
}

pub fn increment(call: Call) -> Result {
    let pairs = &mut PerItem::new();
    read_increments(call.args, pairs)?;
    count_pairs(call, pairs)
}

fn count_pairs(Call { key, mut keys, reply, server, .. }: Call, pairs: &[(&[u8], u32)]) -> Result {
    let mut entry = keys.write::<RawTopK>(key)?;
    let top = entry.get().ok_or(MISSING)?;
    top.admit(pairs, &server)?;
    reply.array(pairs.len());
    top.add(pairs, &mut |expelled| reply.optional(expelled, Reply::bytes));
    entry.commit_if(pairs.iter().any(|&(_, weight)| weight > 0), c"topk.add", Replicator::verbatim);
    Ok(())
}

pub fn query(Call { key, args, keys, reply, .. }: Call) -> Result {
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    top.lists(items(args), |listed| reply.booleans(listed));
    Ok(())
}

pub fn count(Call { key, args, keys, reply, .. }: Call) -> Result {
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    top.count(items(args), |counts| reply.integers(counts));
    Ok(())
}

pub fn list(Call { key, args, keys, reply, .. }: Call) -> Result {
    let with_counts = wants_counts(args)?;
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

pub fn info(Call { key, keys, reply, .. }: Call) -> Result {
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
