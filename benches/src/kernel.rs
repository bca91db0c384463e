//! The core alone, beside the `fastbloom` crate at an equal measured error rate.

use fastbloom::BloomFilter;
use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::{Ceiling, VectorPath};

use crate::expect::assert_few;
use crate::report::text::with_spread;
use crate::row::Figure;
use crate::run::Run;
use crate::work::clock;
use crate::workload::{absent, item, present, short};

const TRIALS: usize = 500_000;

fn found(filter: &RawBloom, items: &[&[u8]]) -> usize {
    let mut found = 0;
    filter.may_contain(items.iter().copied(), &|| 0, |block| {
        found += block.iter().filter(|&&is| is).count()
    });
    found
}

/// Prints a row. `check` is given how many items each turn found.
fn time(
    run: &Run,
    name: &str,
    filters: (&RawBloom, &BloomFilter),
    items: &[&[u8]],
    check: impl Fn(usize),
) {
    // Our vector paths, and then fastbloom.
    let contenders = VectorPath::ALL.map(Some).into_iter().rev().chain([None]);
    let mut lanes: Vec<_> = contenders.map(|path| (path, Vec::new())).collect();
    let count = lanes.len();
    for round in 0..run.options.rounds {
        for turn in 0..count {
            let (path, samples) = &mut lanes[(round + turn) % count];
            let (nanoseconds, found) = match path {
                Some(path) if !path.activate() => continue,
                Some(_) => clock(|| found(filters.0, items)),
                None => clock(|| items.iter().filter(|item| filters.1.contains(**item)).count()),
            };
            check(found);
            samples.push(nanoseconds / items.len() as f64);
        }
    }
    let figures: Vec<_> = lanes.into_iter().map(|(_, samples)| Figure::of(samples)).collect();
    let medians: Vec<_> = figures.iter().flatten().map(|figure| figure.median).collect();
    let cells: Vec<_> =
        figures.iter().map(|figure| figure.map(with_spread).unwrap_or_default()).collect();
    println!(
        "| {name} | {} | {:.2}× |",
        cells.join(" | "),
        medians[medians.len() - 1] / medians[0]
    );
}

/// Items side by side in memory, as a command's arguments nearly are.
fn with_items(numbers: impl Iterator<Item = u64>, work: impl FnOnce(&[&[u8]])) {
    let joined = numbers.take(TRIALS).map(item).collect::<Vec<_>>().join(&b'\n');
    work(&joined.split(|&byte| byte == b'\n').collect::<Vec<_>>());
}

fn case(run: &Run, capacity: u64, error: f64) {
    let mut ours = RawBloom::new(
        BloomOptions { nonscaling: true, ..BloomOptions::new(capacity, error) },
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

    let (filters, name) = ((&ours, &theirs), format!("{} at {error}", short(capacity)));
    with_items(absent(), |items| {
        let their_count = items.iter().filter(|item| theirs.contains(**item)).count();
        let rates = [measured, their_count as f64 / TRIALS as f64].map(|rate| 100.0 * rate);
        let name = format!("{name}, absent ({:.3}% and {:.3}% found)", rates[0], rates[1]);
        time(run, &name, filters, items, |found| assert_few(found, TRIALS, 1.1 * error, &name));
    });
    with_items(present(capacity), |items| {
        time(run, &format!("{name}, present"), filters, items, |found| assert_eq!(found, TRIALS));
    });
}

pub fn run(run: &Run) {
    println!("\n| ns an item | AVX-512 | AVX2 | Portable | fastbloom | Speed-up |");
    println!("|---|--:|--:|--:|--:|--:|");
    case(run, run.size("capacity", 50_000..200_000), 0.01);
    case(run, run.size("capacity", 30_000_000..60_000_000), 0.001);
}
