use ironbloom_core::t_digest::TDigest;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

fn digest_of(compression: u32, values: &[f64]) -> TDigest {
    let mut digest = TDigest::new(compression, FREE).unwrap();
    digest.add(values).unwrap();
    digest
}

fn values() -> impl Strategy<Value = f64> {
    let extreme = prop::sample::select(vec![f64::MAX, f64::MIN, f64::MIN_POSITIVE, 5e-324, -0.0]);
    prop_oneof![5 => (-5..5).prop_map(f64::from), 5 => -1e3..1e3, 1 => extreme]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn below_its_capacity_it_is_exact(mut values in vec(values(), 1..600)) {
        let mut digest = digest_of(100, &values);
        let distribution = digest.distribution().unwrap();
        values.sort_by(f64::total_cmp);
        for (rank, &value) in values.iter().enumerate() {
            prop_assert_eq!(distribution.by_rank(rank as u64), value);
            let (below, upto) = (values.partition_point(|&v| v < value), values.partition_point(|&v| v <= value));
            prop_assert_eq!(distribution.rank(value) as usize, (below + upto) / 2);
        }
    }

    #[test]
    fn queries_and_reloads_change_nothing_and_answers_are_ordered(
        compression in 1..30_u32,
        batches in vec(vec(values(), 1..80), 1..30),
    ) {
        let (mut busy, quiet) = (digest_of(compression, &[]), digest_of(compression, &batches.concat()));
        for (turn, batch) in batches.iter().enumerate() {
            busy.add(batch).unwrap();
            match turn % 3 {
                0 => busy = reloaded(&busy),
                1 => _ = busy.distribution(),
                _ => {}
            }
        }
        prop_assert_eq!(busy.digest(), quiet.digest());
        // One value between queries takes a short cut.
        for &value in &batches[0] {
            busy.add(&[value]).unwrap();
            let answers = |digest: &mut TDigest| {
                let distribution = digest.distribution().unwrap();
                (0..50).map(|step| distribution.quantile(f64::from(step) / 50.0)).collect::<Vec<_>>()
            };
            prop_assert_eq!(answers(&mut reloaded(&busy)), answers(&mut busy));
        }
        prop_assert!(busy.nodes() < busy.capacity() - 1);

        let (min, max) = busy.range().unwrap();
        let distribution = busy.distribution().unwrap();
        let quantiles: Vec<_> = (0..=200).map(|step| distribution.quantile(f64::from(step) / 200.0)).collect();
        prop_assert!(quantiles.is_sorted() && quantiles[0] == min && quantiles[200] == max);
        let parts: Vec<_> = quantiles.iter().map(|&value| distribution.cdf(value)).collect();
        prop_assert!(parts.is_sorted() && parts[0] >= 0.0 && parts[200] <= 1.0, "{parts:?}");
        prop_assert!((min..=max).contains(&distribution.trimmed_mean(0.1, 0.8)));
    }
}

/// How far `estimate` is from the ranks that it should have, as a part of all values.
fn rank_error(sorted: &[f64], quantile: f64, estimate: f64) -> f64 {
    let part = |count: usize| count as f64 / sorted.len() as f64;
    let (below, upto) =
        (sorted.partition_point(|&v| v < estimate), sorted.partition_point(|&v| v <= estimate));
    (part(below) - quantile).max(quantile - part(upto)).max(0.0)
}

#[test]
fn quantiles_are_close_and_closest_in_the_tails() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut stream = |draw: fn(&mut fastrand::Rng) -> f64| {
        (0..200_000).map(|_| draw(&mut random)).collect::<Vec<_>>()
    };
    let streams = [
        stream(fastrand::Rng::f64),
        stream(|random| ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0).exp()),
        stream(|random| (random.f64().powi(3) * 20.0).floor()),
        (0..200_000).map(f64::from).collect(),
    ];
    for mut values in streams {
        let parts: Vec<_> = values.chunks(5000).map(|part| digest_of(100, part)).collect();
        let merged = TDigest::merged(100, &parts.iter().collect::<Vec<_>>(), FREE).unwrap();
        let digests = [digest_of(100, &values), merged];
        values.sort_by(f64::total_cmp);
        for mut digest in digests {
            assert_eq!(digest.observations(), 200_000);
            for quantile in [0.0001, 0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999, 0.9999] {
                let error = rank_error(
                    &values,
                    quantile,
                    digest.distribution().unwrap().quantile(quantile),
                );
                assert!(
                    error <= 2e-5 + 0.04 * quantile * (1.0 - quantile),
                    "{error} at {quantile}"
                );
            }
        }
    }
}

#[test]
fn a_weight_that_a_double_cannot_count_is_refused() {
    let mut digest = digest_of(10, &[1.0, 2.0]);
    while let Ok(doubled) = TDigest::merged(10, &[&digest, &digest], FREE) {
        digest = doubled;
    }
    assert_eq!(reloaded(&digest).observations(), 1 << 53);
    assert!(digest.add(&[1.0]).is_err());
}
