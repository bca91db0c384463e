//! The types and the commands of t-digests.

use ironbloom_core::embedding::t_digest::RawTDigest;

use super::{queries, writes};
use crate::commands::{files, window};
use crate::host::Access::{Merge, Read, Shrink, Write};
use crate::host::{Command, Family, Fast, Route, Structure, command_table, stored};
use crate::requests::lifetime::{Rotation, WindowField};
use crate::requests::syntax::Param;
use crate::requests::t_digest::{CREATE_HELP, MERGE_HELP};

static FAMILY: Family = Family::new("tdigest", c"tdigest.create");

stored!(RawTDigest, FAMILY);

pub static STRUCTURE: Structure = Structure {
    family: &FAMILY,
    types: |types| types.register::<RawTDigest>(),
    commands: COMMANDS,
};

const VALUES: &[Param] = &[Param::double("value").many()];
const RANKS: &[Param] = &[Param::integer("rank").many()];

const COMMANDS: &[Route] = command_table![
    Command {
        name: "tdigest.create",
        access: Write,
        fast: Fast::Category,
        arity: -2,
        run: writes::create,
        summary: "Creates an empty t-digest",
        params: CREATE_HELP,
    },
    Command {
        name: "tdigest.reset",
        access: Shrink,
        fast: Fast::Category,
        arity: 2,
        run: writes::reset,
        summary: "Empties a t-digest",
        params: &[],
    },
    Command {
        name: "tdigest.add",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: writes::add,
        summary: "Adds values to a t-digest",
        params: VALUES,
    },
    Command {
        name: "tdigest.merge",
        access: Merge,
        fast: Fast::No,
        arity: -4,
        run: writes::merge,
        summary: "Adds the values of t-digests to another, creating it if it is missing",
        params: MERGE_HELP,
    },
    Command {
        name: "tdigest.min",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: queries::min,
        summary: "Gives the least value in a t-digest",
        params: &[],
    },
    Command {
        name: "tdigest.max",
        access: Read,
        fast: Fast::Category,
        arity: 2,
        run: queries::max,
        summary: "Gives the greatest value in a t-digest",
        params: &[],
    },
    Command {
        name: "tdigest.quantile",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: queries::quantile,
        summary: "Estimates the values at quantiles of a t-digest",
        params: &[Param::double("quantile").many()],
    },
    Command {
        name: "tdigest.cdf",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: queries::cdf,
        summary: "Estimates the part of a t-digest's values that lies below each value",
        params: VALUES,
    },
    Command {
        name: "tdigest.rank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: queries::rank,
        summary: "Estimates how many of a t-digest's values lie below each value",
        params: VALUES,
    },
    Command {
        name: "tdigest.revrank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: queries::reverse_rank,
        summary: "Estimates how many of a t-digest's values lie above each value",
        params: VALUES,
    },
    Command {
        name: "tdigest.byrank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: queries::by_rank,
        summary: "Estimates the values at ranks of a t-digest, counted from the least",
        params: RANKS,
    },
    Command {
        name: "tdigest.byrevrank",
        access: Read,
        fast: Fast::Category,
        arity: -3,
        run: queries::by_reverse_rank,
        summary: "Estimates the values at ranks of a t-digest, counted from the greatest",
        params: RANKS,
    },
    Command {
        name: "tdigest.trimmed_mean",
        access: Read,
        fast: Fast::No,
        arity: 4,
        run: queries::trimmed_mean,
        summary: "Estimates the mean of a t-digest's values between two quantiles",
        params: &[Param::double("low_cut_quantile"), Param::double("high_cut_quantile")],
    },
    Command {
        name: "tdigest.rotate",
        access: Shrink,
        fast: Fast::No,
        arity: -2,
        run: window::rotate::<RawTDigest>,
        summary: "Frees what has expired in a windowed t-digest",
        params: Rotation::HELP,
    },
    Command {
        name: "tdigest.info",
        access: Read,
        fast: Fast::Category,
        arity: -2,
        run: queries::info,
        summary: "Describes a t-digest",
        params: WindowField::HELP,
    },
    Command {
        name: "tdigest.export",
        access: Read,
        fast: Fast::No,
        arity: 2,
        run: files::export::<RawTDigest>,
        summary: "Gives a t-digest as a file, in parts",
        params: &[],
    },
    Command {
        name: "tdigest.import",
        access: Write,
        fast: Fast::No,
        arity: -3,
        run: |call| files::import::<RawTDigest>(call, c"tdigest.import"),
        summary: "Creates a t-digest from the parts of a file",
        params: files::IMPORT_HELP,
    },
];
