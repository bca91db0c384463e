//! The commands and callbacks that no other group times.

use std::time::Duration;

use ironbloom_tests::{Command, Server};

use crate::expect::Expect;
use crate::fill;
use crate::race::{BOTH_LAYOUTS, Case, Race, Turn};
use crate::row::Contender;
use crate::run::Run;
use crate::work::{clock, play, time_once};
use crate::workload::{batches, item, latencies, spelled};

/// A server notices the end of one only at its next tick, so a turn has several.
const REWRITES: usize = 10;

const CREATIONS: [&str; 4] = [
    "CF.RESERVE cuckoo 100000",
    "CMS.INITBYDIM cms 2000 7",
    "TOPK.RESERVE topk 50",
    "TDIGEST.CREATE digest",
];

/// Each command, its key, and how many times a turn runs it.
const READS: [(&str, &str, usize); 12] = [
    ("BF.CARD", "k", 12_000),
    ("BF.INFO", "k", 8000),
    ("BF.DEBUG", "k", 2000),
    ("CF.INFO", "cuckoo", 8000),
    ("CF.DEBUG", "cuckoo", 8000),
    ("CMS.INFO", "cms", 8000),
    ("TOPK.INFO", "topk", 8000),
    ("TDIGEST.INFO", "digest", 8000),
    ("TDIGEST.MIN", "digest", 12_000),
    ("TDIGEST.MAX", "digest", 12_000),
    ("MEMORY USAGE", "k", 12_000),
    ("DUMP", "k", 8),
];

/// Each module describes itself differently, so a reply is held to what that server said alone.
fn time_read(race: &mut Race, name: &str, key: &str, count: usize) {
    let command = Command::new(format!("{name} {key}"));
    let case = Case { is_single: true, ..Case::timed(name) };
    race.rounds(&case, |Turn { contender, server, .. }| {
        let command = match contender {
            Contender::Floor => Command::new(format!("FLOOR.ONE {key}")),
            _ => command.clone(),
        };
        let expected = server.ok(&command);
        let (nanoseconds, replies) = play(server, vec![command; count]);
        assert!(replies.len() == count && replies.iter().all(|reply| *reply == expected), "{name}");
        Some(nanoseconds)
    });
}

/// The tests' way of waiting looks every 5 ms, which is most of a rewrite.
fn rewrite_aof(server: &mut Server) {
    server.ok("BGREWRITEAOF");
    while server.stat("persistence", "aof_rewrite_in_progress") != 0 {
        std::thread::sleep(Duration::from_micros(100));
    }
    assert_eq!(server.info("persistence", "aof_last_bgrewrite_status"), "ok");
}

pub fn run(run: &Run) {
    let Some(race) = &mut Race::start(run, "The remaining commands", BOTH_LAYOUTS) else { return };
    let added = run.size("items", 60_000..200_000);
    CREATIONS.iter().for_each(|creation| race.all(creation));
    fill::bloom(race, 0..added);
    fill::everywhere(race, batches("CF.INSERT cuckoo ITEMS", 100, (0..2 * added).map(item)));
    let values = latencies(run.random("values")).take(added as usize).map(spelled);
    fill::everywhere(race, batches("TDIGEST.ADD digest", 100, values));

    READS.into_iter().for_each(|(name, key, count)| time_read(race, name, key, count));
    time_once(race, "RESTORE", 1, |Turn { server, .. }| {
        let restore = Command::new("RESTORE copy 0").arg(server.ok("DUMP k").bytes());
        let restores = vec![restore.arg("REPLACE"); 20];
        let (nanoseconds, replies) = play(server, restores.clone());
        Expect::Done.check("RESTORE", &restores, &replies, (1, 1));
        Some(nanoseconds)
    });
    race.all("CONFIG SET aof-use-rdb-preamble no hz 500");
    time_once(race, "An AOF rewrite without the preamble", 1, |Turn { server, .. }| {
        let (nanoseconds, ()) = clock(|| (0..REWRITES).for_each(|_| rewrite_aof(server)));
        Some(nanoseconds / REWRITES as f64)
    });
}
