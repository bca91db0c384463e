use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;

use crate::*;

fn with(params: BloomOptions, numbers: Range<u64>) -> RawBloom {
    let mut filter = RawBloom::new(params, FREE).unwrap();
    add(&mut filter, &counters(numbers));
    filter
}

#[test]
fn a_parallel_build_gives_the_bits_and_the_count_of_a_serial_one() {
    for (error, total) in [(0.25, 90_000), (0.01, 90_000), (1e-6, 90_000), (0.01, 90), (0.01, 3)] {
        let params = BloomOptions { nonscaling: true, ..BloomOptions::new(total, error) };
        // The parts overlap, so their counts cannot just be added.
        let parts = [0..total / 2, total / 3..total * 2 / 3, total / 2..total]
            .map(|part| with(params, part));
        let (mut union, serial) = (parts[0].empty_like(FREE).unwrap(), with(params, 0..total));
        union.merge(&parts.each_ref(), FREE).unwrap();
        assert_eq!(bits_of(&union), bits_of(&serial));
        let (estimate, least) = (union.items(&|| 0) as f64, serial.items(&|| 0) as f64);
        assert!(
            estimate >= least - least.sqrt() && estimate <= total as f64 + least.sqrt(),
            "{estimate} of {total}"
        );
    }
}

#[test]
fn a_full_or_grown_filter_merges_with_its_copy_and_goes_on_growing() {
    for count in [1000, 20_000] {
        let params = BloomOptions::new(1000, 0.01);
        let (source, mut union) = (with(params, 0..count), with(params, 0..10));
        union.merge(&[&source, &source], FREE).unwrap();
        add(&mut union, &counters(count..60_000));
        assert_eq!(found(&reloaded(&union), &counters(0..60_000)), 60_000);
        assert_rate(found(&union, &counters(1 << 40..(1 << 40) + 200_000)), 200_000, 0.01, count);
    }
}

#[test]
fn a_refused_merge_says_why_and_changes_nothing() {
    let params = BloomOptions::new(10_000, 0.01);
    let others = [
        (params, "break the error rate"),
        (BloomOptions::new(10_000, 0.02), "error rates differ"),
        (BloomOptions::new(10_001, 0.01), "capacities differ"),
        (BloomOptions { expansion: 3, ..params }, "expansions differ"),
        (BloomOptions { seed: Some(b"x"), ..params }, "seeds differ"),
        (BloomOptions { window_seconds: Some(5), ..params }, "WINDOW"),
        (BloomOptions { layout: ironbloom_core::Layout::RedisBloom, ..params }, "native"),
    ];
    let mut filter = with(params, 0..6000);
    let before = filter.digest();
    for (other, reason) in others {
        let error = filter.merge(&[&with(other, 6000..12_000)], FREE).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(filter.digest(), before);
    }
}
