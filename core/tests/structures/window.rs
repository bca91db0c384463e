use std::collections::HashMap;

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

const START: u64 = 1_800_000_000_000;
const WINDOW: u64 = 10_000;
/// Four thirds of it, rounded up.
const LIFETIME: u64 = 13_334;

fn window(error: f64, capacity: u64) -> RawBloom {
    RawBloom::new(
        BloomOptions { window_seconds: Some(10), ..BloomOptions::new(capacity, error) },
        FREE,
    )
    .unwrap()
}

fn add_at(filter: &mut RawBloom, items: &[Vec<u8>], now: u64) -> Vec<bool> {
    filter.rotate(now, FREE).unwrap();
    add(filter, items)
}

/// Adds `rate` new items a window, evenly, and gives the memory after each step.
fn flow(
    filter: &mut RawBloom,
    (now, next): (&mut u64, &mut u64),
    rate: u64,
    windows: u64,
) -> Vec<usize> {
    let step = |_| {
        add_at(filter, &counters(*next..*next + rate / 100), *now);
        (*now, *next) = (*now + WINDOW / 100, *next + rate / 100);
        filter.memory()
    };
    (0..100 * windows).map(step).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_item_lasts_a_window_and_is_gone_by_four_thirds(
        steps in vec((prop_oneof![8 => 0..3000_u64, 1 => 0..40_000_u64], 0..30_u64, any::<bool>()), 1..80),
    ) {
        let (mut filter, mut now, mut latest) = (window(1e-12, 6), START, HashMap::new());
        let items = counters(0..30);
        for (wait, item, is_add) in steps {
            now += wait;
            let found = found_at(&filter, &items, now);
            for (item, &found) in (0..).zip(&found) {
                let age = latest.get(&item).map_or(u64::MAX, |added| now - added);
                prop_assert!(if found { age < LIFETIME } else { age > WINDOW }, "at an age of {}", age);
            }
            prop_assert_eq!(filter.items(&|| now) as usize, ones(&found));
            if is_add {
                prop_assert_eq!(add_at(&mut filter, &counters(item..item + 1), now), [!found[item as usize]]);
                latest.insert(item, now);
                filter = reloaded(&filter);
            }
        }
    }

    /// The model is a key for each item, which every add gives a TTL of one window.
    #[test]
    fn whatever_the_clock_does_an_item_lasts_as_a_key_would(
        steps in vec((prop_oneof![3 => 0..3000_i64, 2 => -30_000..30_000_i64], 0..30_u64, 0..8_u8), 1..150),
        nonscaling in any::<bool>(),
    ) {
        let params = BloomOptions { window_seconds: Some(10), nonscaling, ..BloomOptions::new(30, 0.01) };
        let (mut filter, mut now) = (RawBloom::new(params, FREE).unwrap(), START);
        let mut deadlines = HashMap::new();
        for (jump, item, action) in steps {
            now = now.saturating_add_signed(jump);
            deadlines.retain(|_, deadline| *deadline >= now);
            match action {
                0 => _ = filter.free_expired(now, FREE).unwrap(),
                1 => filter = reloaded(&filter),
                _ => {
                    prop_assert_eq!(add_at(&mut filter, &counters(item..item + 1), now).len(), 1);
                    deadlines.insert(item, now + WINDOW);
                }
            }
            let found = found_at(&filter, &counters(0..30), now);
            prop_assert!(deadlines.keys().all(|&item| found[item as usize]));
            prop_assert!(filter.current_error(&|| now) <= 0.01);
        }
    }
}

#[test]
fn a_steady_rate_takes_flat_memory() {
    for capacity in [10_000, 33_000, 100_000] {
        for rate in [capacity * 9 / 10, capacity * 11 / 10] {
            let (mut filter, mut now) = (window(0.01, capacity), START);
            let memory = flow(&mut filter, (&mut now, &mut 0), rate, 4);
            let (least, most) = (memory[200..].iter().min().unwrap(), memory.iter().max().unwrap());
            assert!(most * 8 <= 24 * capacity as usize, "{most} bytes for {capacity}");
            assert_eq!(least, most);
            assert_rate(
                ones(&found_at(&filter, &counters(1 << 40..(1 << 40) + 200_000), now)),
                200_000,
                0.01,
                rate,
            );
        }
    }
}

#[test]
fn a_burst_keeps_the_rate_and_its_memory_comes_back() {
    let (mut filter, mut now, mut next) = (window(0.01, 5000), START, 0);
    let steady = flow(&mut filter, (&mut now, &mut next), 5000, 2).pop();
    assert!(flow(&mut filter, (&mut now, &mut next), 100_000, 2).pop() > steady);
    assert_eq!(ones(&found_at(&filter, &counters(next - 100_000..next), now)), 100_000);
    assert_rate(
        ones(&found_at(&filter, &counters(1 << 40..(1 << 40) + 200_000), now)),
        200_000,
        0.01,
        "burst",
    );
    assert_eq!(flow(&mut filter, (&mut now, &mut next), 5000, 2).pop(), steady);
}

#[test]
fn a_clock_set_back_loses_nothing_and_stops_nothing() {
    let (mut filter, items) = (window(1e-9, 100), counters(0..2));
    add_at(&mut filter, &items[..1], START);
    let earlier = START - 3_600_000;
    assert_eq!(found_at(&filter, &items, earlier), [true, false]);
    add_at(&mut filter, &items[1..], earlier);
    assert_eq!(found_at(&filter, &items, earlier + WINDOW), [true, true]);
    assert_eq!(found_at(&filter, &items, earlier + LIFETIME), [true, false]);
    // The clock is corrected.
    assert_eq!(found_at(&filter, &items, START + WINDOW), [true, true]);
    assert_eq!(found_at(&filter, &items, START + LIFETIME), [false, false]);
}

#[test]
fn a_clock_that_stays_behind_keeps_the_rate_and_the_memory_flat() {
    let (mut filter, mut now, mut next) = (window(0.01, 20_000), START, 0);
    let steady = flow(&mut filter, (&mut now, &mut next), 22_000, 2).pop().unwrap();
    now -= 1000 * WINDOW;
    let memory = flow(&mut filter, (&mut now, &mut next), 22_000, 6);
    assert!(memory.iter().all(|&bytes| bytes < steady * 5 / 2));
    assert_eq!(ones(&found_at(&filter, &counters(next - 22_000..next), now)), 22_000);
    assert_rate(ones(&found_at(&filter, &counters(44_000..144_000), now)), 100_000, 0.01, "gone");
}

#[test]
fn what_has_expired_is_freed_without_any_memory_to_spare() {
    let (mut filter, mut now) = (window(0.01, 5000), START);
    let mut before = flow(&mut filter, (&mut now, &mut 0), 50_000, 2).pop().unwrap();
    for wait in [WINDOW / 2, LIFETIME] {
        assert_eq!(
            filter.free_expired(now + wait, &Ceiling { bytes: 0, limit: "a test" }),
            Ok(true)
        );
        assert!(filter.memory() < before);
        before = filter.memory();
    }
    assert_eq!(filter.sub_filters().len(), 1);
}

#[test]
fn a_window_at_its_memory_limit_keeps_rotating() {
    let (mut filter, mut now) = (window(0.01, 5000), START);
    let limit = Ceiling {
        bytes: flow(&mut filter, (&mut now, &mut 0), 5000, 2).pop().unwrap(),
        limit: "a test",
    };
    for step in 0..8 {
        assert_eq!(filter.rotate(now + (step + 1) * WINDOW / 2, &limit), Ok(true));
        add(&mut filter, &counters(step..step + 1));
    }
}

#[test]
fn without_renewal_an_item_that_keeps_coming_is_new_again() {
    let usual = BloomOptions::new(400, 1e-9);
    let options = BloomOptions { window_seconds: Some(10), norenew: true, ..usual };
    let (mut filter, mut random) =
        (RawBloom::new(options, FREE).unwrap(), fastrand::Rng::with_seed(2));
    let (items, mut was_new_at) = (counters(0..300), HashMap::new());
    for now in (START..START + 5 * WINDOW).step_by(250) {
        let batch: Vec<_> = (0..200).map(|_| random.choice(&items).unwrap().clone()).collect();
        for (item, is_new) in batch.iter().zip(add_at(&mut filter, &batch, now)) {
            let age = was_new_at.get(item).map_or(u64::MAX, |then| now - then);
            assert!(if is_new { age > WINDOW } else { age < LIFETIME }, "{is_new} at {age}");
            // A copy is given only what is in the newest generation.
            assert_eq!(filter.has_taken(filter.hash(item)), is_new || age <= (now - START) % 3500);
            if is_new {
                was_new_at.insert(item.clone(), now);
            }
        }
        filter = reloaded(&filter);
    }
}
