//! `CF.DEL` and `CF.COMPACT`.

use ironbloom_core::embedding::cuckoo::RawCuckoo;

use crate::error::Result;
use crate::host::{Call, Replicator};
use crate::requests::argument::Argument;

pub fn delete(Call { key, args, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawCuckoo>(key)?;
    let deleted = entry.get().ok_or("Not found")?.delete(args[0].bytes());
    entry.commit_if(deleted, c"cuckoo.del", Replicator::verbatim);
    reply.boolean(deleted);
    Ok(())
}

pub fn compact(Call { key, mut keys, reply, .. }: Call) -> Result {
    let mut entry = keys.write::<RawCuckoo>(key)?;
    entry.get().ok_or("Cuckoo filter was not found")?.compact();
    entry.commit(c"cuckoo.compact", Replicator::verbatim);
    reply.ok()
}
