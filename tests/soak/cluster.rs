//! Three primaries and three replicas, under writes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use ironbloom_tests::{Cluster, Command, Reply, Setup, wait_until};

use crate::ledger::{Ledger, creations};

const TAGS: usize = 40;

fn eventually(ports: &[u16], command: &Command) -> Reply {
    let mut reply = None;
    wait_until("the cluster answers", || {
        reply = Cluster::route(ports, command);
        reply.is_some()
    });
    reply.unwrap().0.ok()
}

/// Writes during `disturb` and a little after. With `waits`, only a write that a replica has
/// confirmed counts as acknowledged.
fn under_writes(waits: bool, disturb: impl FnOnce(&mut Cluster)) {
    let (mut cluster, mut ledger) = (Cluster::start(3, 1), Ledger::new(TAGS));
    let (ports, is_over) = (cluster.ports(), AtomicBool::new(false));
    (0..TAGS).flat_map(creations).for_each(|creation| drop(eventually(&ports, &creation)));
    let send = |command: &Command| {
        let (reply, mut client) = Cluster::route(&ports, command)?;
        (!waits || client.try_run("WAIT 1 5").ok()? == "1").then_some(reply)
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            // Bounded, so that a failure below ends the test. Each write takes a connection.
            for _ in (0..100_000).take_while(|_| !is_over.load(Relaxed)) {
                ledger.write(send);
                thread::sleep(Duration::from_micros(500));
            }
        });
        thread::sleep(Duration::from_secs(1));
        disturb(&mut cluster);
        thread::sleep(Duration::from_secs(1));
        is_over.store(true, Relaxed);
    });
    ledger.check(|command| eventually(&ports, command));
    assert!(ledger.acknowledged.len() > 300);
    println!("{} writes kept", ledger.acknowledged.len());
}

#[test]
fn resharding_loses_nothing() {
    under_writes(false, |cluster| {
        let [from, to] = [0, 1].map(|node| cluster.nodes[node].run("CLUSTER MYID"));
        let (port, keys) = (cluster.nodes[0].port, cluster.nodes[0].run("DBSIZE").int());
        cluster.manage(&format!(
            "reshard 127.0.0.1:{port} --cluster-from {from} --cluster-to {to} --cluster-slots 3000"
        ));
        assert!(cluster.nodes[0].run("DBSIZE").int() < keys);
    });
}

#[test]
fn a_killed_primary_loses_nothing_that_wait_confirmed() {
    under_writes(true, |cluster| {
        cluster.nodes[0].kill();
        wait_until("a replica takes over", || {
            cluster.nodes[3..].iter_mut().any(|node| node.info("replication", "role") == "master")
        });
    });
}

/// Valkey sends the keys as AOF commands. Redis 8 has a migration of its own.
#[test]
fn atomic_slot_migration_loses_nothing() {
    let setup = Setup::default();
    if setup.version() < (8, 4) {
        return;
    }
    under_writes(false, |cluster| {
        let target = cluster.nodes[1].run("CLUSTER MYID");
        match setup.is_valkey() {
            true => {
                cluster.nodes[0].ok(format!("CLUSTER MIGRATESLOTS SLOTSRANGE 0 5460 NODE {target}"))
            }
            false => cluster.nodes[1].ok("CLUSTER MIGRATION IMPORT 0 5460"),
        };
        wait_until("the slots have moved", || cluster.nodes[0].run("BF.CARD {3}bloom").is_error());
    });
}
