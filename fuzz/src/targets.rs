//! The fuzzers, by name.

use crate::{chunks, files, parsers, snapshots};

pub struct Target {
    name: &'static str,
    /// Panics if the input shows a fault.
    pub check: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

static TARGETS: [Target; 4] = [
    Target { name: "snapshots", check: snapshots::check, seeds: snapshots::seeds },
    Target { name: "chunks", check: chunks::check, seeds: chunks::seeds },
    Target { name: "files", check: files::check, seeds: files::seeds },
    Target { name: "requests", check: parsers::check, seeds: parsers::seeds },
];

pub fn named(name: &str) -> &'static Target {
    TARGETS.iter().find(|target| target.name == name).expect("the name of a fuzzer")
}
