//! The types and the commands of count-min sketches.

use ironbloom_core::embedding::count_min::RawCountMin;

use super::handlers;
use crate::commands::{files, window};
use crate::host::Access::{Merge, Read, Shrink, Write};
use crate::host::{Command, Family, Fast, Route, Structure, command_table, stored};
use crate::requests::count_min::{CountMinCreation, DIMENSIONS_HELP, MERGE_HELP, PROBABILITY_HELP};
use crate::requests::lifetime::{Rotation, WindowField};
use crate::requests::syntax::{INCREMENTS, ITEM};

static FAMILY: Family = Family::new("cms", c"cms.init");

stored!(RawCountMin, FAMILY);

pub static STRUCTURE: Structure = Structure {
    family: &FAMILY,
    types: |types| types.register::<RawCountMin>(),
    commands: COMMANDS,
};

const COMMANDS: &[Route] = command_table![
    Command {
        name: "cms.initbydim",
        access: Write,
        fast: Fast::Category,
        arity: -4,
        run: |call| handlers::init(call, |args, sender| CountMinCreation::from_dimensions(
            args, sender
        )),
        summary: "Creates a count-min sketch of this width and depth",
        params: DIMENSIONS_HELP,
    },
    Command {
        name: "cms.initbyprob",
        access: Write,
        fast: Fast::Category,
        arity: -4,
        run: |call| handlers::init(call, |args, sender| CountMinCreation::from_probability(
            args, sender
        )),
        summary: "Creates a count-min sketch that exceeds this error with this probability",
        params: PROBABILITY_HELP,
    },
    Command {
        name: "cms.incrby",
        access: Write,
        fast: Fast::No,
        arity: -4,
        run: handlers::increment,
        summary: "Changes the counts of items in a count-min sketch",
        params: &[INCREMENTS],
    },
    Command {
        name: "cms.query",
        access: Read,
        fast: Fast::No,
        arity: -3,
        run: handlers::query,
        summary: "Estimates the counts of items in a count-min sketch",
        params: &[ITEM.many()],
    },
    Command {
        name: "cms.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: handlers::merge,
        summary: "Replaces a count-min sketch with a weighted sum of sketches",
        params: MERGE_HELP,
    },
    Command {
        name: "cms.rotate",
        access: Shrink,
        fast: Fast::No,
        arity: -2,
        run: window::rotate::<RawCountMin>,
        summary: "Frees what has expired in a windowed count-min sketch",
        params: Rotation::HELP,
    },
    Command {
        name: "cms.info",
        access: Read,
        fast: Fast::Category,
        arity: -2,
        run: handlers::info,
        summary: "Describes a count-min sketch",
        params: WindowField::HELP,
    },
    Command {
        name: "cms.export",
        access: Read,
        fast: Fast::No,
        arity: 2,
        run: files::export::<RawCountMin>,
        summary: "Gives a count-min sketch as a file, in parts",
        params: &[],
    },
    Command {
        name: "cms.import",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: |call| files::import::<RawCountMin>(call, c"cms.import"),
        summary: "Creates a count-min sketch from the parts of a file",
        params: files::IMPORT_HELP,
    },
];
