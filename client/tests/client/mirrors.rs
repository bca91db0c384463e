//! What a mirror follows. `lag.rs` holds it to its promise under faults.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use ironbloom_client::redis::cmd;
use ironbloom_client::{BloomOptions, Error, Layout};
use ironbloom_tests::{Setup, assert_rate, items};

use crate::relay::{Way, relay};
use crate::*;

fn dump_calls(server: &mut Server) -> String {
    server.info("commandstats", "cmdstat_bf.scandump")
}

#[test]
fn it_follows_growth_in_every_kind_of_filter_without_another_download() {
    // A high rate, so that the server takes many a new item for known.
    let usual = BloomOptions::new(100, 0.05);
    for (options, shards) in [
        (usual, 1),
        (usual, 5),
        (BloomOptions { layout: Layout::RedisBloom, ..usual }, 1),
        (BloomOptions { seed: Some(b"secret"), ..usual }, 1),
        (BloomOptions { window_seconds: Some(3600), ..usual }, 1),
        (BloomOptions { window_seconds: Some(3600), norenew: true, ..usual }, 1),
    ] {
        let (mut server, client, filter) = with_filter(Blueprint { options, shards });
        filter.add_all(items("a", 0..500)).unwrap();
        let mirror = client.open_with("k", MIRRORED).unwrap();
        let before = dump_calls(&mut server);
        filter.add_all(items("a", 500..40_000)).unwrap();
        await_mirror(&mirror, items("a", 0..40_000), true);
        let found = mirror.contains_many(items("b", 0..20_000)).unwrap();
        assert_rate(found.into_iter().filter(|&found| found).count(), 20_000, 0.05);
        assert_eq!(dump_calls(&mut server), before);
    }
}

#[test]
fn it_follows_whatever_other_clients_do_to_the_key() {
    let (mut server, client, _) = with_filter(blueprint(1));
    let mirror = client.open_with("k", MIRRORED).unwrap();
    let reserve = format!("BF.RESERVE other {ERROR} 1000");
    for (item, commands) in [
        ("a", vec!["BF.ADD k a"]),
        ("b", vec!["BF.INSERT k ITEMS b"]),
        ("c", vec!["BF.BULKADD k LINES c"]),
        ("d", vec![&reserve, "BF.ADD other d", "BF.MERGE k 1 other"]),
        ("e", vec!["BF.ADD other e", "RENAME other k"]),
        ("f", vec!["SELECT 1", "BF.ADD k f", "SELECT 0", "SWAPDB 0 1"]),
        ("g", vec!["BF.ADD other g", "COPY other k REPLACE"]),
        ("h", vec!["FLUSHALL ASYNC", "BF.ADD k h"]),
        ("i", vec!["DEBUG RELOAD", "BF.ADD k i"]),
    ] {
        commands.into_iter().for_each(|command| drop(server.ok(command)));
        await_mirror(&mirror, [item], true);
    }
    await_mirror(&mirror, ["a", "e"], false);
    server.ok("DEL k");
    wait_until("the key is missed", || mirror.contains("i") == Err(Error::Missing("k".into())));
}

#[test]
fn a_filter_that_stands_in_during_a_download_is_not_taken_for_the_real_one() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    filter.add("ada").unwrap();
    server.ok("BF.ADD other grace");
    // The keys are swapped just before the first download, and again just before the next poll.
    static SWAPS: AtomicUsize = AtomicUsize::new(0);
    let url = relay(server.port, move |way, bytes| {
        let is_download = String::from_utf8_lossy(bytes).contains("DUMP");
        if let (Way::ToServer, 0, true) | (Way::ToServer, 1, false) =
            (way, SWAPS.load(SeqCst), is_download)
        {
            SWAPS.fetch_add(1, SeqCst);
            for names in [["k", "spare"], ["other", "k"], ["spare", "other"]] {
                client.read::<()>("k", cmd("RENAME").arg(&names)).unwrap();
            }
        }
        true
    });
    let mirror = Client::connect(&url).unwrap().open_with("k", MIRRORED).unwrap();
    assert_eq!(SWAPS.load(SeqCst), 2);
    assert_eq!(mirror.contains_many(["ada", "grace"]).unwrap(), [true, false]);
    await_mirror(&mirror, ["ada"], true);
}

#[test]
fn a_lost_key_ends_even_a_long_lease() {
    for shards in [1, 3] {
        let (mut server, client, _) = with_filter(blueprint(shards));
        let options = OpenOptions { max_lag: Some(Duration::from_secs(3600)), confirmed: true };
        let mirror = client.open_with("k", options).unwrap();
        mirror.fill(None, || ["ada"]).unwrap();
        await_mirror(&mirror, ["ada"], true);
        server.ok(format!("DEL {}", shard_key(&client, 0)));
        wait_until("the key is missed", || !mirror.is_mirrored());
    }
}

#[test]
fn it_follows_a_load_that_overruns_the_log() {
    let (mut server, client, _) = with_filter(Blueprint::new(400_000, ERROR));
    let mirror = client.open_with("k", MIRRORED).unwrap();
    let lines = items("a", 0..300_000).collect::<Vec<_>>();
    server.ok(ironbloom_tests::Command::new("BF.BULKADD k LINES").arg(lines.join("\n")));
    await_mirror(&mirror, lines, true);
}

#[test]
fn it_has_its_own_adds_at_once_through_downloads_and_rotations() {
    let options = BloomOptions { window_seconds: Some(3600), ..BloomOptions::new(1000, ERROR) };
    let mut server = Setup::default().own_clock().start();
    let client = Client::connect(&server.url()).unwrap();
    client.create("k", Blueprint { options, shards: 1 }, IfExists::Fail).unwrap();
    let mirror =
        client.open_with("k", OpenOptions { max_lag: Some(100 * LAG), confirmed: false }).unwrap();
    for step in 0..6 {
        match step % 2 {
            0 => server.set_clock(step * 5000),
            _ => drop(server.ok("DEBUG RELOAD")),
        }
        let own: Vec<_> = items(&format!("{step}:"), 0..100).collect();
        mirror.add_all(&own).unwrap();
        // Another client's add shows when a poll has covered ours.
        server.ok(format!("BF.ADD k marker{step}"));
        wait_until("it has polled", || {
            let has_polled = mirror.try_contains(format!("marker{step}")) == Some(true);
            assert_eq!(mirror.contains_many(&own), Ok(vec![true; 100]));
            assert!(mirror.contains(&own[0]).unwrap());
            has_polled
        });
    }
    mirror.add_all(items("many", 0..100_000)).unwrap();
    assert_eq!(mirror.contains_many(items("many", 0..100_000)), Ok(vec![true; 100_000]));
}

#[test]
fn a_window_goes_by_the_servers_clock_whatever_that_does() {
    let mut server = Setup::default().own_clock().start();
    server.set_clock(-100_000);
    server.ok(format!("BF.RESERVE k {ERROR} 100 WINDOW 3000"));
    let mirror = Client::connect(&server.url()).unwrap().open_with("k", MIRRORED).unwrap();
    let (mut random, mut clock) = (fastrand::Rng::with_seed(5), -100_000);
    for step in 1..=25 {
        clock += [-2500, -300, 600, 1100, 1100, 1700, 6000][random.usize(..7)];
        server.set_clock(clock);
        if random.u8(..4) == 0 {
            server.ok("BF.ROTATE k");
        }
        server.ok(format!("BF.ADD k a-{}", step - 1));
        let asked: Vec<_> = items("a", 0..step).collect();
        let reply = server.ok(format!("BF.MEXISTS k {}", asked.join(" ")));
        let expected: Vec<_> = reply.list().iter().map(|answer| *answer == "1").collect();
        await_mirror(&mirror, &asked[step - 1..], true);
        assert_eq!(mirror.contains_many(&asked).unwrap(), expected, "step {step}");
    }
}

#[test]
fn a_window_that_does_not_renew_expires_as_on_the_server() {
    let mut server = Setup::default().own_clock().start();
    server.ok(format!("BF.RESERVE k {ERROR} 100 WINDOW 3000 NORENEW"));
    let mirror = Client::connect(&server.url()).unwrap().open_with("k", MIRRORED).unwrap();
    let (asked, mut random): (Vec<_>, _) =
        (items("a", 0..12).collect(), fastrand::Rng::with_seed(3));
    let mut times_new = 0;
    for step in 1..=20 {
        server.set_clock(step * 700);
        // The first item keeps coming, and would never expire if that renewed it.
        times_new += server.ok("BF.ADD k a-0").int();
        server.ones("BF.MADD k", random.choose_multiple(asked.iter().cloned(), 3));
        server.ok(format!("BF.ADD k marker{step}"));
        await_mirror(&mirror, [format!("marker{step}")], true);
        let reply = server.ok(format!("BF.MEXISTS k {}", asked.join(" ")));
        let expected: Vec<_> = reply.list().iter().map(|answer| *answer == "1").collect();
        assert_eq!(mirror.contains_many(&asked).unwrap(), expected, "step {step}");
    }
    assert!((3..=5).contains(&times_new), "{times_new}");
}

#[test]
fn a_window_that_does_not_renew_misses_nothing_that_the_server_took_for_known() {
    let mut server = Setup::default().own_clock().start();
    server.ok("BF.RESERVE k 0.25 3000 WINDOW 3000 NORENEW");
    let client = Client::connect(&server.url()).unwrap();
    let (writer, mirror) = (client.open("k").unwrap(), client.open_with("k", MIRRORED).unwrap());
    for step in 0..8 {
        server.set_clock(step * 1000);
        let added: Vec<_> = items(&step.to_string(), 0..3000).collect();
        assert!(writer.add_all(&added).unwrap() < 3000);
        await_mirror(&mirror, &added, true);
    }
}

#[test]
fn a_replica_is_never_mirrored() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    let mirror = client.open_with("k", MIRRORED).unwrap();
    filter.add("ada").unwrap();
    let mut successor = Server::start();
    successor.follow(&mut server);
    successor.ok("REPLICAOF NO ONE");
    server.follow(&mut successor);
    wait_until("it refuses", || {
        mirror.contains("ada").is_err_and(|error| error.code() == Some("NOTPRIMARY"))
    });
    assert_eq!(client.open_with("k", MIRRORED).unwrap_err().code(), Some("NOTPRIMARY"));
    assert!(filter.contains("ada").unwrap());
}

#[test]
fn it_does_not_answer_for_a_stalled_server() {
    let (server, ..) = with_filter(blueprint(1));
    let mirror = impatient(&server.url()).open_with("k", MIRRORED).unwrap();
    await_mirror(&mirror, ["ada"], false);
    server.signal("STOP");
    thread::sleep(2 * LAG);
    assert_eq!(mirror.try_contains("ada"), None);
    assert!(matches!(mirror.contains("ada"), Err(Error::Timeout(_))));
    server.signal("CONT");
    await_mirror(&mirror, ["ada"], false);
}

#[test]
fn a_reply_that_took_longer_than_the_lag_gives_no_lease() {
    static IS_SLOW: AtomicBool = AtomicBool::new(false);
    let (server, _, filter) = with_filter(blueprint(1));
    let url = relay(server.port, |way, _| {
        if way == Way::ToClient && IS_SLOW.load(SeqCst) {
            thread::sleep(2 * LAG);
        }
        true
    });
    let mirror = Client::connect(&url).unwrap().open_with("k", MIRRORED).unwrap();
    await_mirror(&mirror, ["ada"], false);
    IS_SLOW.store(true, SeqCst);
    filter.add("ada").unwrap();
    thread::sleep(2 * LAG);
    for _ in 0..100 {
        assert!(!mirror.is_mirrored());
        thread::sleep(LAG / 20);
    }
    assert!(mirror.contains("ada").unwrap());
}

#[test]
fn dropping_it_ends_its_thread_and_its_connection() {
    let (mut server, client, _) = with_filter(blueprint(1));
    let before = server.stat("clients", "connected_clients");
    let mirror = client.open_with("k", MIRRORED).unwrap();
    assert_eq!(server.stat("clients", "connected_clients"), before + 1);
    drop(mirror);
    wait_until("it has hung up", || server.stat("clients", "connected_clients") == before);
    let no_lag = OpenOptions { max_lag: Some(Duration::ZERO), confirmed: false };
    assert!(matches!(client.open_with("k", no_lag), Err(Error::Invalid(_))));
}
