use ironbloom_core::Error;
use ironbloom_core::count_min::{CellSize, dimensions};
use ironbloom_core::embedding::count_min::{Outcome, RawCountMin, Weighted};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

fn query(sketch: &RawCountMin, items: &[Vec<u8>]) -> Vec<u64> {
    let mut counts = Vec::new();
    sketch.query(slices(items), NO_CLOCK, |block| counts.extend(block));
    counts
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn it_is_a_plain_table_of_counters_that_never_wrap(
        (cell_size, full) in prop::sample::select(CELL_SIZES.to_vec()),
        width in 1..40_u32,
        depth in prop_oneof![1..20_u32, Just(300)],
        steps in vec((0..30_u64, prop_oneof![4 => -5..20_i64, 1 => 1_i64 << 30..1 << 33, 1 => any::<i64>()]), 1..300),
    ) {
        let mut sketch = RawCountMin::new(width.into(), depth.into(), cell_size, FREE).unwrap();
        let full = i128::from(full);
        let mut model = vec![0_i128; (width * depth) as usize];
        let items: Vec<_> = steps.iter().map(|step| step.0.to_string().repeat(step.0 as usize).into_bytes()).collect();
        let outcomes = increment(&mut sketch, &items, steps.iter().map(|step| step.1));
        let cells = |item| (0..depth).map(move |row| (row * width + murmur2::murmur2(item, row) % width) as usize);
        for ((item, (_, by)), outcome) in items.iter().zip(&steps).zip(outcomes) {
            let least = |model: &[i128]| cells(item).map(|cell| model[cell]).min().unwrap();
            let expected = match least(&model) + i128::from(*by) {
                ..0 => Outcome::Underflow,
                wanted if wanted > full => Outcome::Overflow,
                _ => {
                    for cell in cells(item) {
                        if model[cell] < full {
                            model[cell] = full.min(model[cell] + i128::from(*by));
                        }
                    }
                    Outcome::Estimate(least(&model) as u64)
                }
            };
            prop_assert_eq!(outcome, expected);
        }
        let least = items.iter().map(|item| cells(item).map(|cell| model[cell] as u64).min().unwrap());
        prop_assert_eq!(query(&reloaded(&sketch), &items), least.collect::<Vec<_>>());
    }
}

#[test]
fn estimates_are_never_low_and_within_the_asked_error() {
    let (width, depth) = dimensions(0.001, 0.01);
    let (mut sketch, items) =
        (RawCountMin::new(width, depth, CellSize::Four, FREE).unwrap(), counters(0..50_000));
    let truth = || (1..=50_000).map(|rank| 1 + 100_000 / rank);
    increment(&mut sketch, &items, truth());
    let excess: Vec<_> =
        query(&sketch, &items).into_iter().zip(truth()).map(|(a, b)| a as i64 - b).collect();
    assert!(excess.iter().all(|&excess| excess >= 0));
    let beyond = excess
        .iter()
        .filter(|&&excess| excess as f64 > 0.001 * sketch.total(NO_CLOCK) as f64)
        .count();
    assert_rate(beyond, items.len(), 0.01, "beyond the error");
}

#[test]
fn a_merge_is_exact_or_changes_nothing() {
    let items = counters(0..3);
    let [mut own, other] = [[5, 6, 7], [1, 0, 3]].map(|counts| {
        let mut sketch = RawCountMin::new(3000, 3, CellSize::Four, FREE).unwrap();
        increment(&mut sketch, &items, counts);
        sketch
    });
    let mut merge = |weights: &[i64]| {
        let sources = weights.iter().zip([None, Some(&other), Some(&other)]);
        let result = own.merge(
            &sources.map(|(&weight, sketch)| Weighted { sketch, weight }).collect::<Vec<_>>(),
            NO_CLOCK,
        );
        (result, query(&own, &items))
    };
    assert_eq!(merge(&[2, -4]), (Ok(()), vec![6, 12, 2]));
    assert_eq!(merge(&[1, -1]), (Err(Error::Overflow), vec![6, 12, 2]));
    assert_eq!(merge(&[1 << 29, 0]), (Err(Error::Overflow), vec![6, 12, 2]));
    assert_eq!(merge(&[1, i64::MAX, 1 - i64::MAX]), (Ok(()), vec![7, 12, 5]));
}

#[test]
fn a_full_counter_drops_nobodys_count() {
    let (width, depth) = dimensions(0.001, 0.01);
    let mut sketch = RawCountMin::new(width, depth, CellSize::Four, FREE).unwrap();
    let (huge, small) = (counters(0..20), counters(20..2020));
    let outcomes = [
        increment(&mut sketch, &huge, [4_294_967_000; 20]),
        increment(&mut sketch, &small, [1500; 2000]),
        increment(&mut sketch, &small, [-500; 2000]),
    ];
    assert!(outcomes.concat().iter().all(|outcome| matches!(outcome, Outcome::Estimate(_))));
    let mut taken = RawCountMin::new(width, depth, CellSize::Four, FREE).unwrap();
    increment(&mut taken, &small, [400; 2000]);
    for left in [1000, 600] {
        assert!(query(&sketch, &huge).iter().all(|&estimate| estimate >= 4_294_967_000));
        assert!(query(&sketch, &small).iter().all(|&estimate| estimate >= left));
        let own = Weighted { sketch: None, weight: 1 };
        sketch.merge(&[own, Weighted { sketch: Some(&taken), weight: -1 }], NO_CLOCK).unwrap();
    }
}
