//! Items that expire, on the server's real clock. The core's tests cover the exact bounds.

use std::thread::sleep;
use std::time::Duration;

use ironbloom_tests::{Server, Setup, items, wait_until};

use crate::replication::{assert_follows, contrary_replica};

fn now(server: &mut Server) -> u64 {
    server.run("TIME").list()[0].float() as u64 * 1000
}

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

#[test]
fn adding_again_renews_and_a_clock_set_back_loses_nothing() {
    let (mut server, mut replica) = (Server::start(), contrary_replica());
    replica.follow(&mut server);
    assert_eq!(server.run("BF.INSERT k WINDOW 3000 ITEMS kept dropped"), "[1 1]");
    // Each rotation moves on by half a window, and the add then finds the clock behind it.
    for expected in ["[1 1]", "[1 1]", "[1 0]", "[1 0]"] {
        let later = now(&mut server) + 1_500_000;
        server.ok(format!("BF.ROTATE k {later}"));
        assert_eq!(server.run("BF.ADD k kept"), "0");
        assert_eq!(server.run("BF.MEXISTS k kept dropped"), expected);
    }
    assert_eq!(server.run("BF.CARD k"), "1");
    assert_follows(&mut replica, &mut server);

    let loads = server.scandump("BF", "k", "copy");
    server.pipeline(loads);
    assert_eq!(server.digest_of("copy"), server.digest_of("k"));
}
