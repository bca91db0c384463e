//! Bloom filters on inputs and in settings that the headline does not cover.

use ironbloom_tests::{Command, Server, Setup, peer};

use crate::bloom::fill;
use crate::race::{CLIENT_CORE, Race, Who, pin};
use crate::workload::{absent, batches, item, item_of, present};

const CAPACITY: u64 = 10_000_000;
const ADDED: u64 = 5_000_000;

fn filled(race: &mut Race, error: f64, added: u64, item: impl Fn(u64) -> Vec<u8>) {
    race.all("DEL k");
    race.all(&format!("BF.RESERVE k {error} {CAPACITY}"));
    fill(race, 0..added, item);
}

fn both_ways(race: &mut Race, name: &str, size: usize, fresh: &mut std::ops::RangeFrom<u64>) {
    let total = if size == 1 { 30_000 } else { 100_000 };
    race.items(name, "BF.MEXISTS k", size, total, present(ADDED).map(item));
    race.items(name, "BF.MADD k", size, total, fresh.map(item));
}

fn inputs() {
    let race = &mut Race::both_layouts("Item sizes, batch sizes and error rates, on 10M half full");
    for (length, added, total) in
        [(4, ADDED, 100_000), (256, 500_000, 50_000), (4096, 50_000, 5000)]
    {
        let (name, item) = (format!("{length} bytes"), |number| item_of(number, length..=length));
        filled(race, 0.001, added, item);
        race.items(&name, "BF.MEXISTS k", 100, total, present(added).map(item));
        race.items(&name, "BF.MADD k", 100, total, (added..).map(item));
    }
    filled(race, 0.001, ADDED, item);
    let fresh = &mut (ADDED..);
    for size in [1, 10, 1000, 100_000] {
        both_ways(race, "", size, fresh);
    }
    race.all("HELLO 3");
    both_ways(race, "RESP3", 100, fresh);
    race.all("HELLO 2");
    let script = "return redis.call('BF.MEXISTS', KEYS[1], unpack(ARGV))";
    let evals = batches("1 k", 100, present(ADDED).map(item))
        .map(|rest| Command::new("EVAL").arg(script).args(rest.0));
    race.time("`BF.MEXISTS` ×100 from Lua", None, (1000, 100), evals);
    for error in [0.1, 1e-6, 1e-9] {
        filled(race, error, ADDED, item);
        both_ways(race, &format!("{error:e}"), 100, &mut (ADDED..));
    }
}

fn shapes() {
    let race = &mut Race::both_layouts("Long chains and many keys");
    race.all("BF.RESERVE k 0.01 1000 EXPANSION 1");
    fill(race, 0..300_000, item);
    race.items("300 sub-filters", "BF.MEXISTS k", 100, 10_000, absent().map(item));
    race.items("300 sub-filters", "BF.EXISTS k", 1, 10_000, absent().map(item));
    race.items("300 sub-filters", "BF.ADD k", 1, 3000, (300_000..).map(item));

    let on_key =
        |head: &'static str| move |key| Command::new(format!("{head} key:{key}")).arg(item(key));
    race.time(
        "`BF.ADD`, creating the key",
        Some("FLOOR.ONE"),
        (111_112, 1),
        (0..).map(on_key("BF.ADD")),
    );
    race.time(
        "`BF.EXISTS`, a million keys",
        Some("FLOOR.ONE"),
        (100_000, 1),
        present(1_000_000).map(on_key("BF.EXISTS")),
    );
    let adds = present(1_000_000)
        .zip(absent())
        .map(|(key, number)| Command::new(format!("BF.ADD key:{key}")).arg(item(number)));
    race.time("`BF.ADD`, a million keys", Some("FLOOR.ONE"), (100_000, 1), adds);
    for creation in [
        "BF.RESERVE 0.01 1000",
        "CF.RESERVE 1000",
        "CMS.INITBYDIM 200 5",
        "TOPK.RESERVE 10 50 5 0.9",
        "TDIGEST.CREATE ",
    ] {
        race.all("FLUSHALL");
        let (name, rest) = creation.split_once(' ').unwrap_or_default();
        let commands = (0..).map(|key| Command::new(format!("{name} key:{key} {rest}")));
        race.time(&format!("`{name}`"), Some("FLOOR.OK"), (10_000, 1), commands);
    }
}

fn replicated() {
    let race = &mut Race::with(
        "With a replica and an AOF",
        &[Who::Ours, Who::Compatible, Who::Peer],
        "appendonly yes",
    );
    filled(race, 0.001, ADDED, item);
    let follow = |(who, primary): (Who, &mut Server)| {
        let setup = peer()
            .filter(|_| who == Who::Peer)
            .map_or_else(Setup::default, |peer| Setup::default().module(peer));
        let mut replica = setup.start();
        pin(replica.pid(), &[CLIENT_CORE]);
        replica.follow(primary);
        replica
    };
    let _replicas: Vec<_> = race.servers().map(follow).collect();
    let fresh = &mut (ADDED..);
    for (head, size, total) in [("BF.MADD k", 100, 100_000), ("BF.ADD k", 1, 30_000)] {
        // The floor replicates nothing, so it would say little here.
        race.time(
            &format!("`{}` ×{size}", &head[..head.len() - 2]),
            None,
            (total / size, size),
            batches(head, size, fresh.map(item)),
        );
    }
}

pub fn run() {
    inputs();
    shapes();
    replicated();
}

/// A few cases, to repeat under each `SERVER` and `VECTOR_PATH`.
pub fn short() {
    let race = &mut Race::both_layouts("10M at 0.1%, half full");
    filled(race, 0.001, ADDED, item);
    both_ways(race, "", 100, &mut (ADDED..));
    race.all("DEL k");
    fill(race, 0..ADDED, item);
    both_ways(race, "grown", 100, &mut (ADDED..));
    race.all("CMS.INITBYDIM c 2000 7");
    race.items("", "CMS.QUERY c", 100, 100_000, absent().map(item));
}
