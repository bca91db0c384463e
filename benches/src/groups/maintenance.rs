//! Saving, loading, copying and merging.

use ironbloom_tests::{Command, encode};

use super::snapshots;
use crate::expect::Expect;
use crate::fill;
use crate::race::{BOTH_LAYOUTS, NATIVE, Race};
use crate::row::{Contender, Layout};
use crate::run::Run;
use crate::socket::exchange;
use crate::work::{clock, clock_command, time_once};
use crate::workload::{batches, item, present, short, weighted};

/// Times the ways to move the filter `k`, which holds the items numbered below `added`.
fn transfers(race: &mut Race, family: &str, added: u64) {
    let (unit, units) = ("a thousand items", added / 1000);
    let lookup = format!("{family}.MEXISTS copy");
    let sample = || present(added).take(1000).map(item);
    snapshots::time(race, unit, units);
    time_once(race, &format!("{family}.SCANDUMP, for {unit}"), units, |turn| {
        let (nanoseconds, loads) = clock(|| turn.server.scandump(family, "k", "copy"));
        turn.server.ok("DEL copy");
        fill::send(turn.server, loads.into_iter());
        assert_eq!(turn.server.ones(&lookup, sample()), 1000);
        Some(nanoseconds)
    });
    time_once(race, &format!("{family}.LOADCHUNK, for {unit}"), units, |turn| {
        let loads = turn.server.scandump(family, "k", "copy");
        turn.server.ok("DEL copy");
        let loaded = exchange(turn.server, &encode(&loads));
        Expect::Done.check("LOADCHUNK", &loads, &loaded.replies(), (1, 1));
        assert_eq!(turn.server.ones(&lookup, sample()), 1000);
        Some(loaded.nanoseconds)
    });
    time_once(race, &format!("COPY, for {unit}"), units, |turn| {
        (turn.contender != Contender::RedisBloom)
            .then(|| clock_command(turn.server, "COPY k copy REPLACE", "1"))
    });
}

fn large_filters(run: &Run) {
    let capacity = run.size("capacity", 4_000_000..10_000_000);
    let added = capacity / 10 * 9;
    let title = format!("Storing a Bloom filter of {}", short(capacity));
    if let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) {
        race.all(&format!("BF.RESERVE k 0.001 {capacity}"));
        fill::bloom(race, 0..added);
        transfers(race, "BF", added);
        time_once(race, "BF.MERGE, for a thousand items", added / 1000, |turn| {
            (turn.layout == Layout::Native)
                .then(|| clock_command(turn.server, "BF.MERGE copy 1 k", "OK"))
        });
    }
    let title = format!("Storing a cuckoo filter of {}", short(capacity));
    if let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) {
        race.all(&format!("CF.RESERVE k {capacity}"));
        fill::cuckoo(race, || (0..added).map(item));
        transfers(race, "CF", added);
    }
}

fn small_filters(run: &Run) {
    let keys = run.size("keys", 20_000..40_000);
    let title = format!("Storing {} default Bloom filters", short(keys));
    let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) else { return };
    let add = |key| Command::new(format!("BF.MADD key:{key}")).args((key..key + 50).map(item));
    fill::everywhere(race, (0..keys).map(add));
    snapshots::time(race, "a key", keys);
}

fn sketches(run: &Run) {
    let width = run.size("width", 100_000..400_000);
    let title = format!("Merging count-min sketches, 7 rows of {}", short(width));
    if let Some(race) = &mut Race::start(run, &title, NATIVE) {
        for key in ["a", "b", "sum"] {
            race.all(&format!("CMS.INITBYDIM {key} {width} 7"));
            let increments = weighted((0..width).map(item), 3);
            fill::everywhere(race, batches(&format!("CMS.INCRBY {key}"), 200, increments));
        }
        time_once(race, "CMS.MERGE of two, for a thousand counters", 7 * width / 1000, |turn| {
            let nanoseconds = clock_command(turn.server, "CMS.MERGE sum 2 a b", "OK");
            assert_eq!(turn.server.ok("CMS.INFO sum").field("count").int() as u64, 6 * width);
            Some(nanoseconds)
        });
    }
    let keys = run.size("lists", 150..300);
    if let Some(race) = &mut Race::start(run, &format!("Storing {keys} Top-K lists"), NATIVE) {
        for key in 0..keys {
            race.all(&format!("TOPK.RESERVE {key} 100 500 7 0.9"));
            fill::everywhere(race, batches(&format!("TOPK.ADD {key}"), 100, (0..2000).map(item)));
        }
        snapshots::time(race, "a key", keys);
    }
}

pub fn run(run: &Run) {
    large_filters(run);
    small_filters(run);
    sketches(run);
}
