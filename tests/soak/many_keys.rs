//! A million small keys under defragmentation, expiry and eviction.

use ironbloom_tests::{Command, Server, wait_until};

const KEYS: usize = 1_000_000;

/// Mostly default Bloom filters, and some of everything that the defragmenter can move.
fn creation(key: usize) -> Vec<Command> {
    let commands: &[&str] = match key / 2 % 50 {
        0 => &["BF.INSERT K CAPACITY 1 ITEMS a b c d"],
        1 => &["BF.INSERT K LAYOUT redisbloom ITEMS a"],
        2 => &["BF.INSERT K WINDOW 9000 SEED s ITEMS a"],
        3 => &["BF.INSERT K CAPACITY 4000 ITEMS a"],
        4 => &["CF.INSERT K CAPACITY 10 ITEMS a a a b"],
        5 => &["CMS.INITBYDIM K 20 2", "CMS.INCRBY K a 1"],
        6 => &["TOPK.RESERVE K 2", "TOPK.ADD K a b"],
        7 => &["TDIGEST.CREATE K", "TDIGEST.ADD K 1 2"],
        _ => &["BF.ADD K a"],
    };
    commands.iter().map(|command| command.replace(" K", &format!(" {key}")).into()).collect()
}

#[test]
fn they_survive_and_their_memory_comes_back() {
    let mut server = Server::start();
    // Each command's first call allocates its statistics.
    server.pipeline((0..100).flat_map(creation).chain(["FLUSHALL".into()]));
    let empty = server.used_memory();
    server.pipeline((0..KEYS).flat_map(creation));
    assert_eq!(server.run("DBSIZE").int() as usize, KEYS);

    server.pipeline((0..KEYS).step_by(2).map(|key| format!("PEXPIRE {key} 1")));
    wait_until("half have expired", || server.run("DBSIZE").int() as usize == KEYS / 2);
    let (before, fragmented) = (server.digest(), server.info("memory", "allocator_frag_ratio"));
    for setting in ["ignore-bytes 1", "threshold-lower 1", "cycle-min 70", "cycle-max 75"] {
        server.ok(format!("CONFIG SET active-defrag-{setting}"));
    }
    server.ok("CONFIG SET activedefrag yes");
    wait_until("it is defragmented", || {
        server.info("memory", "allocator_frag_ratio").parse::<f64>().unwrap() < 1.15
    });
    server.ok("CONFIG SET activedefrag no");
    assert_eq!(server.digest(), before);
    println!(
        "fragmentation fell from {fragmented} in {} moves",
        server.stat("stats", "active_defrag_hits")
    );

    server.pipeline(["CONFIG SET maxmemory-policy allkeys-lru", "CONFIG SET maxmemory 100mb"]);
    server.pipeline((KEYS..KEYS * 3 / 2).flat_map(creation));
    assert!(server.stat("stats", "evicted_keys") as usize > KEYS / 2);
    assert!(server.used_memory() < 101 << 20);

    server.ok("FLUSHALL");
    let left = server.used_memory() - empty;
    println!("{left} bytes more than at the start");
    assert!(left < 300_000 && server.stat("bf", "bf_bloom_bytes") == 0);
}
