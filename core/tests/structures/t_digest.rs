use ironbloom_core::embedding::t_digest::{Digest, RawTDigest};
use ironbloom_core::embedding::{Fields, Sink};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

fn merged(compression: u32, parts: &[Digest]) -> ironbloom_core::Result<Digest> {
    let parts: Vec<_> = parts.iter().cloned().map(RawTDigest::from).collect();
    let whole = RawTDigest::merged(compression, &parts.iter().collect::<Vec<_>>(), &|| 0, FREE)?;
    Ok(Digest::clone(&whole.at(&|| 0)))
}

fn digest_of(compression: u32, values: &[f64]) -> Digest {
    let mut digest = Digest::new(compression, FREE).unwrap();
    digest.insert_many(values).unwrap();
    digest
}

fn values() -> impl Strategy<Value = f64> {
    let extreme = prop::sample::select(vec![f64::MAX, f64::MIN, f64::MIN_POSITIVE, 5e-324, -0.0]);
    prop_oneof![5 => (-5..5).prop_map(f64::from), 5 => -1e3..1e3, 1 => extreme]
}

fn quantiles(digest: &Digest) -> Vec<f64> {
    (0..=200).map(|step| digest.quantile(f64::from(step) / 200.0).unwrap()).collect()
}

#[track_caller]
fn assert_ordered_answers(digest: &Digest) {
    let (min, max, quantiles) = (digest.min().unwrap(), digest.max().unwrap(), quantiles(digest));
    assert!(quantiles.is_sorted() && quantiles[0] == min && quantiles[200] == max, "{digest:?}");
    let parts: Vec<_> = quantiles.iter().map(|&value| digest.cdf(value).unwrap()).collect();
    assert!(parts.is_sorted() && parts[0] >= 0.0 && parts[200] <= 1.0, "{parts:?}");
    assert!((min..=max).contains(&digest.trimmed_mean(0.1, 0.8).unwrap()));
}

/// Runs of values in any order, rising, falling, or so close that rounding matters.
fn batch() -> impl Strategy<Value = Vec<f64>> {
    let close = (0..40).prop_map(|steps| f64::from_bits(1_f64.to_bits() + steps as u64));
    let run = (-2e3..2e3, -9.0..9.0, 1..150)
        .prop_map(|(first, step, count)| (0..count).map(|n| first + step * f64::from(n)).collect());
    prop_oneof![vec(values(), 1..80), vec(-1e3..1e3, 1..300), vec(close, 1..200), run]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn below_its_capacity_it_is_exact(mut values in vec(values(), 1..=608)) {
        let (first, second) = values.split_at(values.len() / 2);
        let digest = merged(100, &[digest_of(100, first), reloaded(&digest_of(100, second))]).unwrap();
        values.sort_by(f64::total_cmp);
        for (rank, &value) in values.iter().enumerate() {
            prop_assert_eq!(digest.by_rank(rank as u64), Some(value));
            let (below, upto) = (values.partition_point(|&v| v < value), values.partition_point(|&v| v <= value));
            prop_assert_eq!(digest.rank(value), Some((below + upto) as u64 / 2));
        }
    }

    #[test]
    fn queries_reloads_and_batching_change_nothing(compression in 1..60_u32, batches in vec(batch(), 1..30)) {
        let (mut busy, quiet) = (digest_of(compression, &[]), digest_of(compression, &batches.concat()));
        for (turn, batch) in batches.iter().enumerate() {
            for &value in batch {
                busy.insert_many(&[value]).unwrap();
                match turn % 3 {
                    0 => busy = reloaded(&busy),
                    1 => prop_assert_eq!(busy.quantile(0.3), reloaded(&busy).quantile(0.3)),
                    _ => {}
                }
                prop_assert!(busy.nodes() < busy.capacity() - 1);
            }
        }
        prop_assert_eq!(busy.digest(), quiet.digest());
        let memory = busy.memory();
        prop_assert_eq!(quantiles(&busy), quantiles(&quiet));
        prop_assert_eq!(busy.memory(), memory);
        assert_ordered_answers(&busy);
    }

    #[test]
    fn a_merged_digest_goes_on_as_its_reloaded_copy_does(
        compression in 1..60_u32,
        parts in vec((1..60_u32, batch()), 1..6),
        later in batch(),
    ) {
        let sources: Vec<_> = parts.iter().map(|(compression, part)| digest_of(*compression, part)).collect();
        let merged = merged(compression, &sources).unwrap();
        prop_assert_eq!(merged.observations() as usize, parts.iter().map(|part| part.1.len()).sum::<usize>());
        assert_ordered_answers(&merged);
        let mut copies = [reloaded(&merged), merged];
        copies.iter_mut().for_each(|copy| copy.insert_many(&later).unwrap());
        prop_assert_eq!(copies[0].digest(), copies[1].digest());
    }
}

/// How far `estimate` is from the ranks that it should have, as a part of all values.
fn rank_error(sorted: &[f64], quantile: f64, estimate: f64) -> f64 {
    let part = |count: usize| count as f64 / sorted.len() as f64;
    let (below, upto) =
        (sorted.partition_point(|&v| v < estimate), sorted.partition_point(|&v| v <= estimate));
    (part(below) - quantile).max(quantile - part(upto)).max(0.0)
}

fn streams() -> [Vec<f64>; 6] {
    let mut random = fastrand::Rng::with_seed(5);
    let mut stream = |draw: fn(&mut fastrand::Rng) -> f64| {
        (0..200_000).map(|_| draw(&mut random)).collect::<Vec<_>>()
    };
    [
        stream(fastrand::Rng::f64),
        stream(|random| ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0).exp()),
        stream(|random| (random.f64().powi(3) * 20.0).floor()),
        stream(|random| 1.0 / (1.0 - random.f64())),
        (0..200_000).map(f64::from).collect(),
        (0..200_000).rev().map(|step| f64::from(step).powi(2)).collect(),
    ]
}

#[test]
fn quantiles_are_close_and_closest_in_the_tails() {
    for (stream, mut values) in streams().into_iter().enumerate() {
        let parts: Vec<_> = values.chunks(5000).map(|part| digest_of(100, part)).collect();
        let merged = merged(100, &parts).unwrap();
        let digests = [(digest_of(100, &values), 0.04), (merged, 0.06)];
        values.sort_by(f64::total_cmp);
        for (digest, tolerance) in digests {
            assert_eq!(digest.observations(), 200_000);
            for quantile in [0.0001, 0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.9999] {
                let error = rank_error(&values, quantile, digest.quantile(quantile).unwrap());
                let allowed = 2e-5 + tolerance * quantile * (1.0 - quantile);
                assert!(error <= allowed, "{error} at {quantile} of stream {stream}");
            }
        }
    }
}

#[test]
fn cutting_and_joining_keep_the_mean() {
    for values in streams() {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let estimate = digest_of(100, &values).trimmed_mean(0.0, 1.0).unwrap();
        assert!((estimate / mean - 1.0).abs() < 1e-9, "{estimate} for {mean}");
    }
}

#[test]
fn a_value_that_begins_to_repeat_is_answered_exactly() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut digest = digest_of(100, &(0..20_000).map(|_| random.f64()).collect::<Vec<_>>());
    for _ in 0..80_000 {
        digest.insert_many(&[if random.bool() { 0.3 } else { random.f64() }]).unwrap();
    }
    assert_eq!(digest.quantile(0.38), Some(0.3));
}

/// The counts are those that RedisBloom reports. Saving and loading take time by the node.
#[test]
fn it_saves_fewer_nodes_than_redisbloom() {
    for values in streams() {
        for (count, theirs) in [(700, 42), (2000, 46), (5000, 50), (30_000, 58)] {
            let digest = digest_of(100, &values[..count]);
            assert!(digest.nodes() < theirs && digest.memory() < 5000, "{digest:?}");
        }
    }
}

#[test]
fn what_the_first_release_saved_loads() {
    let mut fields = parse_fields(include_str!("../golden/t-digest-v0.0.1.0.txt"));
    let digest = Digest::load(0, &mut fields, FREE).unwrap();
    let mut values: Vec<_> =
        (0..200).map(|n| f64::from((n % 100) * (n % 100) % 61) / 8.0).collect();
    values.sort_by(f64::total_cmp);
    assert_eq!((digest.observations(), digest.min(), digest.max()), (200, Some(0.0), Some(7.5)));
    for quantile in [0.1, 0.3, 0.5, 0.7, 0.9] {
        assert!(rank_error(&values, quantile, digest.quantile(quantile).unwrap()) < 0.05);
    }
    assert_eq!(reloaded(&digest).digest(), digest.digest());
}

/// The first release saved its newest values as nodes of weight 1, amid the heavy ones.
#[test]
fn single_values_amid_heavy_nodes_do_not_distort_a_loaded_digest() {
    let mut random = fastrand::Rng::with_seed(9);
    let heavy = (0..100).map(|step| ((f64::from(step) + 0.5) / 100.0, 10_000.0));
    let mut nodes: Vec<_> = heavy.chain((0..400).map(|_| (random.f64(), 1.0))).collect();
    nodes.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut fields = Fields::default();
    [100.0, 0.0, 1.0].into_iter().for_each(|field| fields.double(field));
    [610, 500, 0, 1].into_iter().for_each(|field| fields.unsigned(field));
    [1_000_400.0, 0.0].into_iter().for_each(|field| fields.double(field));
    nodes.iter().for_each(|node| fields.double(node.0));
    nodes.iter().for_each(|node| fields.double(node.1));
    let digest = Digest::load(0, &mut fields, FREE).unwrap();
    for quantile in (10..90).map(|step| f64::from(step) / 100.0 + 0.003) {
        let estimate = digest.quantile(quantile).unwrap();
        assert!((estimate - quantile).abs() < 0.001, "{estimate} at {quantile}");
    }
}

#[test]
fn questions_without_an_answer_give_none() {
    let (empty, digest) = (digest_of(100, &[]), digest_of(100, &[1.0, 2.0]));
    let from_empty = [empty.min(), empty.max(), empty.quantile(0.5), empty.cdf(1.0)];
    assert_eq!(
        (from_empty, empty.rank(1.0), empty.trimmed_mean(0.0, 1.0)),
        ([None; 4], None, None)
    );
    let out_of_range = [
        digest.quantile(1.1),
        digest.quantile(f64::NAN),
        digest.cdf(f64::NAN),
        digest.by_rank(2),
        digest.by_reverse_rank(2),
        digest.trimmed_mean(0.5, 0.5),
    ];
    assert_eq!(out_of_range, [None; 6]);
    assert_eq!([digest.rank(0.0), digest.reverse_rank(0.0)], [Some(0), Some(2)]);
}

#[test]
fn a_value_that_is_not_finite_is_refused_with_its_batch() {
    let mut digest = digest_of(100, &[1.0]);
    let before = digest.digest();
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert!(digest.insert_many(&[0.0, bad, 2.0]).is_err());
    }
    assert_eq!(digest.digest(), before);
}

#[test]
fn threads_can_share_a_digest_and_take_one_over() {
    let digest = digest_of(100, &streams()[0]);
    let expected = quantiles(&reloaded(&digest));
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| assert_eq!(quantiles(&digest), expected)));
    });
    assert_eq!(std::thread::spawn(move || quantiles(&digest)).join().unwrap(), expected);
}

#[test]
fn very_many_sources_merge_closely() {
    let mut values = streams().into_iter().next().unwrap();
    let parts: Vec<_> = values.chunks(500).map(|part| digest_of(100, part)).collect();
    let merged = merged(100, &parts).unwrap();
    values.sort_by(f64::total_cmp);
    for quantile in [0.001, 0.1, 0.5, 0.9, 0.999] {
        assert!(rank_error(&values, quantile, merged.quantile(quantile).unwrap()) < 0.001);
    }
}

#[test]
fn a_weight_that_a_double_cannot_count_is_refused() {
    let mut digest = digest_of(10, &[1.0, 2.0]);
    while let Ok(doubled) = merged(10, &[digest.clone(), digest.clone()]) {
        digest = doubled;
    }
    assert_eq!(reloaded(&digest).observations(), 1 << 53);
    assert!(digest.insert_many(&[1.0]).is_err());
}
