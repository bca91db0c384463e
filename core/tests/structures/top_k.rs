use std::collections::{HashMap, HashSet};

use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::top_k::TopKOptions;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_list_follows_its_replies_and_a_reload_changes_nothing(
        (k, width, depth) in (1..12_u32, 1..30_u64, 1..11_u64),
        decay in prop_oneof![Just(0.9), Just(1.0), Just(0.9999), 0.0001..1.0],
        steps in vec((vec(1..4_u8, 0..4), prop_oneof![3 => Just(1), 1 => 0..20_u32, 1 => 0..100_000_u32]), 1..300),
    ) {
        let mut top = RawTopK::new(TopKOptions { k, width, depth, decay }, FREE).unwrap();
        let (mut copy, mut listed) = (reloaded(&top), HashSet::new());
        let pairs: Vec<_> = steps.iter().map(|(item, weight)| (item.as_slice(), *weight)).collect();
        for (done, pair) in pairs.iter().enumerate() {
            copy.add(&[*pair], &mut |expelled| assert!(expelled.is_none_or(|item| listed.remove(item))));
            copy.lists([pair.0].into_iter(), NO_CLOCK, |is| listed.extend(is[0].then(|| pair.0.to_vec())));
            let leaders = copy.leaders(NO_CLOCK);
            prop_assert!(leaders.len() == listed.len() && leaders.len() <= k as usize);
            prop_assert!(leaders.is_sorted_by(|a, b| a.1 >= b.1));
            for (item, count) in leaders {
                let truth: u32 = pairs[..=done].iter().filter(|pair| pair.0 == item).map(|pair| pair.1).sum();
                prop_assert!(listed.contains(item) && count <= truth);
            }
            copy = reloaded(&copy);
        }
        top.add(&pairs, &mut |_| {});
        prop_assert_eq!(top.digest(), copy.digest());
    }
}

#[test]
fn the_default_size_finds_the_top_of_a_zipf_stream() {
    let (items, mut total) = (counters(0..200_000), 0.0);
    let weigh = |rank| {
        total += f64::from(rank).powf(-1.1);
        total
    };
    let cumulative: Vec<_> = (1..=200_000).map(weigh).collect();
    let mut random = fastrand::Rng::with_seed(4);
    let draw = |_| {
        let point = random.f64() * total;
        cumulative.partition_point(|&sum| sum < point)
    };
    let stream: Vec<_> = (0..1_000_000).map(draw).collect();
    let mut truth = vec![0; items.len()];
    stream.iter().for_each(|&rank| truth[rank] += 1);
    let mut sorted = truth.clone();
    sorted.sort_unstable_by(|a, b| b.cmp(a));

    for k in [10, 20, 50, 100, 147, 300, 1000, 2345, 10_000] {
        let mut top = RawTopK::new(TopKOptions::for_k(k), FREE).unwrap();
        top.add(&stream.iter().map(|&rank| (&*items[rank], 1)).collect::<Vec<_>>(), &mut |_| {});
        let rank = |item| str::from_utf8(item).unwrap().parse::<usize>().unwrap();
        let right = top
            .leaders(NO_CLOCK)
            .iter()
            .filter(|(item, _)| truth[rank(item)] >= sorted[k as usize - 1])
            .count();
        println!("k = {k}: {right}, {}", top.memory() / k as usize);
        assert!(right as u32 * 100 >= k * 99, "{right} of the top {k}");
        assert!(k < 100 || top.memory() <= 300 * k as usize, "{} bytes for {k}", top.memory());
    }
}

#[test]
fn an_item_with_over_two_in_k_of_the_weight_is_listed_whenever_it_comes() {
    let (items, mut random) = (counters(0..1_000_000), fastrand::Rng::with_seed(5));
    for case in 0..400 {
        let k = random.choice([3, 4, 10, 10, 30, 100]).unwrap();
        let mut increment = || random.choice([1_u32, 2, 30, 1500, 100_000]).unwrap();
        let (early_increment, late_increment) = (increment(), u64::from(increment()));
        let (early, late) =
            (k as usize * random.usize(1..60), random.usize(1..=(k as usize - 1) / 2));
        let first = random.usize(..items.len() - early - late);
        let (early, late) = items[first..][..early + late].split_at(early);

        // Each late item ends with just over 2/k, and they take turns.
        let early_weight = early.len() as u64 * u64::from(early_increment);
        let each = 2 * early_weight / (u64::from(k) - 2 * late.len() as u64) + 1;
        let late_increment = late_increment.max(each / 3000).min(100_000);
        let turns = each.div_ceil(late_increment) as usize * late.len();
        let mut pairs: Vec<_> = slices(early).map(|item| (item, early_increment)).collect();
        pairs.extend(late.iter().cycle().take(turns).map(|item| (&**item, late_increment as u32)));
        match case % 4 {
            0 => pairs.reverse(),
            1 => random.shuffle(&mut pairs),
            _ => {}
        }

        let mut top = RawTopK::new(TopKOptions::for_k(k), FREE).unwrap();
        top.add(&pairs, &mut |_| {});
        top.lists(slices(late), NO_CLOCK, |listed| {
            assert!(!listed.contains(&false), "case {case}")
        });
    }
}

#[test]
fn a_merge_of_few_or_many_sums_what_each_source_knows() {
    let (items, mut random) = (counters(0..400), fastrand::Rng::with_seed(6));
    let sources = [(); 60].map(|()| {
        let options = TopKOptions { k: 8, width: 12, depth: 3, decay: 0.9 };
        let mut top = RawTopK::new(options, FREE).unwrap();
        let pairs = [(); 90].map(|()| (&*items[random.usize(..400)], random.u32(1..50)));
        top.add(&pairs, &mut |_| {});
        top
    });
    // Four list fewer items than each has cells, and sixty far more.
    for count in [1, 4, 60] {
        let (sources, mut totals) = (sources[..count].iter().collect::<Vec<_>>(), HashMap::new());
        let listed: HashSet<_> =
            sources.iter().flat_map(|top| top.leaders(NO_CLOCK)).map(|leader| leader.0).collect();
        for (top, &item) in
            sources.iter().flat_map(|top| listed.iter().map(move |item| (top, item)))
        {
            let leaders: HashMap<_, _> = top.leaders(NO_CLOCK).into_iter().collect();
            top.count([item].into_iter(), NO_CLOCK, |in_cells| {
                *totals.entry(item).or_default() +=
                    in_cells[0].max(*leaders.get(item).unwrap_or(&0));
            });
        }
        let merged = RawTopK::merged(&sources, NO_CLOCK, FREE).unwrap();
        let leaders = merged.leaders(NO_CLOCK);
        assert!(
            leaders.len() == 8
                && leaders.iter().all(|(item, count)| totals.remove(item) == Some(*count))
        );
        assert!(totals.values().all(|&count| count <= leaders[7].1));
    }
}
