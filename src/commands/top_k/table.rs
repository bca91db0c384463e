//! The types and the commands of Top-K sketches.

use ironbloom_core::embedding::top_k::RawTopK;

use super::handlers;
use crate::commands::{files, window};
use crate::host::Access::{Merge, Read, Shrink, Write};
use crate::host::{Command, Family, Fast, Route, Structure, command_table, stored};
use crate::requests::lifetime::{Rotation, WindowField};
use crate::requests::sources::{NUMKEYS, SOURCES};
use crate::requests::syntax::{INCREMENTS, ITEM};
use crate::requests::top_k::{LIST_HELP, RESERVE_HELP};

static FAMILY: Family = Family::new("topk", c"topk.reserve");

stored!(RawTopK, FAMILY);

pub static STRUCTURE: Structure =
    Structure { family: &FAMILY, types: |types| types.register::<RawTopK>(), commands: COMMANDS };

const COMMANDS: &[Route] = command_table![
    Command {
        name: "topk.reserve",
        access: Write,
        fast: Fast::Category,
        arity: -3,
        run: handlers::reserve,
        summary: "Creates a sketch of the k most frequent items",
        params: RESERVE_HELP,
    },
    Command {
        name: "topk.add",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: handlers::add,
        summary: "Counts items in a Top-K sketch, and gives those that they push off its list",
        params: &[ITEM.many()],
    },
    Command {
        name: "topk.incrby",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: handlers::increment,
        summary: "Counts items with weights, and gives those that they push off the list",
        params: &[INCREMENTS],
    },
    Command {
        name: "topk.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: handlers::merge,
        summary: "Creates or replaces a Top-K sketch with the leaders of several",
        params: &[NUMKEYS, SOURCES],
    },
    Command {
        name: "topk.query",
        access: Read,
        fast: Fast::No,
        arity: -3,
        run: handlers::query,
        summary: "Tells whether each item is on a Top-K sketch's list",
        params: &[ITEM.many()],
    },
    Command {
        name: "topk.count",
        access: Read,
        fast: Fast::No,
        arity: -3,
        run: handlers::count,
        summary: "Estimates the counts of items in a Top-K sketch",
        params: &[ITEM.many()],
    },
    Command {
        name: "topk.list",
        access: Read,
        fast: Fast::No,
        arity: -2,
        run: handlers::list,
        summary: "Gives a Top-K sketch's list, most frequent first",
        params: LIST_HELP,
    },
    Command {
        name: "topk.rotate",
        access: Shrink,
        fast: Fast::No,
        arity: -2,
        run: window::rotate::<RawTopK>,
        summary: "Frees what has expired in a windowed Top-K sketch",
        params: Rotation::HELP,
    },
    Command {
        name: "topk.info",
        access: Read,
        fast: Fast::Category,
        arity: -2,
        run: handlers::info,
        summary: "Describes a Top-K sketch",
        params: WindowField::HELP,
    },
    Command {
        name: "topk.export",
        access: Read,
        fast: Fast::No,
        arity: 2,
        run: files::export::<RawTopK>,
        summary: "Gives a Top-K sketch as a file, in parts",
        params: &[],
    },
    Command {
        name: "topk.import",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: |call| files::import::<RawTopK>(call, c"topk.import"),
        summary: "Creates a Top-K sketch from the parts of a file",
        params: files::IMPORT_HELP,
    },
];
