//! `CF.EXISTS`, `CF.LOOKUP`, `CF.MEXISTS` and `CF.COUNT`.

use ironbloom_core::embedding::cuckoo::RawCuckoo;

use crate::commands::confirmation::confirmed;
use crate::error::Result;
use crate::host::Call;
use crate::requests::argument::{Argument, items};

pub fn exists(call: Call) -> Result {
    answer_each(call, false)
}

pub fn mexists(call: Call) -> Result {
    answer_each(call, true)
}

pub fn lookup(Call { key, args, keys, reply, server }: Call) -> Result {
    let filter = confirmed(keys.read::<RawCuckoo>(key), server)?;
    reply.array(args.len());
    filter.may_contain(items(args), |found| reply.booleans(found));
    Ok(())
}

#[inline(always)]
fn answer_each(Call { key, args, keys, reply, .. }: Call, as_array: bool) -> Result {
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

pub fn count(Call { key, args, keys, reply, .. }: Call) -> Result {
    reply.integer(keys.read::<RawCuckoo>(key)?.map_or(0, |filter| filter.count(args[0].bytes())));
    Ok(())
}
