//! The commands that describe a Bloom filter.

use std::ffi::CStr;

use ironbloom_core::bloom::SubFilterInfo;
use ironbloom_core::embedding::Value;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::Chunked;

use crate::commands::NOT_FOUND;
use crate::error::{Error, Result};
use crate::host::{Call, Param, Reply, Server, general_format};

/// Its keyword, its name in the reply, and its value.
type Field = (&'static str, &'static CStr, fn(&RawBloom, Server, Reply));

/// Clients read the default reply by position, so it is these five and never gains another.
const DEFAULT_FIELDS: usize = 5;

const FIELDS: [Field; 11] = [
    ("CAPACITY", c"Capacity", |filter, _, reply| reply.integer(filter.capacity())),
    ("SIZE", c"Size", |filter, _, reply| reply.integer(filter.memory())),
    ("FILTERS", c"Number of filters", |filter, _, reply| reply.integer(filter.sub_filters().len())),
    ("ITEMS", c"Number of items inserted", |filter, server, reply| {
        reply.integer(filter.items(&|| server.now()));
    }),
    ("EXPANSION", c"Expansion rate", |filter, _, reply| {
        reply.optional(filter.expansion(), Reply::integer)
    }),
    ("LAYOUT", c"Layout", |filter, _, reply| reply.bytes(filter.layout().name())),
    ("ERROR", c"Error rate", |filter, _, reply| reply.double(filter.error())),
    ("CURRENTERROR", c"Current error rate", |filter, server, reply| {
        reply.double(filter.current_error(&|| server.now()));
    }),
    ("WINDOW", c"Window", |filter, _, reply| {
        reply.optional(filter.window_seconds(), Reply::integer)
    }),
    ("TIGHTENING", c"Tightening ratio", |filter, _, reply| {
        reply.optional(filter.tightening(), Reply::double)
    }),
    ("MAXSCALEDCAPACITY", c"Max scaled capacity", |filter, server, reply| {
        reply.integer(filter.scaled_capacity(&server));
    }),
];

pub const FIELD_PARAMS: [Param; FIELDS.len()] = {
    let (mut params, mut index) = ([Param::keyword(""); FIELDS.len()], 0);
    while index < FIELDS.len() {
        params[index] = Param::keyword(FIELDS[index].0);
        index += 1;
    }
    params
};

pub fn info(Call { key, args, keys, reply, server }: Call) -> Result {
    if args.len() > 1 {
        return Err(Error::Arity);
    }
    let filter = keys.read::<RawBloom>(key)?.ok_or(NOT_FOUND)?;
    if let [asked] = args {
        let field = FIELDS.iter().find(|(keyword, ..)| asked.is(keyword));
        let (_, name, value) = field.ok_or("Invalid information value")?;
        value(&filter, server, reply.only_field(name, server));
        return Ok(());
    }
    reply.map(DEFAULT_FIELDS);
    for (_, name, value) in &FIELDS[..DEFAULT_FIELDS] {
        reply.status(name);
        value(&filter, server, reply);
    }
    Ok(())
}

pub fn card(Call { key, keys, reply, server, .. }: Call) -> Result {
    reply.integer(keys.read::<RawBloom>(key)?.map_or(0, |filter| filter.items(&|| server.now())));
    Ok(())
}

pub fn debug(Call { key, keys, reply, server, .. }: Call) -> Result {
    let filter = keys.read::<RawBloom>(key)?.ok_or(NOT_FOUND)?;
    let sub_filters = filter.sub_filters();
    reply.array(1 + sub_filters.len());
    reply.bytes(format!("size:{}", filter.items(&|| server.now())));
    for SubFilterInfo { bytes, hashes, capacity, items, error } in sub_filters {
        let (bits, ratio) = (8 * bytes, general_format(error));
        reply.bytes(format!(
            "bytes:{bytes} bits:{bits} hashes:{hashes} hashwidth:64 capacity:{capacity} \
             size:{items} ratio:{ratio}"
        ));
    }
    Ok(())
}
