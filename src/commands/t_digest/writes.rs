//! The commands that create and change a t-digest.

use ironbloom_core::Error as CoreError;
use ironbloom_core::embedding::PerItem;
use ironbloom_core::embedding::t_digest::{Digest, RawTDigest};
use ironbloom_core::t_digest::DEFAULT_COMPRESSION;

use crate::commands::open_value::OpenValue;
use crate::commands::window::{self, RotationNames, windowed};
use crate::error::{Error, Result};
use crate::host::{Call, Replicator};
use crate::requests::t_digest::{MISSING, MergeOptions, TDigestCreation, fault, number, read_all};

windowed!(
    RawTDigest,
    RotationNames { command: c"TDIGEST.ROTATE", event: c"tdigest.rotate", missing: MISSING }
);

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
    let digest = RawTDigest::new(creation.compression, &server)
        .and_then(|digest| digest.with_window(creation.lifetime.window(), &server))
        .map_err(refusal)?;
    OpenValue::create(entry, digest, &creation, server).commit_creation();
    reply.ok()
}

pub fn reset(Call { key, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawTDigest>(key)?;
    entry.get().ok_or(MISSING)?.reset();
    entry.commit(c"tdigest.reset", Replicator::verbatim);
    reply.ok()
}

pub fn add(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let mut entry = keys.write::<RawTDigest>(key)?;
    let has_window = entry.get().ok_or(MISSING)?.window().is_some();
    let values = &mut PerItem::new();
    read_all(args, |argument| number(argument, "val parameter"), values)?;
    if has_window {
        Digest::check_values(values).map_err(refusal)?;
    }
    let mut digest = OpenValue::<_, TDigestCreation>::rotated(entry, server)?;
    let added = digest.value().insert_many(values);
    // A rotation has to be replicated even if the digest then turns out to be full.
    digest.commit(added.is_ok(), c"tdigest.add", |replicator| {
        if added.is_ok() {
            replicator.verbatim();
        }
    });
    added.map_err(refusal)?;
    reply.ok()
}

pub fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let (options, names) = MergeOptions::parse(args, &server)?;
    let mut entry = keys.write::<RawTDigest>(key)?;
    entry.get().map(RawTDigest::as_destination).transpose().map_err(refusal)?;
    let mut has_read_a_window = false;
    let merged = entry.with_sources(names, MISSING, |destination, sources| {
        let destination = destination.as_deref();
        let mut operands: Vec<_> =
            sources.iter().filter_map(|source| source.or(destination)).collect();
        let highest = operands.iter().map(|digest| digest.compression()).max();
        let kept = destination.filter(|_| !options.overrides);
        let compression = options.compression.or(kept.map(RawTDigest::compression)).or(highest);
        operands.extend(kept);
        has_read_a_window = operands.iter().any(|digest| digest.window().is_some());
        RawTDigest::merged(
            compression.unwrap_or(DEFAULT_COMPRESSION),
            &operands,
            &|| server.now(),
            &server,
        )
        .map_err(refusal)
    })?;
    entry.set(merged);
    window::commit_merge(entry, c"tdigest.merge", has_read_a_window);
    reply.ok()
}
