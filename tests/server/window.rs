//! Items that expire, on the server's real clock. The core's tests cover the exact bounds.

use std::thread::sleep;
use std::time::{Duration, SystemTime};

use ironbloom_tests::{Command, Server, Setup, items, wait_until};

use crate::replication::{assert_follows, contrary_replica};

#[test]
fn an_item_is_forgotten_by_reads_that_change_nothing() {
    let mut server = Server::start();
    server.ok("BF.INSERT k WINDOW 1 ITEMS a b");
    let before = server.digest();
    wait_until("the items expire", || server.run("BF.MEXISTS k a b") == "[0 0]");
    assert_eq!((server.digest(), server.run("BF.CARD k").int()), (before, 0));
    assert_eq!(server.run("BF.MADD k a a"), "[1 0]");
}

#[test]
fn a_replica_and_an_aof_rotate_with_the_primary() {
    let (mut primary, mut replica) =
        (Setup::default().config("appendonly yes").start(), contrary_replica());
    replica.follow(&mut primary);
    primary.ok("BF.RESERVE k 0.01 300 WINDOW 1");
    for step in 0..20 {
        primary.ones("BF.MADD k", items("item", step * 100..step * 100 + 150));
        sleep(Duration::from_millis(100));
    }
    assert_follows(&mut replica, &mut primary);
    let before = primary.digest();
    primary.restart();
    assert_eq!(primary.digest(), before);
}

/// A server whose AOF says that `commands` ran, each this many seconds from now.
fn after(commands: &[(i64, &str)]) -> Server {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    let timed = |&(seconds, command): &(i64, &str)| {
        [Command::new("BF.ROTATE k").arg((now + seconds) * 1000), command.into()]
    };
    let creation = Command::new("BF.RESERVE k 0.001 100 WINDOW 3000 LAYOUT native");
    crate::from_aof([creation].into_iter().chain(commands.iter().flat_map(timed)))
}

#[test]
fn adding_again_renews_and_time_passes_while_the_server_is_down() {
    let mut server = after(&[(-5000, "BF.MADD k kept dropped"), (-2500, "BF.ADD k kept")]);
    assert_eq!(server.pipeline(["BF.MEXISTS k kept dropped", "BF.CARD k"]), ["[1 0]", "1"]);
    assert_eq!(server.run("BF.MADD k kept dropped"), "[0 1]");
    let loads = server.scandump("BF", "k", "copy");
    server.pipeline(loads);
    assert_eq!(server.digest_of("copy"), server.digest_of("k"));
}

#[test]
fn a_clock_set_back_loses_nothing() {
    let (mut server, mut replica) = (after(&[(90_000, "BF.ADD k a")]), contrary_replica());
    replica.follow(&mut server);
    assert_eq!(
        server.pipeline(["BF.EXISTS k a", "BF.ADD k b", "BF.MEXISTS k a b"]),
        ["1", "1", "[1 1]"]
    );
    assert_follows(&mut replica, &mut server);
}

#[test]
fn a_clients_time_erases_nothing() {
    let mut server = after(&[(0, "BF.ADD k a")]);
    assert_eq!(
        server.pipeline(["BF.ROTATE k 1", "BF.ROTATE k 9000000000000", "BF.EXISTS k a"]),
        ["OK", "OK", "1"]
    );
}

#[test]
fn a_dump_goes_on_across_a_rotation() {
    let steps =
        [-6000, -4900, -3800, -1900].map(|seconds| (seconds, format!("BF.ADD k {seconds}")));
    let mut server =
        after(&steps.each_ref().map(|(seconds, command)| (*seconds, command.as_str())));
    let header = server.ok("BF.SCANDUMP k 0");
    server.ok("BF.ADD k new");
    let chunk = server.ok(format!("BF.SCANDUMP k {}", header.list()[0]));
    for pair in [header, chunk] {
        let [cursor, data] = pair.list() else { panic!("{pair}") };
        server.ok(Command::new(format!("BF.LOADCHUNK copy {cursor}")).arg(data.bytes()));
    }
    assert_eq!(server.run("BF.MEXISTS copy -4900 -3800 -1900"), "[0 1 1]");
}

#[test]
fn rotate_frees_what_has_expired_even_above_maxmemory() {
    let burst = format!("BF.MADD k {}", items("item", 0..50_000).collect::<Vec<_>>().join(" "));
    // The newest generation has expired too, has ended, or is still taking adds.
    for age in [4500, 1500, 500] {
        let (mut server, mut replica) =
            (after(&[(-5500, &burst), (-age, "BF.ADD k a")]), contrary_replica());
        replica.follow(&mut server);
        server.ok("CONFIG SET maxmemory 1");
        server.ok("BF.ROTATE k");
        assert!(server.run("MEMORY USAGE k").int() < 2000, "{age}");
        assert_eq!(server.run("BF.EXISTS k a").int(), i64::from(age < 3000));
        assert_follows(&mut replica, &mut server);
    }
}

#[test]
fn a_stepped_clock_erases_nothing() {
    let (mut server, mut replica) = (Setup::default().own_clock().start(), contrary_replica());
    replica.follow(&mut server);
    server.pipeline(["BF.RESERVE k 0.001 100 WINDOW 600", "BF.ADD k a"]);
    server.set_clock(-900);
    server.ok("BF.ADD k b");
    assert_follows(&mut replica, &mut server);
    assert_eq!(replica.run("BF.MEXISTS k a b"), "[1 1]");
    server.set_clock(0);
    assert_eq!(server.pipeline(["BF.MEXISTS k a b", "BF.MADD k a b"]), ["[1 1]", "[0 0]"]);
    assert_follows(&mut replica, &mut server);
    server.set_clock(900);
    assert_eq!(server.run("BF.MEXISTS k a b"), "[0 0]");
}

#[test]
fn a_window_is_refused_unless_all_of_its_generations_fit() {
    let mut server = Setup::default().settings("bf-max-key-bytes 200kb").own_clock().start();
    // One generation takes 65 kB.
    server.run("BF.RESERVE k 0.01 100000 WINDOW 60").fails_with("bf-max-key-bytes");
    server.ok("BF.RESERVE k 0.01 70000 WINDOW 60");
    for turn in 0..6 {
        server.set_clock(21 * turn);
        assert_eq!(server.run(format!("BF.ADD k {turn}")), "1");
    }
}
