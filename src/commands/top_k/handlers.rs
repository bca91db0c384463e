//! What the `TOPK.*` commands do.

use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::top_k::TopKOptions;

use crate::commands::open_value::OpenValue;
use crate::commands::window::{self, RotationNames, windowed};
use crate::error::Result;
use crate::host::{Call, Replicator, Reply};
use crate::requests::argument::items;
use crate::requests::lifetime::WindowField;
use crate::requests::sources;
use crate::requests::top_k::{TopKCreation, TopKRequest, read_increments, wants_counts};

const MISSING: &str = "TopK: key does not exist";

windowed!(
    RawTopK,
    RotationNames { command: c"TOPK.ROTATE", event: c"topk.rotate", missing: MISSING }
);

pub fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let request = TopKRequest::new(args)?;
    let entry = keys.vacant(key).ok_or("TopK: key already exists")?;
    let creation = request.settle(&server)?;
    let sketch = RawTopK::new(creation.options, &server)?
        .with_window(creation.lifetime.window(), &server)?;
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
    entry.get().ok_or(MISSING)?.admit(pairs, &server)?;
    let mut top = OpenValue::<_, TopKCreation>::rotated(entry, server)?;
    reply.array(pairs.len());
    top.value().add(pairs, &mut |expelled| reply.optional(expelled, Reply::bytes));
    top.commit(pairs.iter().any(|&(_, weight)| weight > 0), c"topk.add", Replicator::verbatim);
    Ok(())
}

pub fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let names = sources::without_options(args)?;
    let mut entry = keys.write::<RawTopK>(key)?;
    entry.get().map(RawTopK::as_destination).transpose()?;
    let merged = entry.with_sources(names, MISSING, |destination, sources| {
        let destination = destination.as_deref();
        let sources: Vec<_> = sources.iter().filter_map(|source| source.or(destination)).collect();
        Ok(RawTopK::merged(&sources, &|| server.now(), &server)?)
    })?;
    entry.set(merged);
    // Even without a window, since RedisBloom as our replica does not have the command.
    entry.commit_value(c"topk.merge");
    reply.ok()
}

pub fn query(Call { key, args, keys, reply, server }: Call) -> Result {
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    top.lists(items(args), &|| server.now(), |listed| reply.booleans(listed));
    Ok(())
}

pub fn count(Call { key, args, keys, reply, server }: Call) -> Result {
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    reply.array(args.len());
    top.count(items(args), &|| server.now(), |counts| reply.integers(counts));
    Ok(())
}

pub fn list(Call { key, args, keys, reply, server }: Call) -> Result {
    let with_counts = wants_counts(args)?;
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    let leaders = top.leaders(&|| server.now());
    reply.array(leaders.len() * (1 + usize::from(with_counts)));
    for (item, count) in leaders {
        reply.bytes(item);
        if with_counts {
            reply.integer(count);
        }
    }
    Ok(())
}

pub fn info(Call { key, args, keys, reply, server }: Call) -> Result {
    let field = WindowField::parse(args)?;
    let top = keys.read::<RawTopK>(key)?.ok_or(MISSING)?;
    if let Some(field) = field {
        return window::describe(top.window(), field, reply, server);
    }
    let TopKOptions { k, width, depth, decay } = top.options();
    reply.map(4);
    for (name, value) in [(c"k", k.into()), (c"width", width), (c"depth", depth)] {
        reply.status(name);
        reply.integer(value);
    }
    reply.status(c"decay");
    reply.double(decay);
    Ok(())
}
