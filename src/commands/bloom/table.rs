//! The types and the commands of Bloom filters.

use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::Partial;

use super::{add, bulk, chunks, creation, inspect, lookup, merge, mirrors};
use crate::commands::confirmation::confirm;
use crate::commands::loadchunk::stored_in_chunks;
use crate::commands::window;
use crate::host::Access::{Merge, Read, Shrink, Write};
use crate::host::{Command, Family, Fast, Route, Structure, command_table};
use crate::requests;
use crate::requests::lifetime::Rotation;
use crate::requests::sources::{NUMKEYS, SOURCES};
use crate::requests::syntax::{ITEM, Param};

static FAMILY: Family = Family::new("bloom", c"bloom.reserve");

stored_in_chunks!(RawBloom, FAMILY, chunks::LOADING);

pub static STRUCTURE: Structure = Structure {
    family: &FAMILY,
    types: |types| types.register::<RawBloom>().and(types.register::<Partial<RawBloom>>()),
    commands: COMMANDS,
};

const COMMANDS: &[Route] = command_table![
    Command {
        name: "bf.reserve",
        access: Write,
        fast: Fast::Category,
        arity: -4,
        run: creation::reserve,
        summary: "Creates an empty Bloom filter",
        params: requests::bloom::RESERVE_HELP,
    },
    Command {
        name: "bf.add",
        access: Write,
        fast: Fast::No,
        arity: 3,
        run: add::add,
        summary: "Adds an item to a Bloom filter, creating the filter if it is missing",
        params: &[ITEM],
    },
    Command {
        name: "bf.madd",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: add::madd,
        summary: "Adds items to a Bloom filter, creating the filter if it is missing",
        params: &[ITEM.many()],
    },
    Command {
        name: "bf.insert",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: add::insert,
        summary: "Adds items to a Bloom filter, creating it with these options if it is missing",
        params: requests::bloom::INSERT_HELP,
    },
    Command {
        name: "bf.exists",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: lookup::exists,
        summary: "Tells whether an item may have been added to a Bloom filter",
        params: &[ITEM],
    },
    Command {
        name: "bf.mexists",
        access: Read,
        fast: Fast::Flag,
        arity: -3,
        run: lookup::mexists,
        summary: "Tells whether each item may have been added to a Bloom filter",
        params: &[ITEM.many()],
    },
    Command {
        name: "bf.lookup",
        access: Read,
        fast: Fast::Flag,
        arity: -3,
        run: lookup::lookup,
        summary: "Looks up items in a Bloom filter, if it is confirmed to have every item",
        params: &[ITEM.many()],
    },
    Command {
        name: "bf.confirm",
        access: Shrink,
        fast: Fast::Flag,
        arity: 3,
        run: confirm::<RawBloom>,
        summary: "Declares that a Bloom filter has every item, if it is still in this epoch",
        params: &[Param::string("epoch")],
    },
    Command {
        name: "bf.follow",
        access: Read,
        fast: Fast::No,
        arity: -2,
        run: mirrors::follow,
        summary: "Gives a mirror the latest changes to a Bloom filter",
        params: requests::follow::HELP,
    },
    Command {
        name: "bf.bulkadd",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: bulk::add,
        summary: "Adds the lines or records of one argument to a Bloom filter",
        params: requests::bulk::ADD_HELP,
    },
    Command {
        name: "bf.bulkexists",
        access: Read,
        fast: Fast::No,
        arity: -4,
        run: bulk::exists,
        summary: "Looks up the lines or records of one argument in a Bloom filter",
        params: requests::bulk::LOOKUP_HELP,
    },
    Command {
        name: "bf.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: merge::merge,
        summary: "Makes a Bloom filter the union of itself and others that were reserved alike",
        params: &[NUMKEYS, SOURCES],
    },
    Command {
        name: "bf.rotate",
        access: Shrink,
        fast: Fast::No,
        arity: -2,
        run: window::rotate::<RawBloom>,
        summary: "Frees what has expired in a windowed Bloom filter",
        params: Rotation::HELP,
    },
    Command {
        name: "bf.card",
        access: Read,
        fast: Fast::Both,
        arity: 2,
        run: inspect::card,
        summary: "Counts the distinct items added to a Bloom filter",
        params: &[],
    },
    Command {
        name: "bf.info",
        access: Read,
        fast: Fast::Both,
        arity: -2,
        run: inspect::info,
        summary: "Describes a Bloom filter",
        params: &[Param::one_of("field", &[Param::listed(inspect::field_help)]).optional()],
    },
    Command {
        name: "bf.debug",
        access: Read,
        fast: Fast::Flag,
        arity: 2,
        run: inspect::debug,
        summary: "Describes each sub-filter of a Bloom filter",
        params: &[],
    },
    Command {
        name: "bf.scandump",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: chunks::scandump,
        summary: "Gives the next chunk of a Bloom filter",
        params: requests::chunks::DUMP_HELP,
    },
    Command {
        name: "bf.loadchunk",
        access: Write,
        fast: Fast::No,
        arity: 4,
        run: chunks::loadchunk,
        summary: "Loads a chunk that BF.SCANDUMP gave",
        params: requests::chunks::LOAD_HELP,
    },
];
