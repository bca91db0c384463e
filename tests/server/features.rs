//! Replies that RedisBloom has no recording of: our own options, and where we differ.

use ironbloom_tests::{Command, Server, Setup, assert_rate, items};

use crate::replication::contrary_replica;

/// Each line is a command, `=>`, and its reply or the start of it.
#[track_caller]
fn check(server: &mut Server, script: &str) {
    for (command, expected) in script.lines().filter_map(|line| line.split_once(" => ")) {
        let reply = server.run(command).to_string();
        assert!(
            reply == expected || expected.starts_with('-') && reply.starts_with(expected),
            "{command}: {reply}"
        );
    }
}

#[test]
fn the_whitelists_expansion_is_a_multiplier() {
    let mut server = Server::start();
    server.ok("BF.RESERVE BlackList 0.001 50000 NONSCALING");
    server.ok("BF.RESERVE WhiteList 0.01 30000 EXPANSION 5000");
    server.ones("BF.MADD BlackList", items("bad", 0..50_000));
    assert_eq!(server.ones("BF.MEXISTS BlackList", items("bad", 0..50_000)), 50_000);
    assert_rate(server.ones("BF.MEXISTS BlackList", items("good", 0..200_000)), 200_000, 0.001);
    let overflow = server.run(Command::new("BF.MADD BlackList").args(items("more", 0..500)));
    overflow.list().last().unwrap().fails_with("non scaling filter is full");

    server.ones("BF.MADD WhiteList", items("good", 0..30_200));
    assert_eq!(server.run("BF.INFO WhiteList CAPACITY"), "[150030000]");
    assert_eq!(server.ones("BF.MEXISTS WhiteList", items("good", 0..30_200)), 30_200);
}

#[test]
fn bad_arguments_and_other_types_get_errors() {
    check(
        &mut Server::start(),
        "SET text x => OK
         BF.EXISTS text a => -WRONGTYPE
         CF.MEXISTS text a => -WRONGTYPE
         CF.COUNT text a => -WRONGTYPE
         BF.RESERVE k 0.01 100 NONSCALE => -ERR unknown option 'NONSCALE'
         BF.INSERT k CAP 5 ITEMS a => -Unknown argument
         CF.RESERVE k 100 BUCKETS 4 => -ERR unknown option
         BF.RESERVE k 0.01 100 WINDOW 0 => -ERR WINDOW must be
         BF.RESERVE k 0.01 100 EX -1 => -ERR EX must be
         BF.RESERVE k 0.01 100 TIGHTENING 1 => -ERR TIGHTENING must be
         BF.RESERVE k 0.01 100 LAYOUT other => -ERR LAYOUT must be
         BF.RESERVE k 0.01 100 WINDOW 5 LAYOUT redisbloom => -ERR WINDOW, SEED and TIGHTENING need
         CF.RESERVE k 100 ERROR 0.01 LAYOUT redisbloom => -ERR ERROR needs the native layout
         EXISTS k => 0
         BF.RESERVE expansion 0.99 2 NONSCALING => OK
         BF.ADD expansion a => 1
         CF.ADD expansion a => -WRONGTYPE
         CF.RESERVE tiny 4 EXPANSION 0 => OK
         CF.INSERT tiny ITEMS a b c d e f g h i j => [1 1 1 1 1 1 1 1 1 1]",
    );
}

#[test]
fn sketches_refuse_what_they_cannot_count() {
    let mut server = Server::start();
    check(
        &mut server,
        "CMS.INITBYDIM c 100 3 => OK
         CMS.INCRBY c a 5 a -2 a -4 a 4294967293 => [5 3 -CMS: INCRBY underflow -CMS: INCRBY overflow]
         CMS.INFO c => [width 100 depth 3 count 3]
         TOPK.RESERVE t 3 => OK
         TOPK.INCRBY t a 1 b 100001 => -TopK: increment must be
         TOPK.LIST t => []
         TDIGEST.CREATE d => OK
         TDIGEST.ADD d 1 inf => -ERR T-Digest: val parameter needs to be a finite number
         TDIGEST.ADD d 7 => OK
         TDIGEST.QUANTILE d 0 0.5 1 => [7 7 7]
         TDIGEST.CDF d 6 7 8 => [0 0.5 1]",
    );
    server.ok(Command::new("TOPK.ADD t").args(["a\0b", "a\0c", "a\0b", ""]));
    server.ok("DEBUG RELOAD");
    assert_eq!(server.run("TOPK.LIST t WITHCOUNT").list()[..2], ["a\0b", "2"]);
    assert_eq!(server.run(Command::new("TOPK.QUERY t").args(["a\0c", "", "a"])), "[1 1 0]");
}

#[test]
fn info_gives_new_facts_by_name() {
    let mut server = Setup::default().settings("bf-max-key-bytes 1mb").start();
    check(
        &mut server,
        "BF.RESERVE k 0.125 100 TIGHTENING 0.5 SEED secret VALIDATESCALETO 100000 => OK
         BF.INFO k ERROR => [0.125]
         BF.INFO k tightening => [0.5]
         BF.INFO k WINDOW => [nil]
         BF.INFO k CURRENTERROR => [0]
         BF.INFO k MAXSCALEDCAPACITY => [204700]
         BF.RESERVE other 0.125 100 TIGHTENING 0.5 VALIDATESCALETO 204701 => -ERR VALIDATESCALETO: the filter could only grow to 204700
         BF.INSERT other NONSCALING VALIDATESCALETO 101 ITEMS a => -ERR VALIDATESCALETO
         BF.INSERT other WINDOW 60 ITEMS a => [1]
         BF.INFO other WINDOW => [60]
         CF.RESERVE c 100 ERROR 0.125 => OK
         CF.INFO c ERROR => [0.125]
         CF.INFO c LAYOUT => [native]",
    );
    assert_eq!(server.run("BF.INFO other").list().len(), 10);
    server.ones("BF.MADD k", items("item", 0..5000));
    assert!((0.01..0.125).contains(&server.run("BF.INFO k CURRENTERROR").list()[0].float()));
}

#[test]
fn a_seed_stays_out_of_the_slow_log() {
    let mut server = Setup::default().config("slowlog-log-slower-than 0").start();
    server.pipeline(["BF.RESERVE a 0.01 100 SEED secret", "BF.INSERT b SEED secret ITEMS visible"]);
    let log = server.run("SLOWLOG GET").to_string();
    assert!(log.contains("SEED") && log.contains("visible"));
    assert_eq!(log.contains("secret"), server.setup.version() < (7, 0));
}

#[test]
fn ex_sets_a_ttl_on_creation_only_and_replicates_the_deadline() {
    let (mut server, mut replica) = (Server::start(), contrary_replica());
    replica.follow(&mut server);
    server.pipeline(["BF.RESERVE a 0.01 100 EX 5000", "BF.INSERT b EX 5000 ITEMS x", "BF.ADD c x"]);
    server.pipeline(["BF.INSERT b EX 9 ITEMS y", "BF.INSERT c EX 9 ITEMS y"]);
    server.ones("BF.MADD a", items("item", 0..500));
    replica.catch_up(&mut server);
    for server in [&mut server, &mut replica] {
        let [a, b, c] = ["a", "b", "c"].map(|key| server.run(format!("TTL {key}")).int());
        assert!((4000..=5000).contains(&a) && (4000..=5000).contains(&b) && c == -1);
    }
    assert!(replica.info("commandstats", "cmdstat_pexpireat").starts_with("calls=2,"));
}

#[test]
fn merge_takes_its_destination_as_a_source() {
    check(
        &mut Server::start(),
        "BF.MADD a 1 2 => [1 1]
         BF.MADD b 2 3 => [1 1]
         BF.MERGE new 2 a b => OK
         BF.MEXISTS new 1 2 3 4 => [1 1 1 0]
         BF.CARD new => 3
         BF.MERGE a 2 a b => OK
         BF.MERGE a 1 a => OK
         BF.CARD a => 3
         BF.RESERVE big 0.01 1000 => OK
         BF.MERGE none 2 a big => -ERR the filters do not match
         BF.MERGE none 1 none => -ERR not found
         BF.MERGE none 2 a => -ERR numkeys
         EXISTS none => 0",
    );
}
