//! A dump fails while it is being taken, or gives a filter that has its items and keeps its rate.

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::chunks::{Chunked, Dump, Partial, TICKETS};
use ironbloom_core::{Layout, Result, cuckoo};

use crate::*;

const START: u64 = 1_800_000_000_000;

/// Copies a filter, and calls `meanwhile` before each chunk after the header.
fn copied<T: Chunked>(source: &mut T, mut meanwhile: impl FnMut(&mut T, u64)) -> Result<T> {
    let mut copy = Partial::<T>::begin(&source.header(), FREE).unwrap();
    let (dump, mut offset) = (Dump::begin(source), 0);
    for turn in 0.. {
        meanwhile(source, turn);
        let Some(step) = dump.step(source, offset)? else { break };
        assert!(source.layout() == Layout::RedisBloom || step.data.len() < 1_100_000);
        offset = step.end;
        let cursor =
            if source.layout() == Layout::Native { TICKETS.start } else { 1 + offset as u64 };
        copy.receive(cursor, &step.data, false).unwrap();
        if !copy.is_complete() {
            // A retry, and a restart.
            copy.receive(cursor, &step.data, false).unwrap();
            copy = reloaded(&copy);
        }
    }
    assert!(copy.is_complete());
    let mut copy = copy.finish();
    copy.recount();
    Ok(copy)
}

#[test]
fn a_bloom_filter_under_adds_is_copied_with_its_items_and_its_rate() {
    let absent = counters(1 << 40..(1 << 40) + 200_000);
    for layout in Layout::ALL {
        for (capacity, burst) in [(100_000, 50_000), (1000, 9000), (1_700_000, 700_000)] {
            let mut source =
                RawBloom::new(BloomOptions { layout, ..BloomOptions::new(capacity, 0.01) }, FREE)
                    .unwrap();
            add(&mut source, &counters(0..500));
            let mut copy = copied(&mut source, |source, turn| {
                add(source, &counters((turn + 1) * burst..(turn + 2) * burst));
            })
            .unwrap();
            assert_eq!(found(&copy, &counters(0..500)), 500);
            add(&mut copy, &counters(1 << 30..(1 << 30) + capacity));
            assert_rate(found(&copy, &absent), absent.len(), 0.01, (layout, capacity));
        }
    }
}

#[test]
fn a_filter_at_rest_is_copied_exactly() {
    let mut random = fastrand::Rng::with_seed(9);
    for case in 0..600 {
        let (error, capacity) = (0.25_f64.powf(random.f64() * 9.0 + 1.0), 1 << random.u8(..17));
        let params =
            BloomOptions { layout: Layout::ALL[case % 2], ..BloomOptions::new(capacity, error) };
        let mut source =
            RawBloom::new(BloomOptions { nonscaling: random.bool(), ..params }, FREE).unwrap();
        let first = random.u64(..1 << 50);
        add(&mut source, &counters(first..first + random.u64(..=2 * capacity)));
        assert_eq!(copied(&mut source, |_, _| {}).unwrap().digest(), source.digest(), "{params:?}");
    }
}

#[test]
fn a_window_that_rotates_is_copied_with_all_that_has_not_expired() {
    let params = BloomOptions { window_seconds: Some(9), ..BloomOptions::new(500_000, 1e-9) };
    let mut source = RawBloom::new(params, FREE).unwrap();
    let step = |filter: &mut RawBloom, turn: u64| {
        filter.rotate(START + 3000 * turn, FREE).unwrap();
        add(filter, &counters(100 * turn..100 * turn + 100));
    };
    (0..4).for_each(|turn| step(&mut source, turn));
    let copy = copied(&mut source, |source, turn| step(source, 4 + turn.min(1))).unwrap();
    assert_eq!(ones(&found_at(&copy, &counters(200..400), START + 15_000)), 200);
}

#[test]
fn any_write_fails_a_cuckoo_filters_dump() {
    let writes: [fn(&mut RawCuckoo); 3] = [
        |filter| _ = insert(filter, &counters(0..1), false),
        |filter| _ = filter.delete(b"7"),
        // This leaves every count as it was.
        |filter| {
            filter.delete(b"7");
            insert(filter, &counters(0..1), false);
            filter.compact();
        },
    ];
    for (layout, write) in Layout::ALL.into_iter().flat_map(|layout| writes.map(|w| (layout, w))) {
        let mut source = RawCuckoo::new(cuckoo::CuckooOptions::new(layout, 1000), FREE).unwrap();
        insert(&mut source, &counters(0..500), false);
        assert_eq!(copied(&mut source, |_, _| {}).unwrap().digest(), source.digest());
        assert!(copied(&mut source, |source, _| write(source)).is_err());
    }
}

#[test]
fn many_repeats_travel_in_chunks_of_the_usual_size() {
    let mut source =
        RawCuckoo::new(cuckoo::CuckooOptions::new(Layout::Native, 300_000), FREE).unwrap();
    let items = counters(0..120_000);
    (0..3).for_each(|_| _ = insert(&mut source, &items, false));
    assert!(source.header().len() < 200);
    for copy in [copied(&mut source, |_, _| {}).unwrap(), reloaded(&source)] {
        assert_eq!(copy.digest(), source.digest());
        assert!(items.iter().all(|item| copy.count(item) >= 3));
    }
}
