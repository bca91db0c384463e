//! Under every policy, a key that is accepted stays, and the server goes on taking writes.

use ironbloom_tests::{Cluster, Command, Server, Setup, items, wait_until};

const POLICIES: [&str; 8] = [
    "noeviction",
    "allkeys-lru",
    "allkeys-lfu",
    "allkeys-random",
    "volatile-lru",
    "volatile-lfu",
    "volatile-random",
    "volatile-ttl",
];

fn limited(policy: &str) -> Setup {
    Setup::default().config(format!("maxmemory 30mb\nmaxmemory-policy {policy}"))
}

/// A Bloom filter of about that size.
fn reserve(key: &str, megabytes: usize) -> String {
    format!("BF.RESERVE {key} 0.01 {}", megabytes * 760_000)
}

#[track_caller]
fn assert_stays(server: &mut Server, key: &str) {
    wait_until("eviction is over", || {
        server.ok("SET {t}write 1");
        server.stat("memory", "used_memory") <= server.stat("memory", "maxmemory")
    });
    assert_eq!(server.run(format!("EXISTS {key}")), "1");
}

/// 20 MB of small keys, half of them hashes.
fn fill_cache(server: &mut Server) {
    let value = "x".repeat(5000);
    server.pipeline(items("{t}cached", 0..2000).flat_map(|key| {
        [
            Command::new(format!("SET {key} {value} EX 9000")),
            Command::new(format!("HSET {key}-hash field {value}")),
            Command::new(format!("EXPIRE {key}-hash 9000")),
        ]
    }));
}

fn let_age(server: &mut Server) {
    server.ok("SET {t}clock 1");
    wait_until("the keys are idle", || server.ok("OBJECT IDLETIME {t}clock").int() > 0);
}

#[test]
fn a_second_large_key_is_refused_or_stays() {
    for policy in POLICIES {
        for ttl in ["", "EX 9000"] {
            let mut server = limited(policy).start();
            server.ok("SET small 1 EX 100");
            server.ok(format!("{} {ttl}", reserve("first", 20)));
            let reply = server.run(format!("{} {ttl}", reserve("second", 20)));
            if reply.is_error() {
                reply.fails_with("maxmemory");
                assert_stays(&mut server, "first");
            } else {
                assert!(policy.ends_with("lru") || policy.ends_with("ttl"), "{policy}");
                assert_stays(&mut server, "second");
            }
        }
    }
}

#[test]
fn a_key_that_only_an_empty_server_could_hold_is_refused() {
    for policy in POLICIES {
        let mut server = limited(policy).start();
        // A little less than maxmemory.
        server.run("CMS.INITBYDIM k 7700000 1").fails_with("maxmemory");
        server.ok(reserve("k", 25));
        assert_stays(&mut server, "k");
    }
}

#[test]
fn a_filter_stops_growing_before_it_would_be_evicted() {
    for policy in POLICIES {
        let mut server = limited(policy).start();
        server.ok("BF.RESERVE k 0.01 1000 EXPANSION 12000");
        server.ok(reserve("other", 18));
        let adds = server.pipeline(items("item", 0..1100).map(|item| format!("BF.ADD k {item}")));
        if adds.iter().any(|reply| reply.is_error()) {
            adds[1099].fails_with("maxmemory");
        } else {
            assert!(policy == "allkeys-lru" || policy == "allkeys-lfu", "{policy}");
        }
        assert_stays(&mut server, "k");
        assert_eq!(server.ones("BF.MEXISTS k", items("item", 0..1000)), 1000);
    }
}

#[test]
fn a_cache_makes_room_where_its_keys_go_first() {
    for policy in ["allkeys-lru", "volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl"]
    {
        let mut server = limited(policy).start();
        server.ok("SELECT 3");
        fill_cache(&mut server);
        if policy == "allkeys-lru" {
            let_age(&mut server);
        }
        server.ok("SELECT 0");
        server.ok(reserve("k", 20));
        assert_stays(&mut server, "k");
    }
}

#[test]
fn where_chance_decides_a_key_may_displace_only_a_little() {
    for policy in ["allkeys-random", "allkeys-lfu"] {
        let mut server = limited(policy).start();
        fill_cache(&mut server);
        let used = server.stat("memory", "used_memory");
        server.ok(format!("CONFIG SET maxmemory {used}"));
        server.run(reserve("large", 10)).fails_with("maxmemory");
        server.ok("BF.RESERVE small 0.01 100000");
    }
}

#[test]
fn a_cluster_node_makes_room_too() {
    let mut cluster = Cluster::of(limited("allkeys-lru"), 3, 0);
    let owner = cluster.owner("{t}");
    let node = &mut cluster.nodes[owner];
    // In many slots. Those of other nodes are redirected.
    let value = "x".repeat(5000);
    node.pipeline(items("cached", 0..12_000).map(|key| format!("SET {key} {value}")));
    let_age(node);
    node.ok(reserve("{t}k", 18));
    assert_stays(node, "{t}k");
}

#[test]
fn a_rotation_runs_above_maxmemory() {
    let mut server = limited("noeviction").start();
    server.pipeline(["BF.RESERVE k 0.01 1000 WINDOW 60", "CONFIG SET maxmemory 1"]);
    server.run("BF.ADD k a").fails_with("OOM");
    assert_eq!(server.run("BF.ROTATE k"), "OK");
}
