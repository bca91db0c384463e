//! `BF.MERGE`.

use ironbloom_core::embedding::bloom::RawBloom;

use crate::error::{NOT_FOUND, Result};
use crate::host::{Call, Identity, Replicator};
use crate::requests::sources;

pub fn merge(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let names = sources::without_options(args)?;
    let mut entry = keys.write::<RawBloom>(key)?;
    let created = entry.with_sources(names, NOT_FOUND, |destination, sources| {
        let others: Vec<&RawBloom> = sources.iter().flatten().copied().collect();
        if let Some(filter) = destination {
            filter.merge(&others, &server)?;
            Identity::of(filter).drop_log();
            return Ok(None);
        }
        let mut filter = others[0].empty_like(&server)?;
        filter.merge(&others, &server)?;
        Ok(Some(filter))
    })?;
    if let Some(filter) = created {
        entry.create(filter);
    }
    entry.commit(c"bloom.merge", Replicator::verbatim);
    reply.ok()
}
