//! Every value is the same after every way of storing it, and stays so under further writes.

use ironbloom_tests::{Command, Server, Setup, Traffic, items};

use crate::fixture;

fn busy(setup: Setup) -> Server {
    let mut server = setup.start();
    server.pipeline(Traffic::new(1).take(3000));
    server.ok("CF.RESERVE empty 100 LAYOUT redisbloom");
    server.ok("BF.RESERVE large 0.001 2000000 EX 9000");
    server.ones("BF.MADD large", items("item", 0..2000));
    for (family, key) in [("BF", "large"), ("CF", "cf0")] {
        server.ok("CF.ADD cf0 item");
        let loads = server.scandump(family, key, &format!("half-{key}"));
        server.pipeline(&loads[..loads.len() - 1]);
    }
    server
}

fn keys(server: &mut Server) -> Vec<String> {
    let keys: Vec<_> = server.run("KEYS *").list().iter().map(ToString::to_string).collect();
    assert!(keys.len() > 25);
    keys
}

#[test]
fn a_snapshot_gives_the_same_values() {
    let mut server = busy(Setup::default());
    let before = server.digest();
    server.ok("SAVE");
    server.restart();
    assert_eq!(server.digest(), before);
    server.run("BF.EXISTS half-large item-1").fails_with("incomplete");
}

#[test]
fn an_aof_gives_the_same_values_before_and_after_a_rewrite() {
    for preamble in ["yes", "no"] {
        let config = format!("appendonly yes\nappendfsync no\naof-use-rdb-preamble {preamble}");
        let mut server =
            busy(Setup::default().config(config).settings("bf-initial-size 9 cf-bucket-size 3"));
        for rewrites in [false, true] {
            if rewrites {
                server.rewrite_aof();
                server.pipeline(Traffic::new(2).take(500));
            }
            let before = server.digest();
            server.restart();
            assert_eq!(server.digest(), before, "preamble {preamble}, rewritten {rewrites}");
            assert!(server.run("TTL large").int() > 8000);
        }
    }
}

#[test]
fn dump_and_copy_give_the_same_values() {
    let mut server = busy(Setup::default());
    for key in keys(&mut server) {
        let payload = server.ok(format!("DUMP {key}"));
        server.ok(Command::new("RESTORE restored 0").arg(payload.bytes()).arg("REPLACE"));
        assert_eq!(server.run(format!("COPY {key} copied REPLACE")), "1");
        server.ok(format!("PERSIST {key}"));
        server.ok("PERSIST copied");
        let original = server.digest_of(&key);
        assert_eq!(
            [server.digest_of("restored"), server.digest_of("copied")],
            [&*original; 2],
            "{key}"
        );
    }
}

/// Without this, every comparison of digests would pass.
#[test]
fn the_digest_sees_the_contents() {
    let mut server = Server::start();
    let writes = [
        ["BF.RESERVE K 0.01 100", "BF.ADD K V"],
        ["BF.RESERVE K 0.01 100 LAYOUT redisbloom", "BF.ADD K V"],
        ["CF.RESERVE K 100", "CF.ADD K V"],
        ["CMS.INITBYDIM K 100 2", "CMS.INCRBY K V 1"],
        ["TOPK.RESERVE K 3", "TOPK.ADD K V"],
        ["TDIGEST.CREATE K", "TDIGEST.ADD K 0 V 9"],
    ];
    for commands in writes {
        server.ok("FLUSHALL");
        let digests = [("a", "1"), ("b", "2"), ("c", "1")].map(|(key, value)| {
            server.pipeline(commands.map(|command| {
                command.replace(" K", &format!(" {key}")).replace(" V", &format!(" {value}"))
            }));
            server.digest_of(key)
        });
        assert!(digests[0] != digests[1] && digests[0] == digests[2], "{commands:?}");
    }
}

/// The file was saved by version 0.1.0 on Redis 6.2, and never changes.
#[test]
fn the_first_native_snapshot_opens_whole() {
    let mut server = Setup::default().file("dump.rdb", fixture("native-v1.rdb")).start();
    for lookup in ["BF.MEXISTS grown", "BF.MEXISTS seeded", "CF.MEXISTS cuckoo"] {
        assert_eq!(server.ones(lookup, items("item", 0..2000)), 2000);
        assert!(server.ones(lookup, items("other", 0..2000)) < 40);
    }
    assert_eq!(server.run("CF.COUNT cuckoo same"), "10");
    assert_eq!(server.run("BF.INFO window WINDOW"), "[315360000]");
    server.run("BF.CARD half").fails_with("incomplete");
}
