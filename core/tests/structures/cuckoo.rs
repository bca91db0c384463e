use ironbloom_core::Layout;
use ironbloom_core::cuckoo::CuckooOptions;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

fn native(capacity: u64) -> CuckooOptions {
    CuckooOptions::new(Layout::Native, capacity)
}

fn found(filter: &RawCuckoo, items: &[Vec<u8>]) -> usize {
    let mut found = 0;
    filter.may_contain(slices(items), |block| found += ones(block));
    found
}

fn filled(params: CuckooOptions, count: u64) -> RawCuckoo {
    let (mut filter, items) = (RawCuckoo::new(params, FREE).unwrap(), counters(0..count));
    assert!(!insert(&mut filter, &items, false).contains(&Outcome::Refused), "{params:?}");
    assert_eq!(found(&filter, &items), items.len());
    filter
}

#[track_caller]
fn assert_error(filter: &RawCuckoo, rate: f64) {
    // Enough that twice the rate could not pass.
    let (trials, mut hits) = ((100.0 / rate).max(300_000.0) as u64, 0);
    for first in (0..trials).step_by(10_000) {
        let absent: Vec<_> = (first..first + 10_000).map(|n| (!n).to_le_bytes()).collect();
        filter.may_contain(absent.iter().map(|item| &item[..]), |block| hits += ones(block));
    }
    assert_rate(hits, trials as usize, rate, filter.info());
}

prop_compose! {
    /// Two buckets and mostly 8-bit fingerprints, so that items collide all the time.
    fn cramped()(
        layout in prop::sample::select(Layout::ALL.to_vec()),
        capacity in 4..12_u64,
        bucket_size in 1..5_u8,
        max_iterations in prop_oneof![1..5_u16, Just(100)],
        expansion in 0..4_u16,
        // The lower rates have buckets of two words and of more, which are compiled apart.
        error in prop::sample::select(vec![0.25, 0.25, 0.25, 1e-5, 1e-9]),
    ) -> CuckooOptions {
        CuckooOptions {
            bucket_size: Some(bucket_size),
            max_iterations: Some(max_iterations),
            // RedisBloom's tables explode on a repeated item unless they keep their size.
            expansion: Some(if layout == Layout::Native { expansion } else { expansion.min(1) }),
            error: (layout == Layout::Native).then_some(error),
            ..CuckooOptions::new(layout, capacity)
        }
    }
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn no_add_or_delete_loses_another_item(
        params in cramped(),
        steps in vec((0..10_u8, vec(0..400_usize, 1..60)), 1..40),
    ) {
        let (items, mut model) = (counters(0..400), [0; 400]);
        let [mut filter, mut single] = [(); 2].map(|()| RawCuckoo::new(params, FREE).unwrap());
        for (action, numbers) in steps {
            let batch: Vec<_> = numbers.iter().map(|&number| items[number].clone()).collect();
            match action {
                0 => [&mut filter, &mut single].into_iter().for_each(RawCuckoo::compact),
                1..5 => for number in numbers {
                    if model[number] > 0 {
                        prop_assert!(filter.delete(&items[number]) && single.delete(&items[number]));
                        model[number] -= 1;
                    }
                },
                _ => for (number, outcome) in numbers.into_iter().zip(insert(&mut filter, &batch, action == 5)) {
                    prop_assert_eq!(insert(&mut single, &items[number..=number], action == 5), [outcome]);
                    model[number] += u64::from(outcome == Outcome::Added);
                },
            }
            single = reloaded(&single);
            prop_assert_eq!(filter.digest(), single.digest());
            prop_assert_eq!(filter.info().items, model.iter().sum::<u64>());
            prop_assert!(items.iter().zip(model).all(|(item, copies)| filter.count(item) >= copies));
            let held: Vec<_> = items.iter().zip(model).filter(|pair| pair.1 > 0).map(|pair| pair.0.clone()).collect();
            prop_assert_eq!(found(&filter, &held), held.len());
        }
    }
}

#[test]
fn any_capacity_fits_without_growing() {
    for capacity in (1..400).chain([1000, 4097, 10_000, 65_537, 1_000_000]) {
        let filter = filled(native(capacity), capacity);
        assert_eq!(filter.info().tables, 1, "{capacity}");
        // Below this, the key's few hundred bytes of headers show.
        if capacity >= 10_000 {
            assert!(
                filter.memory() as u64 * 8 <= 14 * capacity,
                "{} bytes for {capacity}",
                filter.memory()
            );
        }
        if capacity >= 399 {
            assert_error(&filter, 0.002);
        }
    }
    for bucket_size in [1, 2, 3, 8, 255] {
        let params = CuckooOptions { bucket_size: Some(bucket_size), ..native(50_000) };
        assert_eq!(filled(params, 50_000).info().tables, 1, "{bucket_size}");
    }
}

#[test]
fn the_rate_holds_through_growth() {
    assert_error(&filled(native(50_000), 1_000_000), 0.01);
    assert_error(&filled(native(4), 300_000), 0.01);
    assert_error(&filled(CuckooOptions { expansion: Some(1), ..native(1000) }, 50_000), 0.01);
    for error in [0.1, 0.01, 1e-3, 1e-4, 1e-6] {
        assert_error(&filled(CuckooOptions { error: Some(error), ..native(1000) }, 200_000), error);
    }
}

#[test]
fn a_repeated_item_is_counted_and_forces_no_growth() {
    let (mut filter, same) = (filled(native(1000), 900), vec![b"same".to_vec(); 20_000]);
    let before = filter.memory();
    assert!(insert(&mut filter, &same, false).iter().all(|&outcome| outcome == Outcome::Added));
    assert!(filter.info().tables == 1 && filter.memory() < before + 1000);
    filter = reloaded(&filter);
    for left in (1..=20_000).rev() {
        assert_eq!(filter.count(b"same"), left);
        assert!(filter.delete(b"same"));
    }
    assert!(!filter.delete(b"same"));
    assert_eq!((filter.memory(), found(&filter, &counters(0..900))), (before, 900));
}

#[test]
fn deletes_make_room_and_compaction_frees_it() {
    let mut filter = filled(native(1000), 30_000);
    let grown = filter.memory();
    for start in (0..300_000).step_by(10_000) {
        assert!(counters(start..start + 10_000).iter().all(|item| filter.delete(item)));
        insert(&mut filter, &counters(start + 30_000..start + 40_000), false);
    }
    assert!(filter.memory() < grown + 4000, "churn grew it from {grown} to {}", filter.memory());
    assert!(counters(300_000..329_500).iter().all(|item| filter.delete(item)));
    filter.compact();
    assert_eq!((filter.info().tables, found(&filter, &counters(329_500..330_000))), (1, 500));
}

#[test]
fn items_that_come_twice_fit_its_capacity() {
    for (bucket_size, expansion) in [(1, 0), (2, 0), (4, 0), (4, 2), (8, 0)] {
        let (bucket_size, expansion) = (Some(bucket_size), Some(expansion));
        let mut filter =
            RawCuckoo::new(CuckooOptions { bucket_size, expansion, ..native(100_000) }, FREE)
                .unwrap();
        let items = counters(0..50_000);
        let in_turn = [&items[..25_000], &items[..25_000]].concat();
        let in_pairs = items[25_000..].iter().flat_map(|item| [item.clone(), item.clone()]);
        let all = [in_turn, in_pairs.collect(), items[..5000].to_vec()].concat();
        assert!(!insert(&mut filter, &all, false).contains(&Outcome::Refused), "{bucket_size:?}");
        assert_eq!(filter.info().tables, 1);
        assert!(all.iter().all(|item| filter.delete(item)));
        assert_eq!(found(&filter, &items), 0);
    }
}

#[test]
fn a_filter_that_may_not_grow_says_that_it_is_full() {
    for (expansion, most_tables) in [(0, usize::MAX), (2, 1)] {
        let params = CuckooOptions { expansion: Some(expansion), error: Some(0.1), ..native(1000) };
        let (mut filter, items) = (RawCuckoo::new(params, FREE).unwrap(), counters(0..100_000));
        let (empty, mut outcomes) = (filter.memory(), Vec::new());
        let adding =
            AddOptions { if_absent: false, most_tables, is_replayed: &|| false, budget: FREE };
        filter.add(slices(&items), adding, |block| outcomes.extend_from_slice(block));
        assert!(!outcomes[..1000].contains(&Outcome::Refused));
        assert!(filter.info().items < 1200 && filter.memory() < empty + 500);

        // What a primary has taken, its replica must take too.
        let adding = AddOptions { is_replayed: &|| true, ..adding };
        assert_eq!(filter.add(slices(&items[..5000]), adding, |_| {}), None);
        assert_eq!(found(&filter, &items[..5000]), 5000);
    }
}

#[test]
fn repeats_do_not_blow_up_redisblooms_layout() {
    let params =
        CuckooOptions { expansion: Some(2), ..CuckooOptions::new(Layout::RedisBloom, 1024) };
    for (distinct, copies) in [(1, 80), (5, 40), (3000, 4), (3000, 9)] {
        let mut filter = RawCuckoo::new(params, FREE).unwrap();
        let items = counters(0..distinct).into_iter().flat_map(|item| vec![item; copies]);
        insert(&mut filter, &items.collect::<Vec<_>>(), false);
        assert!(filter.memory() < 10_000 + 800 * filter.info().items as usize, "{distinct}");
    }
    for (capacity, most_copies) in [(1 << 20, 3), (1 << 22, 3), (1 << 24, 3), (1 << 22, 4)] {
        let options = CuckooOptions::new(Layout::RedisBloom, capacity);
        let mut large = RawCuckoo::new(options, FREE).unwrap();
        let ordinary = counters(0..200_000).into_iter().zip((1..=most_copies).cycle());
        let ordinary: Vec<_> = ordinary.flat_map(|(item, copies)| vec![item; copies]).collect();
        assert!(!insert(&mut large, &ordinary, false).contains(&Outcome::Refused), "{capacity}");
    }

    let mut replica = RawCuckoo::new(params, FREE).unwrap();
    let adding =
        AddOptions { if_absent: false, most_tables: 1, is_replayed: &|| true, budget: FREE };
    assert_eq!(replica.add([&b"same"[..]; 20].into_iter(), adding, |_| {}), None);
}
