//! Epochs, `CONFIRM` and `LOOKUP`.

use std::thread::sleep;
use std::time::Duration;

use ironbloom_tests::{Cluster, Command, Server, Setup, items, wait_until};

const FAMILIES: [&str; 2] = ["BF", "CF"];

fn confirmed_filter(server: &mut Server, family: &str) -> String {
    server.pipeline(["FLUSHALL".into(), format!("{family}.ADD k a")]);
    server.confirm(family, "k");
    server.epoch(family, "k")
}

#[track_caller]
fn assert_ended(server: &mut Server, family: &str, epoch: &str) {
    server.run(format!("{family}.LOOKUP k a")).fails_with("UNCONFIRMED");
    server.run(format!("{family}.CONFIRM k {epoch}")).fails_with("STALE");
    server.confirm(family, "k");
    server.ok(format!("{family}.LOOKUP k a"));
}

#[test]
fn a_lookup_answers_as_mexists_once_it_is_confirmed() {
    let mut server = Server::start();
    for (family, protocol) in [("BF", 2), ("BF", 3), ("CF", 2), ("CF", 3)] {
        server.pipeline(["FLUSHALL".into(), format!("HELLO {protocol}"), "SET text a".into()]);
        let lookup = format!("{family}.LOOKUP k a b");
        server.run(&lookup).fails_with("UNCONFIRMED");
        server.run(format!("{family}.CONFIRM k 0")).fails_with("not found");
        server.run(format!("{family}.LOOKUP text a")).fails_with("WRONGTYPE");
        server.ok(format!("{family}.ADD k a"));
        server.run(&lookup).fails_with("UNCONFIRMED");
        let info = server.ok(format!("{family}.INFO k EPOCH"));
        server.ok(format!("{family}.CONFIRM k {}", info.list().last().unwrap()));
        assert_eq!(server.run(&lookup), server.run(format!("{family}.MEXISTS k a b")));
    }
}

#[test]
fn growth_merges_and_renames_keep_a_confirmation() {
    let mut server = Server::start();
    for family in FAMILIES {
        let epoch = confirmed_filter(&mut server, family);
        if family == "BF" {
            server.pipeline(["BF.ADD other b", "BF.MERGE k 1 other"]);
        }
        server.ones(&format!("{family}.INSERT k ITEMS"), items("b", 0..5000));
        server.ok("RENAME k renamed");
        assert_eq!(server.epoch(family, "renamed"), epoch);
        assert_eq!(server.run(format!("{family}.LOOKUP renamed a b-7")), "[1 1]");
    }
}

#[test]
fn whatever_may_lose_an_item_ends_the_epoch() {
    let mut server = Server::start();
    let faults: [fn(&mut Server, &str); 7] = [
        |server, family| drop(server.pipeline(["UNLINK k".into(), format!("{family}.ADD k b")])),
        |server, _| drop(server.pipeline(["COPY k copy", "RENAME copy k"])),
        |server, _| drop(server.pipeline(["SWAPDB 0 1", "SWAPDB 0 1"])),
        |server, _| drop(server.ok("DEBUG RELOAD")),
        |server, _| {
            server.ok("SAVE");
            server.restart();
        },
        |server, _| {
            let payload = server.run("DUMP k");
            server.ok(Command::new("RESTORE k 0").arg(payload.bytes()).arg("REPLACE"));
        },
        |server, family| {
            let loads = server.scandump(family, "k", "k");
            server.ok("DEL k");
            for load in loads {
                server.run(format!("{family}.LOOKUP k a")).fails_with("UNCONFIRMED");
                server.ok(load);
            }
        },
    ];
    for family in FAMILIES {
        for fault in faults {
            let epoch = confirmed_filter(&mut server, family);
            fault(&mut server, family);
            assert_ended(&mut server, family, &epoch);
        }
    }
}

#[test]
fn a_refused_item_ends_the_epoch() {
    let mut server = Setup::default().settings("bf-max-key-bytes 4kb").start();
    let many: Vec<_> = items("a", 0..10_000).collect();
    for (family, reserve, add) in [
        ("BF", "0.01 10 NONSCALING", Command::new("BF.MADD k").args(&many)),
        ("BF", "0.01 10", Command::new("BF.BULKADD k LINES").arg(many.join("\n"))),
        ("CF", "10 EXPANSION 0", Command::new("CF.INSERT k ITEMS").args(&many)),
        ("CF", "10 LAYOUT redisbloom", Command::new("CF.INSERTNX k ITEMS").args(&many)),
    ] {
        server.ok("FLUSHALL");
        server.ok(format!("{family}.RESERVE k {reserve}"));
        server.confirm(family, "k");
        let epoch = server.epoch(family, "k");
        server.run(add);
        assert_ended(&mut server, family, &epoch);
    }
}

#[test]
fn a_dump_goes_on_after_a_refused_item() {
    let mut server = Server::start();
    server.ok("BF.INSERT k CAPACITY 1 ERROR 0.0001 NONSCALING ITEMS a");
    let cursor = server.run("BF.SCANDUMP k 0").list()[0].int();
    server.run("BF.ADD k b").fails_with("full");
    assert!(!server.ok(format!("BF.SCANDUMP k {cursor}")).list()[1].bytes().is_empty());
}

#[test]
fn a_replica_is_never_confirmed_and_neither_is_a_former_one() {
    let (mut first, mut second) = (Server::start(), Server::start());
    let epoch = confirmed_filter(&mut first, "BF");
    second.follow(&mut first);
    second.ok("CONFIG SET replica-read-only no");
    let own = second.epoch("BF", "k");
    second.run(format!("BF.CONFIRM k {own}")).fails_with("NOTPRIMARY");
    second.run("BF.BULKEXISTS k CONFIRMED LINES a").fails_with("UNCONFIRMED");
    second.run("BF.BULKADD k PRIMARY LINES a").fails_with("NOTPRIMARY");

    first.ok("BF.BULKADD k PRIMARY LINES b");
    second.catch_up(&mut first);
    assert_eq!(second.digest(), first.digest());
    second.ok("REPLICAOF NO ONE");
    assert_ended(&mut second, "BF", &own);
    first.follow(&mut second);
    first.run("BF.LOOKUP k a").fails_with("UNCONFIRMED");
    first.ok("REPLICAOF NO ONE");
    assert_ended(&mut first, "BF", &epoch);
}

#[test]
fn a_primary_that_wakes_from_a_long_stall_vouches_for_nothing_at_first() {
    let mut cluster = Cluster::start(3, 0);
    let owner = cluster.owner("k");
    let node = &mut cluster.nodes[owner];
    confirmed_filter(node, "BF");
    node.signal("STOP");
    sleep(Duration::from_millis(1600));
    let asked = ["BF.LOOKUP k b", "BF.ADD k b", "BF.FOLLOW k", "BF.BULKEXISTS k PRIMARY LINES b"];
    node.send(&asked.map(Command::from)).unwrap();
    node.signal("CONT");
    for command in asked {
        // The cluster's own check comes first, if the node has heard that it was missed.
        let reply = node.receive().to_string();
        assert!(
            reply.starts_with("-TRYAGAIN") || reply.starts_with("-CLUSTERDOWN"),
            "{command}: {reply}"
        );
    }
    wait_until("it answers again", || node.run("BF.LOOKUP k a b") == "[1 0]");
}
