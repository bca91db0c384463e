//! Saving, loading, copying and merging.

use std::time::Instant;

use ironbloom_tests::{Command, Server, encode};

use crate::bloom::fill;
use crate::race::{Race, Who, stream};
use crate::sketches::latencies;
use crate::workload::{batches, item};

/// Times `work` once a round on each server where it succeeds.
fn once(
    race: &mut Race,
    name: &str,
    units: usize,
    mut work: impl FnMut(&mut Server) -> Option<f64>,
) {
    race.rounds(name, units, |race, _, who| work(race.server(who).filter(|_| who != Who::Floor)?));
}

fn timed(server: &mut Server, command: &str) -> Option<f64> {
    let start = Instant::now();
    (!server.run(command).is_error()).then(|| start.elapsed().as_nanos() as f64)
}

fn snapshots(race: &mut Race, what: &str, units: usize) {
    once(race, &format!("`SAVE`, {what}"), units, |server| timed(server, "SAVE"));
    once(race, &format!("Loading, {what}"), units, |server| timed(server, "DEBUG RELOAD NOSAVE"));
}

fn transfers(race: &mut Race, family: &str, what: &str, units: usize) {
    snapshots(race, what, units);
    let loads = |server: &mut Server| {
        server.ok("DEL copy");
        let start = Instant::now();
        let loads = server.scandump(family, "k", "copy");
        (start.elapsed().as_nanos() as f64, loads)
    };
    once(race, &format!("`{family}.SCANDUMP`, {what}"), units, |server| Some(loads(server).0));
    once(race, &format!("`{family}.LOADCHUNK`, {what}"), units, |server| {
        let commands = encode(loads(server).1);
        Some(stream(server, &commands))
    });
    once(race, &format!("`COPY`, {what}"), units, |server| timed(server, "COPY k copy REPLACE"));
}

pub fn run() {
    let race = &mut Race::both_layouts("Maintenance: a thousand items, or a key");
    race.all("BF.RESERVE k 0.001 10000000");
    fill(race, 0..9_000_000, item);
    transfers(race, "BF", "Bloom of 10M", 10_000);
    once(race, "`BF.MERGE`, Bloom of 10M", 10_000, |server| timed(server, "BF.MERGE copy 1 k"));

    race.all("FLUSHALL");
    race.all("CF.RESERVE k 10000000");
    race.fill(batches("CF.INSERT k ITEMS", 1000, (0..9_000_000).map(item)));
    transfers(race, "CF", "cuckoo of 10M", 10_000);

    race.all("FLUSHALL");
    race.fill(
        (0..100_000)
            .map(|key| Command::new(format!("BF.MADD key:{key}")).args((key..key + 50).map(item))),
    );
    snapshots(race, "100,000 default Bloom keys", 100_000);

    race.all("FLUSHALL");
    for key in 0..1000 {
        race.all(&format!("TDIGEST.CREATE t{key}"));
        race.fill(batches(&format!("TDIGEST.ADD t{key}"), 100, latencies()).take(20 + key % 7));
    }
    snapshots(race, "1,000 t-digests", 1000);
    let merges = (0..).map(|key| {
        Command::new(format!("TDIGEST.MERGE t 2 t{} t{} OVERRIDE", key % 1000, (key + 1) % 1000))
    });
    race.time("`TDIGEST.MERGE` of two", None, (1000, 1), merges);

    race.all("FLUSHALL");
    for key in ["a", "b", "c"] {
        race.all(&format!("CMS.INITBYDIM {key} 200000 7"));
        race.fill(batches(
            &format!("CMS.INCRBY {key}"),
            200,
            (0..200_000).flat_map(|n| [item(n), b"3".into()]),
        ));
    }
    once(race, "`CMS.MERGE` of two, a thousand counters", 1400, |server| {
        timed(server, "CMS.MERGE c 2 a b")
    });

    race.all("FLUSHALL");
    for key in 0..200 {
        race.all(&format!("TOPK.RESERVE t{key} 100 500 7 0.9"));
        race.fill(batches(&format!("TOPK.ADD t{key}"), 100, (0..2000).map(item)));
    }
    snapshots(race, "200 Top-K keys", 200);
}
