//! What cannot fit is refused beforehand, and memory is reported as it is.

use ironbloom_tests::{Command, Server, Setup, Traffic, items, wait_until};

const HUGE: [&str; 7] = [
    "BF.RESERVE k 0.01 1000000000",
    "BF.INSERT k CAPACITY 1000000000 LAYOUT redisbloom ITEMS a",
    "BF.RESERVE k 0.01 1000000000 WINDOW 60",
    "CF.RESERVE k 1000000000",
    "CF.RESERVE k 1000000000 LAYOUT redisbloom",
    "CMS.INITBYDIM k 100000000 7",
    "TOPK.RESERVE k 5000000 8 7 0.9",
];

#[test]
fn a_key_that_would_pass_a_limit_is_not_created() {
    let limits = [
        (Setup::default().config("maxmemory 100mb"), "what is left of maxmemory"),
        (Setup::default().config("maxmemory 100mb\nmaxmemory-policy allkeys-lru"), "maxmemory"),
        (Setup::default().settings("bf-max-key-bytes 100mb"), "bf-max-key-bytes"),
    ];
    for (setup, limit) in limits {
        let mut server = setup.start();
        HUGE.iter().for_each(|command| server.run(command).fails_with(limit));
        assert_eq!(server.run("DBSIZE"), "0");
        assert!(server.stat("memory", "used_memory_peak") < 20 << 20);
        assert_eq!(server.stat("bf", "bf_refusals"), HUGE.len() as i64);
        server.ok("BF.RESERVE fits 0.01 50000000");
    }
}

#[test]
fn without_settings_the_machine_is_the_limit() {
    let mut server = Server::start();
    server.run("BF.RESERVE k 0.01 4000000000000").fails_with("machine's memory");
    server.run("CF.RESERVE k 281474976710656").fails_with("would need");
    // Redis 6.2 could not save so large an array, which is found first.
    let limit =
        if server.setup.version() < (7, 0) { "snapshot format" } else { "machine's memory" };
    server.run("CMS.INITBYDIM k 4000000000 400").fails_with(limit);
    // 65,535 tables of 16 MiB, each of which would fit.
    let header = [0, 1 << 23, 0, 65_535, 2 | 20 << 16 | 1 << 32].map(u64::to_le_bytes).concat();
    server.run(Command::new("CF.LOADCHUNK k 1").arg(&header[..38])).fails_with("machine's memory");
}

#[test]
fn without_eviction_only_what_is_left_counts() {
    let mut server = Setup::default().config("maxmemory 100mb").start();
    server.ok("BF.RESERVE first 0.01 50000000");
    server.run("BF.RESERVE second 0.01 50000000").fails_with("what is left of maxmemory");
    assert!(server.run("COPY first second").is_error());
    let header = server.scandump("BF", "first", "second").swap_remove(0);
    server.run(header).fails_with("what is left of maxmemory");
    let payload = server.ok("DUMP first");
    assert!(server.run(Command::new("RESTORE second 0").arg(payload.bytes())).is_error());
    assert_eq!(server.run("DBSIZE"), "1");
}

#[test]
fn a_filter_that_cannot_grow_stays_as_it_was() {
    let mut server = Setup::default().config("maxmemory 50mb").start();
    server.ok("BF.RESERVE bloom 0.000000001 1000 EXPANSION 32768");
    server.ok("CF.RESERVE cuckoo 10000 EXPANSION 32768");
    server.ones("BF.MADD bloom", items("item", 0..1000));
    server.ones("CF.INSERT cuckoo ITEMS", items("item", 0..10_000));
    let refused = items("more", 0..1000)
        .find(|item| server.run(format!("CF.ADD cuckoo {item}")).is_error())
        .unwrap();
    let before = server.digest();
    server.run("BF.ADD bloom more").fails_with("maxmemory");
    server.run(format!("CF.ADD cuckoo {refused}")).fails_with("maxmemory");
    assert_eq!(server.digest(), before);
    assert_eq!(server.ones("CF.MEXISTS cuckoo", items("item", 0..10_000)), 10_000);
}

#[test]
fn a_lower_limit_does_not_stop_a_server_from_starting() {
    let mut server = Server::start();
    server.pipeline(["BF.RESERVE k 0.01 10000000", "BF.ADD k a", "SAVE"]);
    let snapshot = std::fs::read(server.directory().join("dump.rdb")).unwrap();
    let setup = Setup::default().settings("bf-max-key-bytes 1kb").config("maxmemory 5mb");
    assert_eq!(setup.file("dump.rdb", snapshot).start().run("BF.EXISTS k a"), "1");
}

#[test]
fn parameters_that_drive_time_have_limits() {
    let mut server = Server::start();
    server.run("BF.RESERVE k 1e-300 100").fails_with("at least 1e-24");
    server.run("CF.RESERVE k 100 ERROR 1e-12").fails_with("at least 1e-9");
    server.run("CMS.INITBYDIM k 1 1025").fails_with("[1, 1024]");
    server.run("TOPK.RESERVE k 1 1 1025 0.9").fails_with("[1, 1024]");
    server.run("TOPK.RESERVE k 10000001").fails_with("[1, 10000000]");
    server.run("TDIGEST.CREATE k COMPRESSION 1000001").fails_with("[1, 1000000]");
    assert_eq!(server.run("DBSIZE"), "0");
}

#[test]
fn memory_usage_is_what_the_server_is_charged() {
    let mut server = Server::start();
    let creations = [
        "BF.RESERVE K 0.01 3000000",
        "BF.RESERVE K 0.01 3000000 LAYOUT redisbloom",
        "CF.RESERVE K 3000000",
        "CMS.INITBYDIM K 300000 3",
        "TOPK.RESERVE K 5000",
    ];
    for (key, creation) in items("key", 0..9).zip(creations) {
        let before = server.used_memory();
        server.ok(creation.replace(" K ", &format!(" {key} ")));
        let (charged, reported) =
            (server.used_memory() - before, server.run(format!("MEMORY USAGE {key}")).int());
        // Only jemalloc rounds as we assume.
        let slack = if server.info("memory", "mem_allocator").contains("jemalloc") {
            100_000
        } else {
            reported / 4
        };
        assert!((charged - reported).abs() < slack, "{creation}: {reported} of {charged}");
    }
}

#[test]
fn info_counts_keys_and_bytes_back_to_zero() {
    let mut server = Server::start();
    server.pipeline(Traffic::new(3).take(4000));
    let loads = server.scandump("CF", "cf1", "loaded");
    server.pipeline(loads);
    server.pipeline(["COPY bf1 copy", "DEBUG RELOAD", "BF.RESERVE large 0.01 9000000"]);
    let total = |server: &mut Server, field: &str| -> i64 {
        ["bloom", "cuckoo", "cms", "topk", "tdigest"]
            .iter()
            .map(|name| server.stat("bf", &format!("bf_{name}_{field}")))
            .sum()
    };
    wait_until("what the reload replaced is freed", || {
        total(&mut server, "keys") == server.run("DBSIZE").int()
    });
    assert!(total(&mut server, "bytes") > 12_000_000 && server.stat("bf", "bf_bloom_growths") > 0);
    assert_eq!(server.info("bf", "bf_ironbloom_version"), env!("CARGO_PKG_VERSION"));

    server.ok("UNLINK large");
    wait_until("it is freed on another thread", || server.stat("memory", "lazyfreed_objects") > 0);
    server.ok("FLUSHALL ASYNC");
    wait_until("all is freed", || {
        total(&mut server, "keys") == 0 && total(&mut server, "bytes") == 0
    });
}

#[test]
fn an_array_that_the_server_could_not_save_is_refused() {
    let mut server = Server::start();
    if server.setup.version() < (7, 0) {
        for creation in
            ["CMS.INITBYDIM k 1100000000 1", "CF.RESERVE k 4300000000 LAYOUT redisbloom"]
        {
            server.run(creation).fails_with("snapshot format");
        }
    }
}
