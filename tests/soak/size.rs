//! Huge filters: their rates, their memory, and how long they hold the server up.

use std::ops::Range;
use std::time::Instant;

use ironbloom_tests::{Command, Server, Setup, assert_rate, items, wait_until};

/// Sends eight-byte counters to a bulk command, and adds up its replies.
fn bulk(server: &mut Server, head: &str, numbers: Range<u64>) -> u64 {
    let part = |start: u64| {
        let records: Vec<_> =
            (start..numbers.end.min(start + 100_000)).map(u64::to_le_bytes).collect();
        server.run(Command::new(format!("{head} WIDTH 8")).arg(records.as_flattened())).int() as u64
    };
    numbers.clone().step_by(100_000).map(part).sum()
}

/// The longest that a command has run since the last call, in milliseconds.
fn worst_pause(server: &mut Server) -> f64 {
    let log = server.run("SLOWLOG GET 10000");
    server.pipeline([
        "CONFIG SET slowlog-max-len 10000",
        "CONFIG SET slowlog-log-slower-than 50",
        "SLOWLOG RESET",
    ]);
    log.list().iter().map(|entry| entry.list()[2].float() / 1000.0).fold(0.0, f64::max)
}

/// The most resident memory that the server has had, in bytes.
fn peak(server: &Server) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

#[test]
fn a_filter_of_over_4_gib_keeps_its_rate_and_moves_whole() {
    const ABSENT: Range<u64> = 1 << 40..(1 << 40) + 50_000_000;
    let setup =
        Setup::default().config("rdbcompression no\nrepl-diskless-sync yes\nrepl-timeout 600");
    let (mut server, mut size) = (setup.clone().start(), 0.0);
    for capacity in [10_000_000, 100_000_000, 1_000_000_000, 1_200_000_000] {
        server.ok("DEL k");
        server.ok(format!("BF.RESERVE k 0.000001 {capacity} NONSCALING"));
        let start = Instant::now();
        bulk(&mut server, "BF.BULKADD k", 0..capacity);
        let each = start.elapsed().as_nanos() as f64 / capacity as f64;
        let wrong = bulk(&mut server, "BF.BULKEXISTS k", ABSENT);
        assert_rate(wrong as usize, ABSENT.count(), 1e-6);
        size = server.run("MEMORY USAGE k").float();
        println!(
            "{capacity} items: {each:.0} ns and {:.3} bytes each, {wrong} of 50M wrong",
            size / capacity as f64
        );
    }
    assert!(size > f64::from(u32::MAX));

    let digest = server.digest();
    server.ok("SAVE");
    let saving = peak(&server);
    server.restart();
    let mut replica = setup.start();
    replica.follow(&mut server);
    for (what, peak) in
        [("saving", saving), ("loading and sending", peak(&server)), ("receiving", peak(&replica))]
    {
        println!("{what}: {:.3} of its size", peak / size);
        assert!(peak < 1.1 * size);
    }
    assert_eq!([server.digest(), replica.digest()], [&*digest; 2]);
    assert_eq!(bulk(&mut replica, "BF.BULKEXISTS k", 1_190_000_000..1_200_000_000), 10_000_000);
    drop(replica);

    worst_pause(&mut server);
    server.ok("UNLINK k");
    println!("UNLINK paused {} ms", worst_pause(&mut server));
    wait_until("it is freed", || server.stat("bf", "bf_bloom_bytes") == 0);
    server.ok("BF.RESERVE k 0.000001 1200000000");
    println!("BF.RESERVE in the memory just freed paused {} ms", worst_pause(&mut server));
}

#[test]
fn reserving_and_growing_touch_no_memory() {
    let mut server = Server::start();
    worst_pause(&mut server);
    for creation in [
        "BF.RESERVE k 0.000001 1200000000",
        "BF.RESERVE k 0.000001 1200000000 LAYOUT redisbloom",
        "CF.RESERVE k 3000000000",
    ] {
        server.pipeline([creation, "UNLINK k"]);
        println!("{creation} and UNLINK paused {} ms", worst_pause(&mut server));
        wait_until("it is freed", || server.stat("memory", "lazyfree_pending_objects") == 0);
    }
    server.ok("BF.RESERVE k 0.000001 36000 EXPANSION 32768");
    server.pipeline(items("BF.ADD k item", 0..36_010));
    assert!(server.run("MEMORY USAGE k").int() > 1 << 32 && peak(&server) < 200e6);
    println!("growing by 4 GiB paused {} ms", worst_pause(&mut server));
}

#[test]
fn a_default_cuckoo_filter_takes_12m_items_and_gives_half_back() {
    let mut server = Server::start();
    assert_eq!(server.ones("CF.INSERT k ITEMS", items("item", 0..12_000_000)), 12_000_000);
    let wrong = server.ones("CF.MEXISTS k", items("other", 0..2_000_000));
    assert_rate(wrong, 2_000_000, 0.01);
    worst_pause(&mut server);
    for start in (0..6_000_000).step_by(100_000) {
        assert!(
            server
                .pipeline(items("CF.DEL k item", start..start + 100_000))
                .iter()
                .all(|reply| *reply == "1")
        );
    }
    let slow = server
        .run("SLOWLOG GET 10000")
        .list()
        .iter()
        .filter(|entry| entry.list()[2].int() > 1000)
        .count();
    println!(
        "{wrong} of 2M wrong; {slow} of 6M CF.DEL took over 1 ms, the worst {} ms",
        worst_pause(&mut server)
    );
    assert_eq!(server.ones("CF.MEXISTS k", items("item", 6_000_000..12_000_000)), 6_000_000);
}
