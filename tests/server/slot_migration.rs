//! Moving a slot to a node whose limits are lower than its keys need.

use ironbloom_tests::{Cluster, Command, Server, Setup, wait_until};

/// A key of each type, of 1 to 3 MB. All are in one slot.
const KEYS: [(&str, &str, &str); 9] = [
    ("{t}bloom", "BF.RESERVE K 0.01 2000000", "BF.ADD K a"),
    ("{t}their-bloom", "BF.RESERVE K 0.01 2000000 LAYOUT redisbloom", "BF.ADD K a"),
    ("{t}window", "BF.RESERVE K 0.01 2000000 WINDOW 9000", "BF.ADD K a"),
    ("{t}cuckoo", "CF.RESERVE K 1000000", "CF.ADD K a"),
    ("{t}their-cuckoo", "CF.RESERVE K 2000000 LAYOUT redisbloom", "CF.ADD K a"),
    ("{t}count-min", "CMS.INITBYDIM K 100000 5", "CMS.INCRBY K a 1"),
    ("{t}top-k", "TOPK.RESERVE K 10 50000 5 0.9", "TOPK.ADD K a"),
    ("{t}t-digest", "TDIGEST.CREATE K COMPRESSION 10000", "TDIGEST.ADD K 1 2 3"),
    ("{t}half-loaded", "", ""),
];

struct Move {
    cluster: Cluster,
    slot: i64,
    source: usize,
    target: usize,
}

impl Move {
    fn prepare(setup: Setup) -> Self {
        let mut cluster = Cluster::of(setup, 3, 0);
        let source = cluster.owner("{t}");
        let node = &mut cluster.nodes[source];
        for (key, creation, write) in KEYS {
            if creation.is_empty() {
                let header = node.scandump("BF", "{t}bloom", key).swap_remove(0);
                node.ok(header);
            } else {
                node.ok(creation.replace(" K ", &format!(" {key} ")));
                node.ok(write.replace(" K ", &format!(" {key} ")));
            }
        }
        let slot = node.ok("CLUSTER KEYSLOT {t}").int();
        Self { cluster, slot, source, target: (source + 1) % 3 }
    }

    fn source(&mut self) -> &mut Server {
        &mut self.cluster.nodes[self.source]
    }

    fn target(&mut self) -> &mut Server {
        &mut self.cluster.nodes[self.target]
    }

    fn start_atomically(&mut self) {
        let (slot, target) = (self.slot, self.target().ok("CLUSTER MYID"));
        if self.source().setup.is_valkey() {
            self.source()
                .ok(format!("CLUSTER MIGRATESLOTS SLOTSRANGE {slot} {slot} NODE {target}"));
        } else {
            self.target().ok(format!("CLUSTER MIGRATION IMPORT {slot} {slot}"));
        }
    }

    /// Whether the target has the slot in the end.
    fn finishes(&mut self) -> bool {
        let is_valkey = self.source().setup.is_valkey();
        let mut has_moved = false;
        wait_until("the migration ends", || {
            has_moved = !self.target().run("EXISTS {t}").is_error();
            has_moved
                || is_valkey
                    && self.source().ok("CLUSTER GETSLOTMIGRATIONS").to_string().contains("failed")
        });
        has_moved
    }

    /// Leaves the target `room` bytes.
    fn lower_maxmemory(&mut self, room: i64) {
        let used = self.target().stat("memory", "used_memory");
        self.target().ok(format!("CONFIG SET maxmemory {}", used + room));
    }
}

fn has_atomic_migration() -> bool {
    let setup = Setup::default();
    setup.version() >= if setup.is_valkey() { (9, 0) } else { (8, 4) }
}

fn digests(node: &mut Server) -> Vec<String> {
    KEYS.iter().map(|(key, ..)| node.digest_of(key)).collect()
}

#[test]
fn every_type_arrives_past_the_limit_for_a_key() {
    if !has_atomic_migration() {
        return;
    }
    let mut moving = Move::prepare(Setup::default());
    let before = digests(moving.source());
    moving.target().config_set("bf-max-key-bytes", "1kb").ok();
    moving.start_atomically();
    assert!(moving.finishes());
    assert_eq!(digests(moving.target()), before);

    // The slot is now the target's own, and its clients are held to the limit.
    let payload = moving.target().ok("DUMP {t}count-min");
    assert!(moving.target().run(Command::new("RESTORE {t}new 0").arg(payload.bytes())).is_error());
    assert!(moving.target().run("COPY {t}bloom {t}new").is_error());
}

#[test]
fn writes_during_the_migration_arrive_too() {
    if !has_atomic_migration() {
        return;
    }
    // With busy IO threads, Valkey 9.1 garbles a migration under writes, even of its own types.
    let setup = Setup::default();
    let mut moving = Move::prepare(if setup.is_valkey() { setup.io_threads(1) } else { setup });
    moving.target().config_set("bf-max-key-bytes", "1kb").ok();
    // A slow snapshot leaves time for the writes.
    moving.source().ok("CONFIG SET rdb-key-save-delay 100000");
    let payload = moving.source().ok("DUMP {t}count-min");
    let forks = moving.source().stat("stats", "total_forks");
    moving.start_atomically();
    wait_until("the snapshot starts", || moving.source().stat("stats", "total_forks") > forks);
    let writes = [
        ("{t}copy", Command::new("COPY {t}bloom {t}copy")),
        ("{t}restored", Command::new("RESTORE {t}restored 0").arg(payload.bytes())),
        ("{t}reserved", Command::new("CF.RESERVE {t}reserved 100000")),
    ];
    // A write that comes too late is redirected, and so was never accepted.
    let accepted = writes.map(|(key, write)| (key, !moving.source().run(write).is_error()));
    assert!(moving.finishes());
    for (key, is_accepted) in accepted {
        assert_eq!(
            moving.target().ok(format!("EXISTS {key}")).int(),
            i64::from(is_accepted),
            "{key}"
        );
    }
}

#[test]
fn a_low_maxmemory_loses_nothing() {
    if !has_atomic_migration() {
        return;
    }
    // Room for all of the keys but not for a payload beside them, and room for hardly any.
    for room in [24 << 20, 2 << 20] {
        let mut moving = Move::prepare(Setup::default().config("rdbcompression no"));
        let before = digests(moving.source());
        moving.lower_maxmemory(room);
        moving.start_atomically();
        // Valkey gives up by itself when the target is full.
        let owner = if moving.finishes() { moving.target() } else { moving.source() };
        assert_eq!(digests(owner), before);
    }
}

#[test]
fn a_key_that_migrate_cannot_move_stays_at_its_source() {
    let mut moving = Move::prepare(Setup::default());
    let (slot, port, before) = (moving.slot, moving.target().port, digests(moving.source()));
    let (source, target) = (moving.source().ok("CLUSTER MYID"), moving.target().ok("CLUSTER MYID"));
    moving.target().ok(format!("CLUSTER SETSLOT {slot} IMPORTING {source}"));
    moving.source().ok(format!("CLUSTER SETSLOT {slot} MIGRATING {target}"));
    moving.lower_maxmemory(512 << 10);
    for (key, ..) in KEYS {
        moving.source().run(format!("MIGRATE 127.0.0.1 {port} {key} 0 60000")).fails_with("Target");
    }
    assert_eq!(digests(moving.source()), before);
    assert_eq!(moving.target().ok(format!("CLUSTER COUNTKEYSINSLOT {slot}")), "0");
}
