//! `BF.FOLLOW`, and the memory of its logs. The client's tests replay them.

use ironbloom_tests::{Command, Reply, Server, Setup, items, wait_until};

const RECORD: usize = 17;

/// Polls from where an earlier reply said to go on.
fn after(server: &mut Server, earlier: &Reply) -> Reply {
    server.ok(format!("BF.FOLLOW k {} {}", earlier.list()[0], earlier.list()[1]))
}

fn changes(reply: &Reply) -> Option<&[u8]> {
    Some(&reply.list()[5]).filter(|changes| **changes != "nil").map(Reply::bytes)
}

fn load(server: &mut Server, key: &str, count: usize) {
    server.ok(Command::new(format!("BF.BULKADD {key} WIDTH 1")).arg(vec![b'x'; count]));
}

#[test]
fn a_log_has_every_add_since_it_was_asked_for() {
    let mut server = Server::start();
    server.run("BF.FOLLOW k").fails_with("not found");
    server.ok("BF.INSERT k CAPACITY 2 ERROR 0.0001 NONSCALING ITEMS before");
    assert_eq!(server.stat("bf", "bf_mirror_logs"), 0);
    let start = server.ok("BF.FOLLOW k");
    assert_eq!(changes(&start), None);

    server.pipeline(["BF.ADD other b", "BF.MADD k a a refused"]);
    let reply = after(&mut server, &start);
    let (first, second) = changes(&reply).unwrap().split_at(RECORD);
    assert!(first == second && first[0] == b'a');
    assert_eq!(changes(&after(&mut server, &reply)), Some(&[][..]));
    assert_eq!(changes(&after(&mut server, &start)), changes(&reply));
    for cursor in ["other 0".into(), format!("{} 3", start.list()[0])] {
        assert_eq!(changes(&server.ok(format!("BF.FOLLOW k {cursor}"))), None);
    }
}

#[test]
fn one_command_begins_a_log_and_a_dump() {
    let mut server = Server::start();
    for layout in ["native", "redisbloom"] {
        server.pipeline(["FLUSHALL".into(), format!("BF.INSERT k LAYOUT {layout} ITEMS a")]);
        let start = server.ok("BF.FOLLOW k dump");
        let [cursor, header] = start.list()[6].list() else { panic!("{start}") };
        assert!(!server.ok(format!("BF.SCANDUMP k {cursor}")).list()[1].bytes().is_empty());
        assert_eq!(header.bytes(), server.ok("BF.SCANDUMP k 0").list()[1].bytes());
        server.ok("BF.ADD k b");
        assert_eq!(changes(&after(&mut server, &start)).map(<[u8]>::len), Some(RECORD));
    }
}

#[test]
fn replies_and_logs_are_bounded() {
    let mut server = Server::start();
    server.ok("BF.ADD k a");
    let start = server.ok("BF.FOLLOW k");
    load(&mut server, "k", 20_000);
    let reply = after(&mut server, &start);
    assert_eq!((changes(&reply).unwrap().len() / RECORD, reply.list()[2].int()), (16_384, 3616));

    load(&mut server, "k", 1_000_000);
    assert_eq!(changes(&after(&mut server, &reply)), None);
    assert!(server.stat("bf", "bf_mirror_log_bytes") < 5 << 20);
    for key in items("k", 0..20) {
        server.pipeline([format!("BF.ADD {key} a"), format!("BF.FOLLOW {key}")]);
        load(&mut server, &key, 200_000);
    }
    assert!(server.stat("bf", "bf_mirror_log_bytes") <= 64 << 20);
    server.ok("FLUSHALL SYNC");
    assert_eq!(
        ["logs", "log_bytes"].map(|field| server.stat("bf", &format!("bf_mirror_{field}"))),
        [0, 0]
    );
}

#[test]
fn a_log_keeps_within_the_memory_limits_and_costs_no_add() {
    let by_key = Setup::default().settings("bf-max-key-bytes 1mb").start();
    let mut by_server = Server::start();
    let limit = by_server.stat("memory", "used_memory") + (2 << 20);
    by_server.ok(format!("CONFIG SET maxmemory {limit}"));
    for (mut server, most) in [(by_key, 1 << 20), (by_server, 2 << 20)] {
        server.pipeline(["BF.ADD k a", "BF.FOLLOW k"]);
        (0..30).for_each(|_| load(&mut server, "k", 10_000));
        assert!((1..=most).contains(&server.stat("bf", "bf_mirror_log_bytes")));
    }
}

#[test]
fn a_log_that_nobody_reads_is_dropped() {
    let mut server = Server::start();
    server.pipeline(["BF.ADD k a", "BF.ADD idle a", "BF.FOLLOW idle", "BF.ADD idle b"]);
    let mut reply = server.ok("BF.FOLLOW k");
    wait_until("the idle log is dropped", || {
        server.ok("BF.ADD k b");
        reply = after(&mut server, &reply);
        assert_eq!(changes(&reply).map(<[u8]>::len), Some(RECORD));
        server.stat("bf", "bf_mirror_logs") == 1
    });
}
