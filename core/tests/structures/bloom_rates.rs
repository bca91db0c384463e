//! False positives against the asked rate.

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::Chunked;

use crate::*;

fn random(count: u64, seed: u64) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u128(..).to_le_bytes().into()).collect()
}

/// Adds counters until `count` of them were new.
fn filled(params: BloomOptions, count: u64, first: u64) -> RawBloom {
    let (mut filter, mut next) = (RawBloom::new(params, FREE).unwrap(), first);
    while let missing @ 1.. = count - filter.items(&|| 0) {
        add(&mut filter, &counters(next..next + missing));
        next += missing;
    }
    filter
}

#[test]
fn a_full_filter_keeps_its_rate_at_every_size() {
    let absent = [counters(1 << 40..(1 << 40) + 200_000), random(200_000, 1)].concat();
    for error in [0.25, 0.2, 0.1, 0.03, 0.01, 0.004, 0.001, 0.0001] {
        for capacity in [1, 2, 3, 10, 50, 100, 1000, 200_000] {
            let params = BloomOptions { nonscaling: true, ..BloomOptions::new(capacity, error) };
            let filter = filled(params, capacity, 0);
            assert_rate(found(&filter, &absent), absent.len(), error, params);
        }
    }
}

#[test]
fn a_grown_filter_keeps_its_rate() {
    let absent = counters(1 << 40..(1 << 40) + 100_000);
    let growths = [
        (1, 2, None),
        (3, 2, None),
        (100, 2, None),
        (200, 1, None),
        (7, 5, None),
        (100, 2, Some(0.5)),
    ];
    for error in [0.25, 0.05, 0.001] {
        for (capacity, expansion, tightening) in growths {
            let params =
                BloomOptions { expansion, tightening, ..BloomOptions::new(capacity, error) };
            let mut filter = RawBloom::new(params, FREE).unwrap();
            add(&mut filter, &random(40_000, 2));
            assert_rate(found(&filter, &absent), absent.len(), error, params);
            assert!(filter.current_error(&|| 0) <= error);
        }
    }
}

#[test]
fn the_current_error_is_the_measured_one() {
    let absent = counters(1 << 40..(1 << 40) + 500_000);
    for items in [60_000, 100_000, 250_000] {
        let filter = filled(BloomOptions::new(100_000, 0.02), items, 0);
        let measured = found(&filter, &absent) as f64 / absent.len() as f64;
        let ratio = filter.current_error(&|| 0) / measured;
        assert!((0.85..1.15).contains(&ratio), "{ratio} at {items}");
    }
}

/// Rates this low cannot be sampled quickly, so this works them out from the bits that are set.
#[test]
fn the_bits_that_are_set_give_the_lowest_rates() {
    for (error, capacity) in
        [1e-6, 1e-9].into_iter().flat_map(|error| [1, 30, 1000, 300_000].map(|n| (error, n)))
    {
        let filter = filled(
            BloomOptions { nonscaling: true, ..BloomOptions::new(capacity, error) },
            capacity,
            0,
        );
        let (header, bytes) = (filter.header(), bits_of(&filter));
        let [rounds, lanes] = header.last_chunk().copied().unwrap().map(usize::from);
        let passes = |line: &[u8]| {
            let full = |lane: usize| {
                line[lane % 8 * 8..][..8].iter().map(|b| f64::from(b.count_ones())).sum::<f64>()
                    / 64.0
            };
            (0..8).map(|start| (start..start + lanes).map(full).product::<f64>()).sum::<f64>() / 8.0
        };
        let round = bytes.chunks(64).map(passes).sum::<f64>() / (bytes.len() / 64) as f64;
        assert!(
            round.powi(rounds as i32) <= error,
            "{} for {error} and {capacity}",
            round.powi(rounds as i32)
        );
    }
}

/// The test above takes an item's rounds to be independent. With a few lines they might not be.
#[test]
fn rounds_are_independent_in_a_small_filter() {
    let absent = counters(1 << 40..(1 << 40) + 1_000_000);
    let params = BloomOptions { nonscaling: true, ..BloomOptions::new(100, 1e-5) };
    let hits: usize = (0..30).map(|run| found(&filled(params, 100, run * 1000), &absent)).sum();
    assert_rate(hits, 30 * absent.len(), 1e-5, params);
}
