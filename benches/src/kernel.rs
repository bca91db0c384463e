//! The core alone, beside the `fastbloom` crate at an equal measured error rate.

use std::hint::black_box;
use std::time::Instant;

use fastbloom::BloomFilter;
use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::{Ceiling, VectorPath};

use crate::race::{ROUNDS, median};
use crate::workload::{absent, item, present};

const TRIALS: usize = 500_000;

fn found(filter: &RawBloom, items: &[&[u8]]) -> usize {
    let mut found = 0;
    filter.may_contain(items.iter().copied(), &|| 0, |block| {
        found += block.iter().filter(|&&is| is).count()
    });
    found
}

fn time(mut work: impl FnMut() -> usize) -> f64 {
    let mut once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_nanos() as f64 / TRIALS as f64
    };
    median((0..ROUNDS).map(&mut once).collect())
}

/// Items side by side in memory, as a command's arguments nearly are.
fn with_items(numbers: impl Iterator<Item = u64>, work: impl FnOnce(&[&[u8]])) {
    let joined = numbers.take(TRIALS).map(item).collect::<Vec<_>>().join(&b'\n');
    work(&joined.split(|&byte| byte == b'\n').collect::<Vec<_>>());
}

fn case(capacity: u64, error: f64) {
    let mut ours = RawBloom::new(
        BloomOptions { nonscaling: true, ..BloomOptions::new(error, capacity) },
        &Ceiling::FORMAT,
    )
    .unwrap();
    let add = |ours: &mut RawBloom, items: &[&[u8]]| {
        ours.add(items.iter().copied(), &Ceiling::FORMAT, |_| {})
    };
    let chunks = || (0..capacity).step_by(TRIALS).map(|start| start..capacity);
    chunks().for_each(|numbers| with_items(numbers, |items| drop(add(&mut ours, items))));
    let mut measured = 0.0;
    with_items(absent(), |items| measured = found(&ours, items) as f64 / TRIALS as f64);
    let mut theirs =
        BloomFilter::with_false_pos(measured).seed(&1).expected_items(capacity as usize);
    (0..capacity).for_each(|number| _ = theirs.insert(&*item(number)));

    let row = |name: &str, their_time: f64, our_work: &mut dyn FnMut() -> usize| {
        let paths = VectorPath::ALL.map(|path| path.activate().then(|| time(&mut *our_work)));
        let best = paths.iter().flatten().next_back().copied().unwrap_or(f64::NAN);
        let [portable, avx2, avx512] =
            paths.map(|time| time.map_or(String::new(), |time| format!("{time:.1}")));
        println!(
            "| {capacity} at {error}, {name} | {avx512} | {avx2} | {portable} | {their_time:.1} | {:.2}× |",
            their_time / best
        );
    };
    with_items(absent(), |items| {
        let theirs_found = || items.iter().filter(|item| theirs.contains(**item)).count();
        let rates = format!(
            "absent ({:.3}% and {:.3}% found)",
            100.0 * measured,
            100.0 * theirs_found() as f64 / TRIALS as f64
        );
        row(&rates, time(theirs_found), &mut || found(&ours, items));
    });
    with_items(present(capacity), |items| {
        row(
            "present",
            time(|| items.iter().filter(|item| theirs.contains(**item)).count()),
            &mut || found(&ours, items),
        );
    });
}

pub fn run() {
    println!(
        "\n| ns an item | AVX-512 | AVX2 | Portable | fastbloom | Speed-up |\n|---|--:|--:|--:|--:|--:|"
    );
    case(100_000, 0.01);
    case(50_000_000, 0.001);
}
