//! Sketches with windows, against a log of all that they were given, on a stepped clock.

use std::collections::{HashMap, HashSet};

use ironbloom_core::count_min::CellSize;
use ironbloom_core::embedding::count_min::{Outcome, RawCountMin, Weighted};
use ironbloom_core::embedding::t_digest::RawTDigest;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::top_k::TopKOptions;
use ironbloom_core::{CountMin, TDigest, TopK, Window};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

const START: u64 = 1_800_000_000_000;
const WINDOW: u64 = 12_000;

fn window(slices: u8) -> Option<Window> {
    Some(Window { seconds: 12, slices })
}

fn count_min(width: u64, cell_size: CellSize, slices: u8) -> RawCountMin {
    RawCountMin::new(width, 3, cell_size, FREE).unwrap().with_window(window(slices), FREE).unwrap()
}

fn top_k(options: TopKOptions, slices: u8) -> RawTopK {
    RawTopK::new(options, FREE).unwrap().with_window(window(slices), FREE).unwrap()
}

fn t_digest(compression: u32, slices: u8) -> RawTDigest {
    RawTDigest::new(compression, FREE).unwrap().with_window(window(slices), FREE).unwrap()
}

fn estimates(sketch: &RawCountMin, items: &[Vec<u8>], now: u64) -> Vec<u64> {
    let mut counts = Vec::new();
    sketch.query(slices(items), &|| now, |block| counts.extend(block));
    counts
}

/// The time until the next write.
fn pause() -> impl Strategy<Value = u64> {
    prop_oneof![8 => 0..1500_u64, 2 => 0..9000_u64, 1 => 0..30_000_u64]
}

/// When an item came, which it was, and its amount.
type Log = Vec<(u64, usize, u64)>;

fn sum_since(log: &Log, item: usize, since: u64) -> u64 {
    log.iter().filter(|entry| entry.0 >= since && entry.1 == item).map(|entry| entry.2).sum()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn each_sketch_covers_the_window_and_at_most_one_slice_more(
        slice_count in prop::sample::select(vec![1, 3, 10]),
        steps in vec((pause(), 0..6_usize, 1..9_u32, pause()), 1..60),
    ) {
        let mut counter = count_min(5000, CellSize::Two, slice_count);
        let mut top = top_k(TopKOptions { k: 6, ..TopKOptions::for_k(20) }, slice_count);
        let mut digest = t_digest(100, slice_count);
        let (items, mut log, mut now) = (counters(0..6), Log::new(), START);
        for (pause, item, amount, idle) in steps {
            now += pause;
            counter.rotate(now, FREE).unwrap();
            top.rotate(now, FREE).unwrap();
            digest.rotate(now, FREE).unwrap();
            increment(&mut counter, &items[item..=item], [amount.into()]);
            top.add(&[(&items[item], amount)], &mut |_| {});
            digest.insert_many(&vec![item as f64; amount as usize]).unwrap();
            log.push((now, item, amount.into()));

            let stored = || [(counter.digest(), counter.memory()), (top.digest(), top.memory()), (digest.digest(), digest.memory())];
            let before = stored();
            for now in [now, now + idle] {
                let (clock, counts) = (&|| now, estimates(&counter, &items, now));
                let oldest = now - WINDOW - WINDOW / u64::from(slice_count);
                for (item, count) in counts.iter().enumerate() {
                    prop_assert!((sum_since(&log, item, now - WINDOW)..=sum_since(&log, item, oldest)).contains(count));
                }
                // They rotated together, so the other two hold exactly the same.
                let held = || (0..6).filter(|&item| counts[item] > 0);
                let mut leaders = top.leaders(clock);
                leaders.sort_unstable();
                prop_assert_eq!(leaders, held().map(|item| (&items[item][..], counts[item] as u32)).collect::<Vec<_>>());
                top.count(slices(&items), clock, |own| assert!(own.iter().map(|&count| u64::from(count)).eq(counts.clone())));
                let (values, total) = (digest.at(clock), counts.iter().sum::<u64>());
                prop_assert_eq!((values.observations(), counter.total(clock)), (total, total));
                prop_assert_eq!([values.min(), values.max()], [held().min(), held().max()].map(|item| item.map(|item| item as f64)));

                let mut merged = RawCountMin::new(5000, 3, CellSize::Two, FREE).unwrap();
                merged.merge(&[Weighted { sketch: Some(&counter), weight: 1 }], clock).unwrap();
                prop_assert_eq!(estimates(&merged, &items, now), counts);
                let merged = RawTopK::merged(&[&top], clock, FREE).unwrap();
                prop_assert_eq!(merged.leaders(NO_CLOCK).iter().map(|leader| u64::from(leader.1)).sum::<u64>(), total);
                let merged = RawTDigest::merged(100, &[&digest], clock, FREE).unwrap();
                prop_assert_eq!(merged.at(NO_CLOCK).observations(), total);
            }
            prop_assert_eq!(stored(), before);
        }
    }

    #[test]
    fn decrements_and_full_counters_leave_no_count_too_low(
        (cell_size, full) in prop::sample::select(CELL_SIZES.to_vec()),
        steps in vec((pause(), 0..8_usize, -40..90_i64, pause()), 1..120),
    ) {
        let (mut sketch, items) = (count_min(4, cell_size, 4), counters(0..8));
        let (mut log, mut now) = (Log::new(), START);
        for (pause, item, steps, idle) in steps {
            now += pause / 3;
            sketch.rotate(now, FREE).unwrap();
            let amount = steps.unsigned_abs() * (full / 255);
            if steps < 0 {
                // Only what the item has in the window is taken, from its oldest increments on.
                let mut owed = amount.min(sum_since(&log, item, now - WINDOW));
                let outcome = increment(&mut sketch, &items[item..=item], [-(owed as i64)]);
                prop_assert_eq!(outcome[0], Outcome::Estimate(estimates(&sketch, &items, now)[item]));
                for entry in log.iter_mut().filter(|entry| entry.0 >= now - WINDOW && entry.1 == item) {
                    let taken = owed.min(entry.2);
                    (owed, entry.2) = (owed - taken, entry.2 - taken);
                }
            } else if increment(&mut sketch, &items[item..=item], [amount as i64])[0] != Outcome::Overflow {
                log.push((now, item, amount));
            }
            for now in [now, now + idle] {
                let counts = estimates(&sketch, &items, now);
                prop_assert!((0..8).all(|item| counts[item] >= sum_since(&log, item, now - WINDOW)));
                prop_assert_eq!(estimates(&reloaded(&sketch), &items, now), counts);
            }
        }
        sketch.rotate(now + 2 * WINDOW, FREE).unwrap();
        prop_assert_eq!(estimates(&sketch, &items, now + 2 * WINDOW), [0; 8]);
    }

    #[test]
    fn a_reloaded_copy_never_drifts_whatever_the_clock_does(
        steps in vec((prop_oneof![6 => 0..5000_i64, 1 => -40_000..40_000_i64], 0..150_usize, any::<bool>()), 1..40),
        spread in prop::sample::select(vec![3, 14]),
        seed: u64,
    ) {
        let make = || (count_min(9, CellSize::One, 3), top_k(TopKOptions::for_k(3), 3), t_digest(10, 3));
        let (mut pair, mut now, mut random) = ([make(), make()], START, fastrand::Rng::with_seed(seed));
        for (step, len, only_frees) in steps {
            now = now.wrapping_add_signed(step);
            let numbers: Vec<_> = (0..len).map(|_| random.u32(1..spread) * random.u32(1..spread)).collect();
            let items: Vec<_> = numbers.iter().map(|number| number.to_string().into_bytes()).collect();
            let [kept, copy] = pair.each_mut().map(|(counter, top, digest)| {
                let rotated = match only_frees {
                    true => [counter.free_expired(now, FREE), top.free_expired(now, FREE), digest.free_expired(now, FREE)],
                    false => [counter.rotate(now, FREE), top.rotate(now, FREE), digest.rotate(now, FREE)],
                };
                let outcomes = increment(counter, &items, numbers.iter().map(|&number| i64::from(number % 9) - 3));
                top.add(&slices(&items).zip(numbers.iter().map(|number| number % 3)).collect::<Vec<_>>(), &mut |_| {});
                digest.insert_many(&numbers.iter().map(|&number| number.into()).collect::<Vec<_>>()).unwrap();
                // The copy's sums were just made from its slices, and the other's never are.
                (rotated, outcomes, estimates(counter, &counters(0..200), now), [counter.digest(), top.digest(), digest.digest()])
            });
            prop_assert_eq!(kept, copy);
            pair[1] = (reloaded(&pair[1].0), reloaded(&pair[1].1), reloaded(&pair[1].2));
        }
    }
}

/// Draws ranks from Zipf(1.1) over 100,000 items.
fn zipf(seed: u64) -> impl FnMut() -> usize {
    let weights = (1..=100_000).map(|rank| f64::from(rank).powf(-1.1));
    let sums = weights.scan(0.0, |sum, weight| Some(*sum + weight).inspect(|next| *sum = *next));
    let (sums, mut random) = (sums.collect::<Vec<_>>(), fastrand::Rng::with_seed(seed));
    move || {
        let point = random.f64() * sums[sums.len() - 1];
        sums.partition_point(|&sum| sum < point)
    }
}

/// How many of `top`'s list have one of the highest k counts in `stream`.
fn found_leaders(top: &RawTopK, stream: &[usize], now: u64) -> usize {
    let mut counts = HashMap::<_, u32>::new();
    stream.iter().for_each(|&item| *counts.entry(item).or_default() += 1);
    let mut sorted: Vec<_> = counts.values().copied().collect();
    sorted.sort_unstable();
    let least = sorted[sorted.len() - top.options().k as usize];
    let leading = counts.iter().filter(|(_, count)| **count >= least);
    let leading: HashSet<_> = leading.map(|(item, _)| item.to_le_bytes()).collect();
    top.leaders(&|| now).iter().filter(|(item, _)| leading.contains(*item)).count()
}

fn add_numbers(top: &mut RawTopK, numbers: &[usize]) {
    let items: Vec<_> = numbers.iter().map(|number| number.to_le_bytes()).collect();
    top.add(&items.iter().map(|item| (&item[..], 1)).collect::<Vec<_>>(), &mut |_| {});
}

#[test]
fn top_k_follows_a_ranking_that_shifts() {
    const EACH: usize = 20_000;
    // How many places the ranking moves, and after how many slices.
    for (places, period) in [(3, 1), (40, 1), (5000, 4), (5000, 1)] {
        let (mut top, mut rank) = (top_k(TopKOptions::for_k(100), 10), zipf(places as u64));
        let (mut stream, mut found) = (Vec::new(), Vec::new());
        for slice in 0..24 {
            let now = START + slice as u64 * 1200;
            stream.extend((0..EACH).map(|_| (rank() + slice / period * places) % 100_000));
            top.rotate(now, FREE).unwrap();
            add_numbers(&mut top, &stream[slice * EACH..]);
            if let Some(first) = slice.checked_sub(10) {
                found.push(found_leaders(&top, &stream[first * EACH..], now));
                found.push(found_leaders(&top, &stream[(first + 3) * EACH..], now + 3600));
            }
        }
        let mean = found.iter().sum::<usize>() as f64 / found.len() as f64;
        println!("by {places} every {period}: {mean}");
        assert!(mean >= 99.0, "{found:?} when it shifts by {places}");
        assert!(top.memory() <= 12 * RawTopK::merged(&[&top], &|| START, FREE).unwrap().memory());
    }
}

#[test]
fn a_merge_finds_leaders_that_most_sources_do_not_list() {
    let (mut rank, mut stream) = (zipf(1), Vec::new());
    let parts = [0, 7, 14, 21, 28].map(|shift| {
        let mut top = RawTopK::new(TopKOptions::for_k(20), FREE).unwrap();
        let numbers: Vec<_> = (0..50_000).map(|_| (rank() + 100_000 - shift) % 100_000).collect();
        add_numbers(&mut top, &numbers);
        stream.extend(numbers);
        top
    });
    let merged = RawTopK::merged(&parts.each_ref(), NO_CLOCK, FREE).unwrap();
    assert_eq!(found_leaders(&merged, &stream, 0), 20);
}

#[test]
fn a_t_digest_keeps_its_accuracy_and_its_memory() {
    const PARTS: [f64; 7] = [0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999];
    for each in [500, 10_000] {
        let (mut digest, mut random) = (t_digest(100, 10), fastrand::Rng::with_seed(3));
        let (mut stream, mut errors) = (Vec::new(), [0.0; 2]);
        for slice in 0..40 {
            let now = START + slice as u64 * 1200;
            stream.extend((0..each).map(|_| -(1.0 - random.f64()).ln() * (20 + slice) as f64));
            digest.rotate(now, FREE).unwrap();
            digest.insert_many(&stream[slice * each..]).unwrap();
            let Some(first) = slice.checked_sub(10) else { continue };
            let (mut plain, mut values) =
                (RawTDigest::new(100, FREE).unwrap(), stream[first * each..].to_vec());
            plain.insert_many(&values).unwrap();
            assert!(
                digest.memory() <= 12 * plain.memory(),
                "{} and {}",
                digest.memory(),
                plain.memory()
            );
            values.sort_by(f64::total_cmp);
            for (error, digest) in errors.iter_mut().zip([&digest, &plain]) {
                let held = digest.at(&|| now);
                assert_eq!(
                    [held.min(), held.max()],
                    [values.first(), values.last()].map(|it| it.copied())
                );
                for part in PARTS {
                    let estimate = held.quantile(part).unwrap();
                    let rank = values.partition_point(|&value| value < estimate);
                    *error += (rank as f64 / values.len() as f64 - part).abs()
                        / (part * (1.0 - part)).sqrt();
                }
            }
        }
        println!("{each} a slice: {errors:?}");
        assert!(errors[0] <= 1.5 * errors[1], "{errors:?} with {each} a slice");
    }
}

#[test]
fn a_recycled_slice_is_as_good_as_new_and_the_memory_is_flat() {
    let make =
        || (count_min(500, CellSize::Four, 10), top_k(TopKOptions::for_k(5), 10), t_digest(10, 10));
    let (mut old, mut young) = (make(), make());
    for slice in 0..30 {
        let (now, items) = (START + slice * 1200, counters(slice * 90..slice * 90 + 300));
        // The younger is given only what the older has left at the end.
        for (counter, top, digest) in
            [&mut old, &mut young].into_iter().take(1 + usize::from(slice >= 19))
        {
            let rotated =
                [counter.rotate(now, FREE), top.rotate(now, FREE), digest.rotate(now, FREE)];
            assert_eq!(rotated, [Ok(true), Ok(true), Ok(true)]);
            increment(counter, &items, 1..);
            top.add(&slices(&items).zip(1..).collect::<Vec<_>>(), &mut |_| {});
            digest.insert_many(&(0..300).map(f64::from).collect::<Vec<_>>()).unwrap();
        }
    }
    let (items, end) = (counters(0..3000), START + 29 * 1200);
    assert_eq!(estimates(&old.0, &items, end), estimates(&young.0, &items, end));
    assert_eq!([old.0.digest(), old.2.digest()], [young.0.digest(), young.2.digest()]);
    // The window's own list, which is saved last, may remember older leaders.
    let slices_of = |top: &RawTopK| top.fields().0.into_iter().rev().skip(6).collect::<Vec<_>>();
    assert_eq!(slices_of(&old.1), slices_of(&young.1));
    assert_eq!(old.0.memory(), young.0.memory());
}

#[test]
fn the_plain_types_have_windows_and_open_their_files() {
    let hour = Window::new(3600);
    let mut counter =
        CountMin::with_cell_size(99, 3, CellSize::Eight).unwrap().with_window(hour).unwrap();
    assert_eq!(counter.increment("a", 1 << 40), Ok(1 << 40));
    let counter = CountMin::from_bytes(&counter.to_bytes()).unwrap();
    assert_eq!((counter.count("a"), counter.window()), (1 << 40, Some(hour)));
    assert!(counter.with_window(hour).is_err());

    let [mut top, mut merged] =
        [TopK::new(2).unwrap().with_window(hour).unwrap(), TopK::new(2).unwrap()];
    top.insert_all(["a", "b", "a"]);
    merged.increment("b", 5);
    merged.merge(&TopK::from_bytes(&top.to_bytes()).unwrap()).unwrap();
    assert_eq!(merged.leaders(), [(&b"b"[..], 6), (&b"a"[..], 2)]);
    assert!(top.merge(&merged).is_err());

    let mut digest = TDigest::new(100).unwrap().with_window(hour).unwrap();
    digest.insert_many(&[3.0, 1.0, 2.0]).unwrap();
    assert_eq!(TDigest::from_bytes(&digest.to_bytes()).unwrap().quantile(0.5), Some(2.0));
    assert!(TDigest::new(100).unwrap().with_window(Window { slices: 0, ..hour }).is_err());
}
