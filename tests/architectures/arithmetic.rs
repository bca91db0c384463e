//! Commands that work in floating point, where processors and C libraries may round differently.

use fastrand::Rng;
use ironbloom_tests::{Command, items};

use crate::{assert_same_replies, assert_same_values, setups};

#[track_caller]
fn assert_alike(commands: impl IntoIterator<Item: Into<Command>>) {
    let [mut one, mut other] = setups().map(|setup| setup.start());
    let commands: Vec<_> = commands.into_iter().map(Into::into).collect();
    assert_same_replies(&mut one, &mut other, &commands);
    assert_same_values(&mut one, &mut other);
}

/// From 0.9 down to about a billionth.
fn probability(random: &mut Rng) -> f64 {
    0.9 * (-20.0 * random.f64().powi(2)).exp()
}

#[test]
fn filters_get_the_same_sizes() {
    let mut random = Rng::with_seed(1);
    let kinds = [("redisbloom", 50_000), ("native", 2000)];
    assert_alike(kinds.into_iter().flat_map(|(layout, count)| {
        let reserve = |key| {
            let (error, capacity) = (probability(&mut random), random.u32(1..200));
            format!("BF.RESERVE {key} {error} {capacity} LAYOUT {layout}")
        };
        items(layout, 0..count).map(reserve).collect::<Vec<_>>()
    }));
}

#[test]
fn sketches_get_the_same_sizes_and_decay_alike() {
    let mut random = Rng::with_seed(2);
    assert_alike((0..500).flat_map(|number| {
        let [chance, decay] = [(); 2].map(|()| probability(&mut random));
        [
            format!("CMS.INITBYPROB count-min-{number} {} {chance}", 0.01 + random.f64() / 2.0),
            format!("TOPK.RESERVE top-k-{number} 2 2 2 {}", 1.0 - decay),
            format!("TOPK.INCRBY top-k-{number} a 30 b 70 c 500 d 9000 e 20000 a 100000"),
        ]
    }));
}

/// Zeros of both signs, and sums that overflow, are where processors' minimums and NaNs differ.
#[test]
fn extreme_values_give_the_same_t_digests() {
    let mut random = Rng::with_seed(3);
    let mut commands = Vec::new();
    let scales = [0.0, 5e-324, 1e-308, 1.0, 1e300, f64::MAX];
    for (number, key) in items("digest", 0..120).enumerate() {
        let compression = random.choice([3, 20, 100]).unwrap();
        commands.push(format!("TDIGEST.CREATE {key} COMPRESSION {compression}").into());
        let scales = [scales[number % 6], scales[number / 6 % 6]];
        for _ in 0..4 {
            let values = (0..random.usize(1..600))
                .map(|_| (2.0 * random.f64() - 1.0) * random.choice(scales).unwrap());
            let values = values.map(|value| format!("{value:e}"));
            commands.push(Command::new("TDIGEST.ADD").arg(&key).args(values));
        }
        let other = random.usize(..=number);
        commands.extend(
            [
                format!("TDIGEST.MERGE merged-{number} 2 {key} digest-{other}"),
                format!("TDIGEST.QUANTILE merged-{number} 0 0.01 0.5 0.99 1"),
                format!("TDIGEST.CDF {key} -1e300 -1 0 1e-310 0.5"),
                format!("TDIGEST.TRIMMED_MEAN {key} 0.1 0.8"),
            ]
            .map(Command::new),
        );
    }
    assert_alike(commands);
}
