//! The types and the commands of cuckoo filters.

use ironbloom_core::embedding::chunks::Partial;
use ironbloom_core::embedding::cuckoo::RawCuckoo;

use super::add::{self, Copies};
use super::{chunks, creation, delete, inspect, lookup};
use crate::commands::confirmation::confirm;
use crate::commands::files;
use crate::commands::loadchunk::stored_in_chunks;
use crate::host::Access::{Read, Shrink, Write};
use crate::host::{Command, Family, Fast, Route, Structure, command_table};
use crate::requests;
use crate::requests::syntax::{ITEM, Param};

static FAMILY: Family = Family::new("cuckoo", c"cuckoo.reserve");

stored_in_chunks!(RawCuckoo, FAMILY, chunks::LOADING);

pub static STRUCTURE: Structure = Structure {
    family: &FAMILY,
    types: |types| types.register::<RawCuckoo>().and(types.register::<Partial<RawCuckoo>>()),
    commands: COMMANDS,
};

const COMMANDS: &[Route] = command_table![
    Command {
        name: "cf.reserve",
        access: Write,
        fast: Fast::Category,
        arity: -3,
        run: creation::reserve,
        summary: "Creates an empty cuckoo filter",
        params: requests::cuckoo::RESERVE_HELP,
    },
    Command {
        name: "cf.add",
        access: Write,
        fast: Fast::No,
        arity: 3,
        run: |call| add::add(call, Copies::Any),
        summary: "Adds a copy of an item to a cuckoo filter, creating the filter if it is missing",
        params: &[ITEM],
    },
    Command {
        name: "cf.addnx",
        access: Write,
        fast: Fast::No,
        arity: 3,
        run: |call| add::add(call, Copies::OnlyFirst),
        summary: "Adds an item to a cuckoo filter unless it seems to be there",
        params: &[ITEM],
    },
    Command {
        name: "cf.insert",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: |call| add::insert(call, Copies::Any),
        summary: "Adds a copy of each item to a cuckoo filter, creating the filter if it is missing",
        params: requests::cuckoo::INSERT_HELP,
    },
    Command {
        name: "cf.insertnx",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: |call| add::insert(call, Copies::OnlyFirst),
        summary: "Adds to a cuckoo filter each item that does not seem to be there",
        params: requests::cuckoo::INSERT_HELP,
    },
    Command {
        name: "cf.exists",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: lookup::exists,
        summary: "Tells whether an item may be in a cuckoo filter",
        params: &[ITEM],
    },
    Command {
        name: "cf.mexists",
        access: Read,
        fast: Fast::Flag,
        arity: -3,
        run: lookup::mexists,
        summary: "Tells whether each item may be in a cuckoo filter",
        params: &[ITEM.many()],
    },
    Command {
        name: "cf.lookup",
        access: Read,
        fast: Fast::Flag,
        arity: -3,
        run: lookup::lookup,
        summary: "Looks up items in a cuckoo filter, if it is confirmed to have every item",
        params: &[ITEM.many()],
    },
    Command {
        name: "cf.confirm",
        access: Shrink,
        fast: Fast::Flag,
        arity: 3,
        run: confirm::<RawCuckoo>,
        summary: "Declares that a cuckoo filter has every item, if it is still in this epoch",
        params: &[Param::string("epoch")],
    },
    Command {
        name: "cf.count",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: lookup::count,
        summary: "Estimates the copies of an item in a cuckoo filter",
        params: &[ITEM],
    },
    Command {
        name: "cf.del",
        access: Shrink,
        fast: Fast::Flag,
        arity: 3,
        run: delete::delete,
        summary: "Deletes one copy of an item that was added to a cuckoo filter",
        params: &[ITEM],
    },
    Command {
        name: "cf.compact",
        access: Shrink,
        fast: Fast::Flag,
        arity: 2,
        run: delete::compact,
        summary: "Frees the tables of a cuckoo filter that deletes have made unnecessary",
        params: &[],
    },
    Command {
        name: "cf.info",
        access: Read,
        fast: Fast::Both,
        arity: -2,
        run: inspect::info,
        summary: "Describes a cuckoo filter",
        params: inspect::INFO_HELP,
    },
    Command {
        name: "cf.debug",
        access: Read,
        fast: Fast::Flag,
        arity: 2,
        run: inspect::debug,
        summary: "Describes a cuckoo filter in one line",
        params: &[],
    },
    Command {
        name: "cf.scandump",
        access: Read,
        fast: Fast::Flag,
        arity: 3,
        run: chunks::scandump,
        summary: "Gives the next chunk of a cuckoo filter",
        params: requests::chunks::DUMP_HELP,
    },
    Command {
        name: "cf.loadchunk",
        access: Write,
        fast: Fast::No,
        arity: 4,
        run: chunks::loadchunk,
        summary: "Loads a chunk that CF.SCANDUMP gave",
        params: requests::chunks::LOAD_HELP,
    },
    Command {
        name: "cf.export",
        access: Read,
        fast: Fast::No,
        arity: 2,
        run: files::export::<RawCuckoo>,
        summary: "Gives a cuckoo filter as a file, in parts",
        params: &[],
    },
];
