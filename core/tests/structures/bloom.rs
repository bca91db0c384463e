use ironbloom_core::bloom::{BloomOptions, MAX_SUB_FILTERS};
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::{Error, Layout};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

prop_compose! {
    fn params()(
        layout in prop::sample::select(Layout::ALL.to_vec()),
        exponent in 0.6..12.0_f64,
        capacity in prop_oneof![1..20_u64, 1..2000_u64, Just(700_000)],
        expansion in 0..4_u16,
    ) -> BloomOptions<'static> {
        BloomOptions { layout, expansion, ..BloomOptions::new(capacity, 10_f64.powf(-exponent)) }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn batches_act_as_single_items_and_lose_none(
        params in params(),
        items in vec(prop_oneof![vec(0..4_u8, 0..4), vec(any::<u8>(), 0..300)], 0..500),
        batch in prop_oneof![2..20_usize, 100..400_usize],
    ) {
        let [mut batched, mut single] = [(); 2].map(|()| RawBloom::new(params, FREE).unwrap());
        let mut taken = Vec::new();
        for items in items.chunks(batch) {
            let new = add(&mut batched, items);
            let one_by_one = items.chunks(1).map_while(|item| add(&mut single, item).pop());
            prop_assert_eq!(&new, &one_by_one.collect::<Vec<_>>());
            taken.extend_from_slice(&items[..new.len()]);
        }
        prop_assert_eq!(batched.digest(), single.digest());
        prop_assert_eq!(found(&reloaded(&batched), &taken), taken.len());
        let asked = [items, counters(0..200)].concat();
        let answers = |size| asked.chunks(size).flat_map(|items| found_at(&batched, items, 0)).collect::<Vec<_>>();
        prop_assert_eq!(answers(batch), answers(1));
    }
}

#[test]
fn growth_that_does_not_fit_changes_nothing() {
    for layout in Layout::ALL {
        let mut filter =
            RawBloom::new(BloomOptions { layout, ..BloomOptions::new(1000, 1e-9) }, FREE).unwrap();
        add(&mut filter, &counters(0..1000));
        let (before, tight) =
            (filter.digest(), Ceiling { bytes: 2 * filter.memory(), limit: "a test" });
        let added =
            filter.add(slices(&counters(1000..1010)), &tight, |block| assert!(block.is_empty()));
        assert!(matches!(added.error, Some(Error::OverLimit { .. })) && !added.changed);
        assert_eq!(filter.digest(), before);
    }
}

#[test]
fn it_grows_exactly_as_far_as_it_says() {
    for (layout, bytes) in
        Layout::ALL.into_iter().flat_map(|layout| [5000, 70_000].map(|bytes| (layout, bytes)))
    {
        let budget = &Ceiling { bytes, limit: "a test" };
        let mut filter =
            RawBloom::new(BloomOptions { layout, ..BloomOptions::new(50, 0.001) }, budget).unwrap();
        let promised = filter.scaled_capacity(budget);
        filter.add(slices(&counters(0..100_000)), budget, |_| {});
        assert_eq!(filter.items(&|| 0), promised);
        assert!(filter.memory() <= bytes);
    }
}

#[test]
fn a_chain_stops_at_its_limit_with_every_item() {
    let mut filter =
        RawBloom::new(BloomOptions { expansion: 1, ..BloomOptions::new(1, 0.01) }, FREE).unwrap();
    let items = counters(0..5000);
    let taken = add(&mut filter, &items).len();
    assert_eq!(filter.sub_filters().len(), MAX_SUB_FILTERS);
    assert_eq!(found(&reloaded(&filter), &items[..taken]), taken);
}

#[test]
fn the_seed_decides_the_bits() {
    let bits = |seed| {
        let mut filter =
            RawBloom::new(BloomOptions { seed, ..BloomOptions::new(100, 0.01) }, FREE).unwrap();
        add(&mut filter, &counters(0..50));
        assert_eq!(found(&reloaded(&filter), &counters(0..50)), 50);
        bits_of(&filter)
    };
    assert_eq!(bits(Some(b"one")), bits(Some(b"one")));
    assert_ne!(bits(Some(b"one")), bits(Some(b"two")));
    assert_ne!(bits(Some(b"one")), bits(None));
}

#[test]
fn a_copy_that_is_given_hashes_has_every_item_even_when_it_is_full() {
    let items = counters(0..3000);
    for (layout, nonscaling) in Layout::ALL.into_iter().flat_map(|l| [(l, false), (l, true)]) {
        let options = BloomOptions { layout, nonscaling, ..BloomOptions::new(1000, 0.01) };
        let [mut original, mut copy] = [(); 2].map(|()| RawBloom::new(options, FREE).unwrap());
        add(&mut original, &items);
        copy.add_hashed(&slices(&items).map(|item| original.hash(item)).collect::<Vec<_>>(), FREE);
        assert_eq!(found(&copy, &items), items.len());
        assert_eq!(copy.digest() == original.digest(), !nonscaling);
    }
}
