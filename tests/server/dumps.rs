//! A dump either fails while it is being taken, or loads with its items and its error rate.

use ironbloom_tests::{Client, Command, Reply, Server, Setup, assert_rate, items};

use crate::replication::{assert_follows, contrary_replica};

const LAYOUTS: [&str; 2] = ["native", "redisbloom"];

/// A dump of the key `live` that the test takes step by step.
struct Dump {
    family: &'static str,
    cursor: i64,
    loads: Vec<Command>,
}

impl Dump {
    fn begin(client: &mut Client, family: &'static str) -> Self {
        let mut dump = Self { family, cursor: 0, loads: Vec::new() };
        dump.step(client).ok();
        dump
    }

    fn step(&mut self, client: &mut Client) -> Reply {
        let reply = client.run(format!("{}.SCANDUMP live {}", self.family, self.cursor));
        if !reply.is_error() {
            self.cursor = reply.list()[0].int();
            // Exact in clients that read numbers as doubles.
            assert!(self.cursor < 1 << 53);
            if self.cursor != 0 {
                let load = Command::new(format!("{}.LOADCHUNK copy {}", self.family, self.cursor));
                self.loads.push(load.arg(reply.list()[1].bytes()));
            }
        }
        reply
    }

    /// Takes the rest, each chunk on a new connection as redis-cli would, and loads it as `copy`.
    fn finish(mut self, server: &mut Server) {
        while self.cursor != 0 {
            self.step(&mut server.connect()).ok();
        }
        server.ok("DEL copy");
        self.loads.iter().for_each(|load| drop(server.ok(load)));
    }
}

#[test]
fn it_fails_once_the_key_holds_another_value() {
    let swaps = [
        &["RENAME next live"][..],
        &["COPY next live REPLACE"],
        &["DEBUG RELOAD"],
        &["REPLICAOF 127.0.0.1 1", "REPLICAOF NO ONE"],
    ];
    for layout in LAYOUTS {
        let mut server = Setup::default().settings(&format!("bf-layout {layout}")).start();
        for (family, swap) in ["BF", "CF"].into_iter().flat_map(|f| swaps.map(|swap| (f, swap))) {
            server.ok("FLUSHALL");
            server.ones(&format!("{family}.INSERT live ITEMS"), items("old", 0..50));
            server.ones(&format!("{family}.INSERT next ITEMS"), items("new", 0..50));
            let mut first = server.connect();
            let mut stale = Dump::begin(&mut first, family);
            swap.iter().for_each(|command| drop(server.ok(command)));
            // Another client's dump of the new value must not lend it a way on.
            let fresh = Dump::begin(&mut server, family);
            stale.step(&mut first).fails_with("dump it again");
            fresh.finish(&mut server);
            assert_eq!(server.digest_of("copy"), server.digest_of("live"), "{layout} {swap:?}");
        }
    }
}

#[test]
fn a_script_can_copy_a_filter() {
    let script = "local cursor = 0
        repeat
            local reply = redis.call('BF.SCANDUMP', KEYS[1], cursor)
            cursor = reply[1]
            if cursor ~= 0 then redis.call('BF.LOADCHUNK', KEYS[2], tostring(cursor), reply[2]) end
        until cursor == 0";
    let mut server = Server::start();
    server.ok("BF.INSERT live CAPACITY 2000000 ITEMS a");
    server.ok(Command::new("EVAL").arg(script).args(["2", "live", "copy"]));
    assert_eq!(server.digest_of("copy"), server.digest_of("live"));
}

#[test]
fn a_native_cursor_names_its_dump_across_a_restart() {
    let mut server = Server::start();
    server.pipeline(["BF.ADD live saved", "SAVE", "BF.ADD live lost"]);
    let mut stale = Dump::begin(&mut server, "BF");
    server.restart();
    Dump::begin(&mut server, "BF");
    stale.step(&mut server).fails_with("dump it again");
}

#[test]
fn a_cuckoo_filter_that_changes_fails_its_dump() {
    let mut server = Server::start();
    for layout in LAYOUTS {
        for write in ["CF.ADD live b", "CF.DEL live a"] {
            server.pipeline(["DEL live".into(), format!("CF.RESERVE live 1000 LAYOUT {layout}")]);
            server.ok("CF.ADD live a");
            let mut dump = Dump::begin(&mut server, "CF");
            server.ok(write);
            dump.step(&mut server).fails_with("changed");
        }
    }
}

#[test]
fn a_bloom_filter_under_adds_keeps_its_items_and_its_rate_on_replicas_too() {
    let (mut server, mut replica) = (Server::start(), contrary_replica());
    replica.follow(&mut server);
    for (layout, capacity) in LAYOUTS.into_iter().flat_map(|l| [(l, 100_000), (l, 2000)]) {
        server.pipeline([
            "DEL live".into(),
            format!("BF.RESERVE live 0.01 {capacity} LAYOUT {layout}"),
        ]);
        server.ones("BF.MADD live", items("old", 0..100));
        let early = Dump::begin(&mut server.connect(), "BF");
        server.ones("BF.MADD live", items("meanwhile", 0..50_000));
        let late = Dump::begin(&mut server.connect(), "BF");
        for (dump, meanwhile) in [(early, 0), (late, 50_000)] {
            dump.finish(&mut server);
            assert_eq!(server.ones("BF.MEXISTS copy", items("old", 0..100)), 100);
            assert_eq!(server.ones("BF.MEXISTS copy", items("meanwhile", 0..meanwhile)), meanwhile);
            server.ones("BF.MADD copy", items("later", 0..100_000));
            assert_rate(server.ones("BF.MEXISTS copy", items("other", 0..100_000)), 100_000, 0.01);
            assert_follows(&mut replica, &mut server);
        }
    }
}

#[test]
fn a_lost_reply_can_be_asked_for_again_and_abandoned_dumps_take_bounded_memory() {
    let mut server = Server::start();
    for layout in LAYOUTS {
        server.pipeline(["DEL live".into(), format!("BF.INSERT live LAYOUT {layout} ITEMS a")]);
        let mut dump = Dump::begin(&mut server, "BF");
        server.ok(format!("BF.SCANDUMP live {}", dump.cursor));
        dump.step(&mut server.connect()).ok();
        dump.finish(&mut server);
        assert_eq!(server.digest_of("copy"), server.digest_of("live"));
    }
    server.ok("BF.ADD other a");
    let before = server.used_memory();
    server.pipeline(vec!["BF.SCANDUMP other 0"; 30_000]);
    assert!(server.used_memory() - before < 3 << 20);
}

#[test]
fn a_filter_of_very_many_tables_can_be_dumped() {
    const TABLES: u64 = 50_000;
    let mut server = Server::start();
    // One item, and tables of two buckets of two slots, in RedisBloom's layout.
    let header = [1, 2, 0, TABLES, 2 | 20 << 16 | 1 << 32].map(u64::to_le_bytes).concat();
    server.ok(Command::new("CF.LOADCHUNK live 1").arg(&header[..38]));
    let slots = vec![0_u8; 4 * TABLES as usize];
    server.ok(Command::new("CF.LOADCHUNK live").arg(1 + slots.len()).arg(slots));
    let mut dump = Dump::begin(&mut server, "CF");
    assert_eq!(dump.step(&mut server).list()[1].bytes(), [0; 4]);
}
