//! Sketches with windows, on stepped clocks. The core's tests cover the exact bounds.

use std::time::SystemTime;

use ironbloom_tests::{Command, Server, Setup, items};

use crate::replication::assert_follows;

const CREATIONS: [&str; 3] = [
    "CMS.INITBYPROB c 0.01 0.01 WINDOW 600",
    "TOPK.RESERVE t 3 WINDOW 600 SLICES 6",
    "TDIGEST.CREATE d WINDOW 600",
];

/// Gives each sketch `number`, which counts that many times in the first two.
fn add(server: &mut Server, number: u32) {
    server.ok(format!("CMS.INCRBY c a {number}"));
    server.ok(format!("TOPK.INCRBY t {number} {number}"));
    server.ok(format!("TDIGEST.ADD d {number}"));
}

/// What the keys `c`, `t` and `d` hold, each with `suffix` after its name.
fn held(server: &mut Server, suffix: &str) -> String {
    let reads = ["CMS.QUERY c# a", "TOPK.LIST t# WITHCOUNT", "TDIGEST.MIN d#", "TDIGEST.MAX d#"];
    reads.map(|read| server.ok(read.replace('#', suffix)).to_string()).join(" ")
}

#[test]
fn an_idle_key_empties_by_reads_that_change_nothing() {
    let mut server = Setup::default().own_clock().start();
    server.pipeline(CREATIONS);
    for (seconds, number) in [(0, 9), (300, 2), (500, 5)] {
        server.set_clock(seconds);
        add(&mut server, number);
    }
    let stored = |server: &mut Server| (server.digest(), server.stat("bf", "bf_topk_bytes"));
    let before = stored(&mut server);
    for (seconds, expected) in [
        (590, "[16] [9 9 5 5 2 2] 2 9"),
        (710, "[7] [5 5 2 2] 2 5"),
        (1010, "[5] [5 5] 5 5"),
        (1210, "[0] [] nan nan"),
    ] {
        server.set_clock(seconds);
        assert_eq!(held(&mut server, ""), expected);
    }
    for bad in ["CMS.INCRBY c a x", "TOPK.INCRBY t a -1", "TDIGEST.ADD d 1 inf"] {
        assert!(server.run(bad).is_error());
    }
    assert_eq!(stored(&mut server), before);
    server.ok("TOPK.ROTATE t");
    assert!(stored(&mut server).1 < before.1);
}

#[test]
fn replicas_and_aofs_are_identical_whatever_their_clocks() {
    // A restart kills the server, which must not have put off a write.
    let aof = "appendonly yes\nappendfsync always\naof-use-rdb-preamble no";
    let mut primary = Setup::default().config(aof).own_clock().start();
    let mut replica = Setup::default().own_clock().start();
    replica.set_clock(5000);
    replica.follow(&mut primary);
    primary.pipeline(CREATIONS);
    primary.ok("CMS.INITBYPROB c2 0.01 0.01 EX 90000");
    for (number, seconds) in (1..).zip([0, 70, 400, 710, -900, -800, 720, 1100, 3000, 3100]) {
        primary.set_clock(seconds);
        // The sources have not been written since the clock moved.
        for merge in ["CMS.MERGE c2 1 c", "TOPK.MERGE t2 1 t", "TDIGEST.MERGE d2 1 d OVERRIDE"] {
            primary.ok(merge);
        }
        assert_eq!(held(&mut primary, "2"), held(&mut primary, ""));
        add(&mut primary, number);
        assert_follows(&mut replica, &mut primary);
    }
    assert!(replica.run("TTL c2").int() > 0);
    let before = primary.digest();
    primary.restart();
    assert_eq!(primary.digest(), before);
    primary.rewrite_aof();
    primary.restart();
    primary.ok("DEBUG RELOAD");
    assert_eq!(primary.digest(), before);
}

#[test]
fn a_window_is_described_by_name_and_takes_no_merge() {
    let mut server = Server::start();
    server.pipeline(CREATIONS);
    server.ok("TOPK.RESERVE plain 3");
    let asked = [
        "CMS.INFO c window",
        "TOPK.INFO t SLICES",
        "TDIGEST.INFO d SLICES",
        "TOPK.INFO plain WINDOW",
    ];
    assert_eq!(server.pipeline(asked), ["[600]", "[6]", "[10]", "[nil]"]);
    assert_eq!(server.run("CMS.INFO c"), "[width 200 depth 7 count 0]");
    for merge in ["CMS.MERGE c 1 c", "TOPK.MERGE t 1 plain", "TDIGEST.MERGE d 1 d OVERRIDE"] {
        server.run(merge).fails_with("destination cannot have a WINDOW");
    }
    add(&mut server, 4);
    assert_eq!(
        server.pipeline(["TDIGEST.RESET d", "TDIGEST.MAX d", "TDIGEST.INFO d WINDOW"]),
        ["OK", "nan", "[600]"]
    );
}

/// As on a machine that has lost its time.
#[test]
fn a_clock_that_starts_in_1970_loses_nothing() {
    let mut server = Setup::default().own_clock().start();
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    server.set_clock(20 - since_1970);
    server.pipeline(CREATIONS);
    add(&mut server, 9);
    server.set_clock(220 - since_1970);
    add(&mut server, 2);
    assert_eq!(held(&mut server, ""), "[11] [9 9 2 2] 2 9");
}

#[test]
fn a_merge_makes_no_copy_of_a_window() {
    let mut server = Setup::default().own_clock().start();
    server.pipeline(["CMS.INITBYDIM w 100000 5 WINDOW 60", "CMS.INITBYDIM sum 100000 5"]);
    for (seconds, increment) in [(0, 5), (30, 2), (40, 1)] {
        server.set_clock(seconds);
        server.ok(format!("CMS.INCRBY w a {increment}"));
    }
    server.set_clock(80);
    server.ok(Command::new("CMS.MERGE sum 50").args(["w"; 50]));
    assert_eq!(server.run("CMS.QUERY sum a"), "[150]");
    assert!(server.stat("memory", "used_memory_peak") < 40 << 20);
}

#[test]
fn a_merge_keeps_no_list_for_each_source() {
    let mut server = Server::start();
    server.ok("TOPK.RESERVE t 10000");
    server.ok(Command::new("TOPK.ADD t").args(items("item", 0..10_000)));
    server.ok(Command::new("TOPK.MERGE sum 300").args(["t"; 300]));
    assert_eq!(server.run("TOPK.COUNT sum item-7"), "[300]");
    assert!(server.stat("memory", "used_memory_peak") < 30 << 20);
}

#[test]
fn memory_usage_counts_what_reads_keep() {
    let mut server = Setup::default().own_clock().start();
    server.pipeline(["TOPK.RESERVE t 5000 WINDOW 60", "TDIGEST.CREATE d WINDOW 60"]);
    for seconds in [0, 30] {
        server.set_clock(seconds);
        server.ok(Command::new("TOPK.ADD t").args(items("item", 0..300)));
        server.ok(Command::new("TDIGEST.ADD d").args(0..300));
    }
    server.set_clock(80);
    for (key, read, least) in [("t", "TOPK.QUERY t a", 5000 * 32), ("d", "TDIGEST.MIN d", 300 * 8)]
    {
        let before = server.run(format!("MEMORY USAGE {key}")).int();
        server.ok(read);
        assert!(server.run(format!("MEMORY USAGE {key}")).int() >= before + least, "{read}");
    }
    server.ok("FLUSHALL SYNC");
    assert_eq!(server.stat("bf", "bf_topk_bytes") + server.stat("bf", "bf_tdigest_bytes"), 0);
}
