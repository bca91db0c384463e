//! The core's file format. An input is a file without its checksum, which no mutation would match.

use ironbloom_core::embedding::count_min::RawCountMin;
use ironbloom_core::embedding::file::{read_file, write_file};
use ironbloom_core::embedding::t_digest::RawTDigest;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::{Bloom, CountMin, Cuckoo, Error, Result, TDigest, TopK};
use xxhash_rust::xxh3::xxh3_128;

use crate::common::samples::{Exercise, TIGHT, Visitor, visit_all};
use crate::common::{RawBloom, RawCuckoo};
use crate::loaded;

const CHECKSUM_BYTES: usize = 16;

pub fn check(input: &[u8]) {
    let file = [input, &xxh3_128(input).to_le_bytes()].concat();
    check_as::<RawBloom, _>(&file, Bloom::from_bytes);
    check_as::<RawCuckoo, _>(&file, Cuckoo::from_bytes);
    check_as::<RawCountMin, _>(&file, CountMin::from_bytes);
    check_as::<RawTopK, _>(&file, TopK::from_bytes);
    check_as::<RawTDigest, _>(&file, TDigest::from_bytes);
}

fn check_as<Raw: Exercise, Plain>(file: &[u8], from_bytes: impl Fn(&[u8]) -> Result<Plain>) {
    let raw = read_file::<Raw>(file, TIGHT);
    // `from_bytes` may take all of the machine's memory, which the fuzzer must not.
    if matches!(raw, Err(Error::OverLimit { .. })) {
        return;
    }
    if from_bytes(file).is_ok() {
        assert!(from_bytes(&file[..file.len() - 1]).is_err(), "a cut file was accepted");
        loaded::check(raw.expect("both readers accept the same files"));
    }
}

struct Seeds(Vec<Vec<u8>>);

impl Visitor for Seeds {
    fn visit<T: Exercise>(&mut self, _name: &str, value: T) {
        let mut file = Vec::new();
        write_file(&value, &mut file).expect("memory takes any write");
        file.truncate(file.len() - CHECKSUM_BYTES);
        self.0.push(file);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Seeds(Vec::new());
    visit_all(&mut seeds);
    seeds.0
}
