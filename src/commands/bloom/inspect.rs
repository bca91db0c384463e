//! The commands that describe a Bloom filter.

use std::ffi::CStr;

use ironbloom_core::bloom::SubFilterInfo;
use ironbloom_core::embedding::Value;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::Chunked;

use crate::error::{Error, NOT_FOUND, Result};
use crate::host::{Call, Identity, Reply, Server, general_format};
use crate::requests::argument::Argument;
use crate::requests::syntax::Param;

/// One thing that `BF.INFO` tells.
struct Field {
    keyword: &'static str,
    /// Its name in the reply.
    name: &'static CStr,
    write: fn(&RawBloom, Server, Reply),
}

/// Clients read the default reply by position, so it is these five and never gains another.
const DEFAULT_FIELDS: usize = 5;

const FIELDS: &[Field] = &[
    Field {
        keyword: "CAPACITY",
        name: c"Capacity",
        write: |filter, _, reply| reply.integer(filter.capacity()),
    },
    Field {
        keyword: "SIZE",
        name: c"Size",
        write: |filter, _, reply| reply.integer(filter.memory()),
    },
    Field {
        keyword: "FILTERS",
        name: c"Number of filters",
        write: |filter, _, reply| reply.integer(filter.sub_filters().len()),
    },
    Field {
        keyword: "ITEMS",
        name: c"Number of items inserted",
        write: |filter, server, reply| {
            reply.integer(filter.items(&|| server.now()));
        },
    },
    Field {
        keyword: "EXPANSION",
        name: c"Expansion rate",
        write: |filter, _, reply| reply.optional(filter.expansion(), Reply::integer),
    },
    Field {
        keyword: "LAYOUT",
        name: c"Layout",
        write: |filter, _, reply| reply.bytes(filter.layout().name()),
    },
    Field {
        keyword: "ERROR",
        name: c"Error rate",
        write: |filter, _, reply| reply.double(filter.error()),
    },
    Field {
        keyword: "CURRENTERROR",
        name: c"Current error rate",
        write: |filter, server, reply| {
            reply.double(filter.current_error(&|| server.now()));
        },
    },
    Field {
        keyword: "WINDOW",
        name: c"Window",
        write: |filter, _, reply| reply.optional(filter.window_seconds(), Reply::integer),
    },
    Field {
        keyword: "NORENEW",
        name: c"No renewal",
        write: |filter, _, reply| reply.optional(filter.renews().map(|it| !it), Reply::boolean),
    },
    Field {
        keyword: "TIGHTENING",
        name: c"Tightening ratio",
        write: |filter, _, reply| reply.optional(filter.tightening(), Reply::double),
    },
    Field {
        keyword: "MAXSCALEDCAPACITY",
        name: c"Max scaled capacity",
        write: |filter, server, reply| {
            reply.integer(filter.scaled_capacity(&server));
        },
    },
    Field {
        keyword: "EPOCH",
        name: c"Epoch",
        write: |filter, _, reply| reply.bytes(Identity::of(filter).epoch().to_string()),
    },
];

pub fn field_help() -> Vec<Param> {
    FIELDS.iter().map(|field| Param::flag(field.keyword)).collect()
}

pub fn info(Call { key, args, keys, reply, server }: Call) -> Result {
    if args.len() > 1 {
        return Err(Error::Arity);
    }
    let filter = keys.read::<RawBloom>(key)?.ok_or(NOT_FOUND)?;
    if let [asked] = args {
        let field = FIELDS.iter().find(|field| asked.is(field.keyword));
        let field = field.ok_or("Invalid information value")?;
        (field.write)(&filter, server, reply.only_field(field.name, server));
        return Ok(());
    }
    reply.map(DEFAULT_FIELDS);
    for field in &FIELDS[..DEFAULT_FIELDS] {
        reply.status(field.name);
        (field.write)(&filter, server, reply);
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
