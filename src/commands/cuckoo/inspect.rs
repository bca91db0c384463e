//! The commands that describe a cuckoo filter.

use ironbloom_core::cuckoo::CuckooInfo;
use ironbloom_core::embedding::Value;
use ironbloom_core::embedding::chunks::Chunked;
use ironbloom_core::embedding::cuckoo::RawCuckoo;

use crate::error::{Error, NOT_FOUND, Result};
use crate::host::{Call, Reply};
use crate::requests::argument::Argument;
use crate::requests::syntax::Param;

const LAYOUT: Param = Param::flag("LAYOUT");
const ERROR: Param = Param::flag("ERROR");
const CURRENT_ERROR: Param = Param::flag("CURRENTERROR");
const EPOCH: Param = Param::flag("EPOCH");

pub const INFO_HELP: &[Param] =
    &[Param::one_of("field", &[LAYOUT, ERROR, CURRENT_ERROR, EPOCH]).optional()];

pub fn info(Call { key, args, keys, reply, server }: Call) -> Result {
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
        [field] if field.is(LAYOUT.keyword) => {
            reply.only_field(c"Layout", server).bytes(filter.layout().name())
        }
        [field] if field.is(ERROR.keyword) => {
            reply.only_field(c"Error rate", server).optional(info.error, Reply::double)
        }
        [field] if field.is(CURRENT_ERROR.keyword) => {
            reply.only_field(c"Current error rate", server).double(filter.current_error())
        }
        [field] if field.is(EPOCH.keyword) => {
            reply.only_field(c"Epoch", server).bytes(filter.identity().epoch().to_string())
        }
        [_] => return Err("Invalid information value".into()),
        _ => return Err(Error::Arity),
    }
    Ok(())
}

pub fn debug(Call { key, keys, reply, .. }: Call) -> Result {
    let CuckooInfo {
        bucket_size, buckets, items, deletes, tables, max_iterations, expansion, ..
    } = keys.read::<RawCuckoo>(key)?.ok_or(NOT_FOUND)?.info();
    reply.bytes(format!(
        "bktsize:{bucket_size} buckets:{buckets} items:{items} deletes:{deletes} filters:{tables} \
         max_iterations:{max_iterations} expansion:{expansion}"
    ));
    Ok(())
}
