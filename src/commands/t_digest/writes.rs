//! The commands that create and change a t-digest.

use ironbloom_core::Error as CoreError;
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::t_digest::RawTDigest;
use ironbloom_core::t_digest::DEFAULT_COMPRESSION;

use crate::commands::open_value::OpenValue;
use crate::error::{Error, Result};
use crate::host::{Call, Replicator};
use crate::requests::t_digest::{MISSING, MergeOptions, TDigestCreation, fault, number, read_all};

fn refusal(error: CoreError) -> Error {
    match error {
        CoreError::Overflow => fault("overflow detected"),
        other => fault(other),
    }
}

pub fn create(Call { key, args, mut keys, reply, server }: Call) -> Result {
    TDigestCreation::check_arity(args)?;
    let entry = keys.write::<RawTDigest>(key)?;
    if !entry.is_vacant() {
        return Err(fault("key already exists"));
    }
    let creation = TDigestCreation::parse(args, &server)?;
    let digest = RawTDigest::new(creation.compression, &server).map_err(refusal)?;
    OpenValue::create(entry, digest, &creation, server).commit_creation();
    reply.ok()
}

pub fn reset(Call { key, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawTDigest>(key)?;
    entry.get().ok_or(MISSING)?.reset();
    entry.commit(c"tdigest.reset", Replicator::verbatim);
    reply.ok()
}

pub fn add(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawTDigest>(key)?;
    let digest = entry.get().ok_or(MISSING)?;
    let values = &mut PerItem::new();
    read_all(args, |argument| number(argument, "val parameter"), values)?;
    digest.insert_many(values).map_err(refusal)?;
    entry.commit(c"tdigest.add", Replicator::verbatim);
    reply.ok()
}

pub fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let (options, names) = MergeOptions::parse(args, &server)?;
    let mut entry = keys.write::<RawTDigest>(key)?;
    let merged = entry.with_sources(names, MISSING, |destination, sources| {
        let destination = destination.as_deref();
        let mut operands: Vec<_> =
            sources.iter().filter_map(|source| source.or(destination)).collect();
        let highest = operands.iter().map(|digest| digest.compression()).max();
        let kept = destination.filter(|_| !options.overrides);
        let compression = options.compression.or(kept.map(RawTDigest::compression)).or(highest);
        operands.extend(kept);
        RawTDigest::merged(compression.unwrap_or(DEFAULT_COMPRESSION), &operands, &server)
            .map_err(refusal)
    })?;
    entry.set(merged);
    entry.commit(c"tdigest.merge", Replicator::verbatim);
    reply.ok()
}
