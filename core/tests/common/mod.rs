//! What the test programs share. Each uses a part of it.

#![allow(dead_code)]

pub mod samples;

pub use std::ops::Range;

use ironbloom_core::count_min::CellSize;
pub use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::{Chunked, dump_all};
pub use ironbloom_core::embedding::cuckoo::{AddOptions, Outcome, RawCuckoo};
pub use ironbloom_core::embedding::{Ceiling, Value};
use ironbloom_core::embedding::{Clock, Field, Fields, count_min};
use proptest::test_runner::{Config, RngSeed};

pub const FREE: &Ceiling = &Ceiling::FORMAT;

/// Each, with its highest count.
pub const CELL_SIZES: [(CellSize, u64); 4] = [
    (CellSize::One, 255),
    (CellSize::Two, 65_535),
    (CellSize::Four, u32::MAX as u64),
    (CellSize::Eight, i64::MAX as u64),
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Decimal counters, the least random items there are.
pub fn counters(numbers: Range<u64>) -> Vec<Vec<u8>> {
    numbers.map(|number| number.to_string().into_bytes()).collect()
}

pub fn slices(items: &[Vec<u8>]) -> impl Iterator<Item = &[u8]> {
    items.iter().map(Vec::as_slice)
}

/// The clock of a structure without a window.
pub const NO_CLOCK: Clock = &|| unreachable!("only a window reads the clock");

pub fn reloaded<T: Value>(value: &T) -> T {
    value.try_clone(FREE).unwrap()
}

pub fn ones(answers: &[bool]) -> usize {
    answers.iter().filter(|&&answer| answer).count()
}

/// Asserts that `hits` in `trials` is within four standard errors above `rate`.
#[track_caller]
pub fn assert_rate(hits: usize, trials: usize, rate: f64, what: impl std::fmt::Debug) {
    let expected = rate * trials as f64;
    assert!(hits as f64 <= expected + 4.0 * expected.sqrt() + 1.0, "{hits} in {trials}: {what:?}");
}

/// Whether each item that went in was new.
pub fn add(filter: &mut RawBloom, items: &[Vec<u8>]) -> Vec<bool> {
    let mut new = Vec::new();
    filter.add(slices(items), FREE, |block| new.extend(block));
    new
}

pub fn found_at(filter: &RawBloom, items: &[Vec<u8>], now: u64) -> Vec<bool> {
    let mut found = Vec::new();
    filter.may_contain(slices(items), &|| now, |block| found.extend(block));
    found
}

pub fn found(filter: &RawBloom, items: &[Vec<u8>]) -> usize {
    ones(&found_at(filter, items, 0))
}

pub fn insert(filter: &mut RawCuckoo, items: &[Vec<u8>], if_absent: bool) -> Vec<Outcome> {
    let (adding, mut outcomes) = (
        AddOptions { if_absent, most_tables: usize::MAX, is_replayed: &|| false, budget: FREE },
        Vec::new(),
    );
    filter.add(slices(items), adding, |block| outcomes.extend(block));
    outcomes
}

pub fn increment(
    sketch: &mut count_min::RawCountMin,
    items: &[Vec<u8>],
    by: impl IntoIterator<Item = i64>,
) -> Vec<count_min::Outcome> {
    let mut outcomes = Vec::new();
    sketch.increment(slices(items).zip(by), &|| count_min::OnOverflow::Refuse, |block| {
        outcomes.extend(block)
    });
    outcomes
}

/// Every array of a filter, end to end.
pub fn bits_of(filter: &impl Chunked) -> Vec<u8> {
    let mut chunks = Vec::new();
    dump_all(filter, |_, chunk| chunks.push(chunk.to_vec()));
    chunks[1..].concat()
}

/// Reads a golden file.
pub fn parse_fields(text: &str) -> Fields {
    let byte = |digits| u8::from_str_radix(str::from_utf8(digits).unwrap(), 16).unwrap();
    let fields = text.lines().map(|line| match line.split_at(2) {
        ("u ", value) => Field::Unsigned(value.parse().unwrap()),
        ("d ", value) => Field::Double(value.parse().unwrap()),
        (_, digits) => Field::Bytes(Ok(digits.as_bytes().chunks(2).map(byte).collect())),
    });
    Fields(fields.collect())
}
