//! Creating a cuckoo filter.

use ironbloom_core::embedding::cuckoo::RawCuckoo;

use crate::commands::open_value::OpenValue;
use crate::error::{EXISTS, NOT_FOUND, Result};
use crate::host::{Call, Server};
use crate::requests::cuckoo::{CuckooCreation, CuckooRequest};
use crate::settings;

pub fn reserve(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let mut request = CuckooRequest::new(settings::cuckoo_defaults(), &server);
    request.read_reserve(args)?;
    let entry = keys.write::<RawCuckoo>(key)?;
    if !entry.is_vacant() {
        return Err(EXISTS.into());
    }
    let (filter, mut creation) = build(Some(&request), server)?;
    creation.ttl_seconds = request.ttl_seconds;
    OpenValue::create(entry, filter, &creation, server).commit_creation();
    reply.ok()
}

/// As `request`, or else the settings, say.
#[inline(never)]
pub fn build(
    request: Option<&CuckooRequest>,
    server: Server,
) -> Result<(RawCuckoo, CuckooCreation)> {
    let options = match request {
        Some(request) if request.nocreate => return Err(NOT_FOUND.into()),
        Some(request) => request.settle(),
        None => CuckooRequest::new(settings::cuckoo_defaults(), &server).settle(),
    };
    let filter = RawCuckoo::new(options, &server)?;
    let creation = CuckooCreation::new(options, &filter.info());
    Ok((filter, creation))
}
