//! Top-K on a Zipf(1.1) stream: its speed, and the memory and recall of its default shape.

use std::collections::HashMap;
use std::iter::{repeat, repeat_with};

use ironbloom_tests::{Command, Reply, Zipf};

use crate::expect::Expect;
use crate::fill;
use crate::race::{Case, NATIVE, Race};
use crate::row::Target;
use crate::run::Run;
use crate::work::Work;
use crate::workload::{USUAL, batches, item, short, weighted};

fn skewed(run: &Run) -> impl Iterator<Item = Vec<u8>> + use<> {
    let mut zipf = Zipf::new(1_000_000, run.options.seed);
    repeat_with(move || item(zipf.draw() as u64))
}

/// Both modules get one shape, since RedisBloom's default is too narrow to find anything.
fn speed(run: &Run, k: u64) {
    let width = (2.0 * k as f64 * (k as f64).ln()) as u64;
    let title = format!("Top-K, k = {k}, 7 rows of {}", short(width));
    let Some(race) = &mut Race::start(run, &title, NATIVE) else { return };
    let items = &mut skewed(run);
    race.all(&format!("TOPK.RESERVE k {k} {width} 7 0.9"));
    fill::everywhere(race, batches("TOPK.ADD k", 100, &mut *items).take(4000));

    // The commonest item is a tenth of the stream, so it must be listed and never pushed off.
    let commonest = item(0);
    let pushed_off = Expect::Each(&|added, answer| match answer {
        Reply::Bytes(gone) => USUAL.contains(&gone.len()) && gone != added && *gone != commonest,
        other => *other == Reply::Null,
    });
    let listed = Expect::Each(&|asked, answer| match answer.int() {
        0 => asked != commonest,
        other => other == 1,
    });
    let counted =
        Expect::Each(&|asked, count| count.int() >= if asked == commonest { 10_000 } else { 0 });
    for (head, expect) in
        [("TOPK.ADD k", pushed_off), ("TOPK.QUERY k", listed), ("TOPK.COUNT k", counted)]
    {
        for (size, total) in [(100, 80_000), (1, 15_000)] {
            Work::items(head, size, total, expect).aim([2.0; 2]).time_items(race, &mut *items);
        }
    }
    let increments = Work::items("TOPK.INCRBY k", 100, 5000, pushed_off);
    increments.note("by 100").aim([2.0; 2]).time_items(race, weighted(items, 100));
    let is_full = |_: &Command, list: &Reply| {
        list.list().len() as u64 == 2 * k && list.list()[0].bytes() == commonest
    };
    Work::commands("TOPK.LIST, an item", 50_000, Expect::Whole(&is_full))
        .of(k as usize)
        .time(race, repeat("TOPK.LIST k WITHCOUNT".into()));
}

fn default_shapes(run: &Run) {
    let Some(race) = &mut Race::start(run, "Top-K of the default shape", NATIVE) else { return };
    let bytes = |name: String| Case::measured(name, "bytes", Target::AtMost(300.0));
    let stream: Vec<_> = skewed(run).take(1_000_000).collect();
    let mut counts = HashMap::<&[u8], u32>::new();
    stream.iter().for_each(|item| *counts.entry(item).or_default() += 1);
    let mut descending: Vec<_> = counts.values().copied().collect();
    descending.sort_unstable_by(|one, other| other.cmp(one));

    for k in [100, run.size("k", 300..1500), run.size("k", 2000..6000)] {
        // Several keys for a small k, or the server's own allocations would show.
        let keys = 3000_u64.div_ceil(k);
        let reserve = |race: &mut Race, key: &str, items: usize| {
            race.all(&format!("TOPK.RESERVE {key} {k}"));
            let adds =
                batches(&format!("TOPK.ADD {key}"), 1000, stream.iter().take(items).cloned());
            fill::everywhere(race, adds);
        };
        race.memory(&bytes(format!("Memory for each of k = {k}, full")), keys * k, |race| {
            (0..keys).for_each(|key| reserve(race, &key.to_string(), 20 * k as usize));
        });
        reserve(race, "k", stream.len());
        let name = format!("Found of the top {k} in a million items");
        race.measure(&Case::measured(name, "%", Target::AtLeast(99.0)), |server| {
            // An item that ties with the last of the true list is as right as that one.
            let is_top = |item: &&Reply| counts[item.bytes()] >= descending[k as usize - 1];
            100.0 * server.ok("TOPK.LIST k").list().iter().filter(is_top).count() as f64 / k as f64
        });
        race.all("FLUSHALL");
    }
    let k = run.size("k", 300_000..1_000_000);
    race.memory(&bytes(format!("Memory for each of k = {k}, empty")), k, |race| {
        race.all(&format!("TOPK.RESERVE k {k}"));
    });
}

pub fn run(run: &Run) {
    speed(run, run.size("k", 30..100));
    speed(run, run.size("k", 500..2000));
    default_shapes(run);
}
