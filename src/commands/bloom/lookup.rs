//! `BF.EXISTS`, `BF.LOOKUP` and `BF.MEXISTS`.

use ironbloom_core::embedding::bloom::RawBloom;

use crate::commands::confirmation::confirmed;
use crate::error::Result;
use crate::host::Call;
use crate::requests::argument::items;

pub fn exists(call: Call) -> Result {
    answer_each(call, false)
}

pub fn mexists(call: Call) -> Result {
    answer_each(call, true)
}

pub fn lookup(Call { key, args, keys, reply, server }: Call) -> Result {
    let filter = confirmed(keys.read::<RawBloom>(key), server)?;
    reply.array(args.len());
    filter.may_contain(items(args), &|| server.now(), |found| reply.booleans(found));
    Ok(())
}

#[inline(always)]
fn answer_each(Call { key, args, keys, reply, server }: Call, as_array: bool) -> Result {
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
