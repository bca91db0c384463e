//! A replica follows its primary exactly, whatever its own settings.

use ironbloom_tests::{Command, Server, Setup, Traffic, items};

/// It would build other filters by itself, and stops at the first command that fails.
pub fn contrary_replica() -> Server {
    let settings = "bf-error-rate 0.2 bf-initial-size 3 bf-expansion-factor 7 cf-bucket-size 9 \
                    cf-initial-size 50 cf-max-iterations 2 cf-expansion-factor 0 cf-max-expansions 1 \
                    bf-max-key-bytes 100 bf-layout redisbloom bf-vector-path portable";
    let setup = Setup::default().settings(settings);
    let strict = if setup.version() >= (7, 0) { "propagation-error-behavior panic" } else { "" };
    setup.config(strict).start()
}

#[track_caller]
pub fn assert_follows(replica: &mut Server, primary: &mut Server) {
    replica.catch_up(primary);
    assert_eq!(replica.digest(), primary.digest());
    assert!(!replica.log().contains("CRITICAL"));
    assert_eq!(primary.info("stats", "sync_full"), "1");
}

#[test]
fn it_follows_a_full_sync_and_every_kind_of_write() {
    let primaries = [
        "",
        "bf-layout redisbloom cf-max-expansions 3",
        "bf-max-key-bytes 3000 bf-expansion-factor 3",
    ];
    for (seed, settings) in (0..).zip(primaries) {
        let (mut primary, mut replica) =
            (Setup::default().settings(settings).start(), contrary_replica());
        let mut traffic = Traffic::new(seed);
        primary.pipeline(traffic.by_ref().take(1500));
        replica.follow(&mut primary);
        for _ in 0..8 {
            primary.pipeline(traffic.by_ref().take(700));
            assert_follows(&mut replica, &mut primary);
        }
    }
}

#[test]
fn only_what_was_applied_is_replicated() {
    let (mut primary, mut replica) =
        (Setup::default().settings("bf-max-key-bytes 5000").start(), contrary_replica());
    replica.follow(&mut primary);
    assert_eq!(
        primary.run("BF.INSERT k CAPACITY 2 NONSCALING ITEMS a b c"),
        "[1 1 -ERR non scaling filter is full]"
    );
    primary.run("BF.INSERT never CAPACITY 100000 ITEMS a").fails_with("bf-max-key-bytes");
    primary.ok("BF.INSERT window WINDOW 600 EXPANSION 4 NONSCALING ITEMS a");
    primary.ok("BF.RESERVE lines 1e-9 2 NONSCALING");
    primary
        .run(Command::new("BF.BULKADD lines LINES").arg("a\r\n\nb\nc\n"))
        .fails_with("first 2 items");
    assert_follows(&mut replica, &mut primary);
    assert_eq!(replica.run("EXISTS k lines never"), "2");

    let changes = primary.stat("persistence", "rdb_changes_since_last_save");
    primary.pipeline(["BF.ADD k c", "BF.BULKADD k LINES c", "BF.EXISTS k a"]);
    assert_eq!(primary.stat("persistence", "rdb_changes_since_last_save"), changes);
    assert_eq!(primary.stat("bf", "bf_refused_items"), 4);
}

#[test]
fn wait_covers_a_retry_that_found_nothing_to_do() {
    let (mut primary, mut replica) = (Server::start(), contrary_replica());
    replica.follow(&mut primary);
    primary.pipeline([
        "BF.RESERVE its 0.01 100 LAYOUT redisbloom",
        "BF.RESERVE window 0.01 100 WINDOW 9000",
        "CF.ADD cuckoo deleted",
    ]);
    let retried = [
        "BF.ADD k a",
        "BF.MADD k b c",
        "BF.INSERT k NOCREATE ITEMS d",
        "BF.BULKADD k LINES e",
        "BF.BULKADD its LINES e",
        "BF.ADD window a",
        "CF.ADDNX cuckoo a",
        "CF.INSERTNX cuckoo NOCREATE ITEMS b",
        "CF.DEL cuckoo deleted",
    ];
    replica.catch_up(&mut primary);
    replica.ok("CLIENT PAUSE 600000 WRITE");
    for command in retried {
        primary.ok(command);
        let replies = primary.connect().pipeline([command, "WAIT 1 20"]);
        assert_eq!(replies[1], "0", "{command}");
    }
    replica.ok("CLIENT UNPAUSE");
    assert_follows(&mut replica, &mut primary);
}

#[test]
fn chunks_scripts_and_transactions_survive_a_failover() {
    let (mut primary, mut replica) = (Server::start(), contrary_replica());
    replica.follow(&mut primary);
    primary.ones("BF.MADD bloom", items("item", 0..5000));
    primary.ones("CF.INSERT cuckoo ITEMS", items("item", 0..5000));
    let loads =
        [primary.scandump("BF", "bloom", "bloom2"), primary.scandump("CF", "cuckoo", "cuckoo2")];
    primary.pipeline(loads.concat());
    primary.ok(Command::new("EVAL")
        .arg("return redis.call('BF.INSERT', KEYS[1], 'WINDOW', 900, 'ITEMS', 'a')")
        .args(["1", "script"]));
    primary.pipeline(["MULTI", "BF.ADD multi a", "CF.ADD multi2 a", "COPY bloom bloom3", "EXEC"]);
    assert_follows(&mut replica, &mut primary);

    replica.run("BF.ADD bloom x").fails_with("READONLY");
    replica.ok("REPLICAOF NO ONE");
    assert_eq!(replica.ones("BF.MEXISTS bloom2", items("item", 0..5000)), 5000);
    assert_eq!(replica.ones("CF.MEXISTS cuckoo2", items("item", 0..5000)), 5000);
    assert_eq!(replica.run("BF.EXISTS script a"), "1");
}
