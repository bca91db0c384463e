//! The bytes of every format. A released file in `golden/` never changes. If the same calls come
//! to build other bytes, it takes the release's name and must still load.
//!
//! This is a program of its own, because it switches the vector path of its whole process.

mod common;

use std::fs;
use std::path::PathBuf;

use ironbloom_core::embedding::{Field, Fields, VectorPath};

use crate::common::samples::{Exercise, Visitor, visit_all};
use crate::common::*;

/// A field a line: `u` and a number, `d` and a double, or `s` and hexadecimal bytes.
fn spell(fields: Fields) -> String {
    let line = |field| match field {
        Field::Unsigned(value) => format!("u {value}\n"),
        Field::Double(value) => format!("d {value:?}\n"),
        Field::Bytes(bytes) => {
            format!("s {}\n", bytes.unwrap().iter().map(|b| format!("{b:02x}")).collect::<String>())
        }
    };
    fields.0.into_iter().map(line).collect()
}

struct Compare;

impl Visitor for Compare {
    fn visit<T: Exercise>(&mut self, name: &str, value: T) {
        let file = format!("tests/golden/{name}-v{}.txt", T::FORMATS[value.format()].version);
        let (path, built) =
            (PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(&file), spell(value.fields()));
        let Ok(golden) = fs::read_to_string(&path) else {
            fs::write(path, built).unwrap();
            panic!("wrote {file}; commit it");
        };
        assert!(built == golden, "{file} differs on the {:?} path", VectorPath::active());
        let loaded = T::load(value.format(), &mut parse_fields(&golden), FREE).unwrap();
        assert_eq!(loaded.digest(), value.digest(), "{file}");

        // What an earlier release built from the same calls, where that differs.
        if let Ok(earlier) = fs::read_to_string(path.with_extension("0.1.0.txt")) {
            let loaded = T::load(value.format(), &mut parse_fields(&earlier), FREE).unwrap();
            // Its nodes are joined on loading, so `structures/t_digest.rs` checks its answers.
            let is_migrated = name == "t-digest";
            assert!(is_migrated || spell(loaded.fields()) == earlier, "{file} of 0.1.0 changed");
        }
    }
}

#[test]
fn every_vector_path_builds_the_golden_bytes_and_they_load() {
    for _ in VectorPath::ALL.into_iter().filter(|path| path.activate()) {
        visit_all(&mut Compare);
    }
}
