//! t-digest: adds and queries, storing and merging, and its error.

use std::iter::{repeat, repeat_with};
use std::ops::Range;

use ironbloom_tests::{Command, Reply, Server};

use super::snapshots;
use crate::expect::Expect;
use crate::fill;
use crate::race::{Case, NATIVE, Race};
use crate::row::Target;
use crate::run::Run;
use crate::work::Work;
use crate::workload::{batches, latencies, short, spelled};

/// How far a reply may be from the truth, as a part of all ranks.
const TOLERANCE: f64 = 0.05;

/// Values in order, which know the true answers.
struct Truth(Vec<f64>);

impl Truth {
    fn of(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        Self(values)
    }

    /// How far `value` is from standing at `quantile`.
    fn distance(&self, value: f64, quantile: f64) -> f64 {
        let part = |count: usize| count as f64 / self.0.len() as f64;
        let below = part(self.0.partition_point(|&other| other < value));
        let up_to = part(self.0.partition_point(|&other| other <= value));
        (below - quantile).max(quantile - up_to).max(0.0)
    }

    fn agrees(&self, value: f64, quantile: f64) -> bool {
        self.distance(value, quantile) <= TOLERANCE
    }
}

fn parsed(word: &[u8]) -> f64 {
    str::from_utf8(word).unwrap().parse().unwrap()
}

fn commands(run: &Run) {
    let count = run.size("values", 100_000..400_000);
    let title = format!("A t-digest of {} lognormal values", short(count));
    let Some(race) = &mut Race::start(run, &title, NATIVE) else { return };
    let values = &mut latencies(run.random("values"));
    let truth = Truth::of(latencies(run.random("values")).take(count as usize).collect());
    race.all("TDIGEST.CREATE k");
    fill::everywhere(race, batches("TDIGEST.ADD k", 100, values.take(count as usize).map(spelled)));

    let (total, mut random) = (count as f64, run.random("questions"));
    type Check<'a> = &'a dyn Fn(f64, f64) -> bool;
    let queries: [(&str, Check); 6] = [
        ("QUANTILE", &|quantile, value| truth.agrees(value, quantile)),
        ("CDF", &|value, part| truth.agrees(value, part)),
        ("RANK", &|value, rank| truth.agrees(value, rank / total)),
        ("REVRANK", &|value, rank| truth.agrees(value, 1.0 - rank / total)),
        ("BYRANK", &|rank, value| truth.agrees(value, rank / total)),
        ("BYREVRANK", &|rank, value| truth.agrees(value, 1.0 - rank / total)),
    ];
    for (name, is_right) in queries {
        let questions = &mut repeat_with(|| match name {
            "QUANTILE" => spelled(f64::from(random.u32(..=1000)) / 1000.0),
            "BYRANK" | "BYREVRANK" => spelled(random.u64(..count)),
            _ => spelled(truth.0[random.usize(..truth.0.len())]),
        });
        let check = |asked: &[u8], answer: &Reply| is_right(parsed(asked), answer.float());
        for (size, total) in [(100, 40_000), (1, 15_000)] {
            Work::items(&format!("TDIGEST.{name} k"), size, total, Expect::Each(&check))
                .time_items(race, &mut *questions);
        }
    }
    let middle = &truth.0[truth.0.len() / 10..truth.0.len() * 9 / 10];
    let mean = middle.iter().sum::<f64>() / middle.len() as f64;
    let is_near = |_: &Command, reply: &Reply| (reply.float() / mean - 1.0).abs() < 0.1;
    Work::commands("TDIGEST.TRIMMED_MEAN", 15_000, Expect::Whole(&is_near))
        .floor("FLOOR.ONE")
        .time(race, repeat("TDIGEST.TRIMMED_MEAN k 0.1 0.9".into()));

    for (size, total) in [(100, 160_000), (1, 20_000)] {
        let adds = Work::items("TDIGEST.ADD k", size, total, Expect::Done);
        adds.aim([2.0; 2]).time_items(race, values.map(spelled));
    }
    let is_right = |command: &Command, reply: &Reply| match &command.0[0][..] {
        b"TDIGEST.ADD" => *reply == "OK",
        _ => truth.agrees(reply.list()[0].float(), 0.99),
    };
    let pair = |value| [Command::new("TDIGEST.ADD k").arg(value), "TDIGEST.QUANTILE k 0.99".into()];
    Work::commands("An add and a quantile in turn", 20_000, Expect::Whole(&is_right))
        .floor("FLOOR.ONE")
        .time(race, values.flat_map(pair));
    for (key, step) in [("rising", 1), ("falling", -1)] {
        race.all(&format!("TDIGEST.CREATE {key}"));
        Work::items(&format!("TDIGEST.ADD {key}"), 100, 160_000, Expect::Done)
            .note(&format!("{key} values"))
            .aim([2.0; 2])
            .time_items(race, (0_i64..).map(|count| spelled(count * step)));
    }
    Work::commands("TDIGEST.RESET", 20_000, Expect::Done)
        .floor("FLOOR.OK")
        .time(race, repeat("TDIGEST.RESET k".into()));
}

fn many(run: &Run, sizes: Range<u64>) {
    const KEYS: u64 = 1000;
    let title = format!("{KEYS} t-digests of {} to {} values", sizes.start, sizes.end);
    let Some(race) = &mut Race::start(run, &title, NATIVE) else { return };
    let values = &mut latencies(run.random("values")).map(spelled);
    race.memory(&Case::measured("Memory for a key", "bytes", Target::LEVEL), KEYS, |race| {
        let commands = (0..KEYS).flat_map(|key| {
            let count = run.size(&format!("key {key}"), sizes.clone()) as usize;
            [
                Command::new(format!("TDIGEST.CREATE {key}")),
                Command::new(format!("TDIGEST.ADD {key}")).args(values.take(count)),
                // A query may build what adds do not.
                Command::new(format!("TDIGEST.QUANTILE {key} 0.5")),
            ]
        });
        fill::everywhere(race, commands);
    });
    let merges = (0..KEYS)
        .cycle()
        .map(|key| format!("TDIGEST.MERGE merged 2 {key} {} OVERRIDE", (key + 1) % KEYS).into());
    Work::commands("TDIGEST.MERGE of two", 2000, Expect::Done).time(race, merges);
    snapshots::time(race, "a key", KEYS);
}

/// The mean distance in rank over 107 quantiles, each against the size of its tail.
fn rank_error(server: &mut Server, key: &str, truth: &Truth) -> f64 {
    let tails = [0.0001, 0.0005, 0.001, 0.005].into_iter().flat_map(|tail| [tail, 1.0 - tail]);
    let quantiles: Vec<_> = (1..100).map(|step| f64::from(step) / 100.0).chain(tails).collect();
    let estimates = server.ok(Command::new(format!("TDIGEST.QUANTILE {key}")).args(&quantiles));
    let errors = quantiles.iter().zip(estimates.list()).map(|(&quantile, estimate)| {
        truth.distance(estimate.float(), quantile) / (quantile * (1.0 - quantile)).sqrt()
    });
    errors.sum::<f64>() / quantiles.len() as f64
}

fn accuracy(run: &Run) {
    const PARTS: usize = 20;
    let count = run.size("values for the error", 100_000..400_000) as usize;
    let title = format!("t-digest's error on {} values", short(count as u64));
    let Some(race) = &mut Race::start(run, &title, NATIVE) else { return };
    let mut random = run.random("streams");
    let mut stream = |draw: fn(f64) -> f64| (0..count).map(|_| draw(random.f64())).collect();
    let streams: [(&str, Vec<f64>); 5] = [
        ("Uniform", stream(|uniform| uniform)),
        ("Lognormal", latencies(run.random("values")).take(count).collect()),
        ("Sorted", (0..count).map(|step| (step as f64).powi(2)).collect()),
        ("10 values", stream(|uniform| (10.0 * uniform).floor())),
        ("1,000 skewed values", stream(|uniform| (1000.0 * uniform.powi(4)).floor())),
    ];
    for (name, values) in streams {
        race.all("FLUSHALL");
        race.all("TDIGEST.CREATE whole");
        for part in values.chunks(count.div_ceil(PARTS)) {
            race.all("TDIGEST.CREATE part");
            let add = |key| Command::new(format!("TDIGEST.ADD {key}")).args(part);
            fill::everywhere(race, ["whole", "part"].into_iter().map(add));
            race.all("TDIGEST.MERGE merged 1 part");
            race.all("DEL part");
        }
        let truth = Truth::of(values);
        for key in ["whole", "merged"] {
            let case = Case::measured(format!("{name}, {key}"), "error", Target::LEVEL);
            race.measure(&case, |server| rank_error(server, key, &truth));
        }
    }
}

pub fn run(run: &Run) {
    commands(run);
    many(run, 1000..8000);
    // Ours keeps every value of these, and RedisBloom does not.
    many(run, 20..600);
    accuracy(run);
}
