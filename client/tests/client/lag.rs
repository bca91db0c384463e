//! The promise of a mirror against an exact model, under writers and faults.
//!
//! Whatever happens, a lookup of an item that was acknowledged more than the lag ago gives "present"
//! or an error. Where the fault loses acknowledged adds, the filter is confirmed, and fills itself.

use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Instant;

use ironbloom_client::Error;
use ironbloom_tests::{Cluster, Setup};

use crate::*;

const PAUSE: Duration = Duration::from_millis(2);
/// A high rate, so that the server takes many a new item for known.
const LOOSE: f64 = 0.02;

#[derive(Default)]
struct Model {
    /// The source of truth holds the numbers below this one.
    stored: AtomicUsize,
    /// Each with a time after its acknowledgement, in that order.
    acknowledged: Mutex<Vec<(Instant, String)>>,
    /// The most acknowledged items that the mirror itself has been seen to have.
    mirrored: AtomicUsize,
    denied: Mutex<Vec<String>>,
    is_over: AtomicBool,
}

impl Model {
    fn write(&self, filter: &Filter) {
        let first = self.stored.fetch_add(5, SeqCst);
        let batch: Vec<_> = (first..first + 5).map(|number| number.to_string()).collect();
        if filter.add_all(&batch).is_ok() {
            let mut acknowledged = self.acknowledged.lock().unwrap();
            acknowledged.extend(batch.into_iter().map(|item| (Instant::now(), item)));
        }
    }

    /// Looks up the newest items that are due, and a sample of the older ones.
    fn read(&self, mirror: &Filter, may_ask_server: bool) {
        let acknowledged = self.acknowledged.lock().unwrap();
        let due = acknowledged.partition_point(|(time, _)| time.elapsed() > LAG);
        let sample =
            (0..due).rev().take(100).chain((0..due.min(100)).map(|_| fastrand::usize(..due)));
        let asked: Vec<_> = sample.map(|index| acknowledged[index].1.clone()).collect();
        drop(acknowledged);
        let found = match may_ask_server {
            true => mirror.contains_many(&asked).ok(),
            false => mirror
                .try_contains_many(&asked)
                .inspect(|_| _ = self.mirrored.fetch_max(due, SeqCst)),
        };
        let answered = asked.into_iter().zip(found.into_iter().flatten());
        self.denied
            .lock()
            .unwrap()
            .extend(answered.filter(|(_, found)| !found).map(|(item, _)| item));
    }

    fn refill(&self, filter: &Filter, blueprint: Blueprint) {
        let probes = (0..200).map(|number| number.to_string());
        if let Err(Error::Unconfirmed(_)) = filter.contains_many(probes) {
            // After a failure, the next probe finds it unconfirmed again.
            _ = filter.fill(Some(blueprint), || {
                (0..self.stored.load(SeqCst)).map(|number| number.to_string())
            });
        }
        thread::sleep(10 * PAUSE);
    }

    /// Waits until the mirror has answered for items that are added from now on.
    fn settle(&self) {
        let before = self.acknowledged.lock().unwrap().len();
        wait_until("the mirror has recovered", || self.mirrored.load(SeqCst) > before + 100);
    }

    fn repeat(&self, work: impl Fn()) {
        while !self.is_over.load(SeqCst) {
            work();
            thread::sleep(PAUSE);
        }
    }
}

/// `disturb` is given a function that waits for recovery, which it calls after each fault.
fn hold_to_promise(
    url: &str,
    shards: usize,
    confirmed: bool,
    disturb: impl FnOnce(&dyn Fn()) + Send,
) {
    let (model, blueprint) = (Model::default(), Blueprint { shards, ..Blueprint::new(200, LOOSE) });
    let patient = Client::connect(url).unwrap();
    patient.create("k", blueprint, IfExists::Fail).unwrap();
    let mirror = patient.open_with("k", OpenOptions { confirmed, ..MIRRORED }).unwrap();
    // The patient ones are still waiting when a stalled server wakes. The others have moved on.
    let writers = [patient.open("k").unwrap(), impatient(url).open("k").unwrap()];
    let filler = impatient(url).open_with("k", CONFIRMED).unwrap();
    let outcome = thread::scope(|scope| {
        for writer in &writers {
            scope.spawn(|| model.repeat(|| model.write(writer)));
        }
        scope.spawn(|| model.repeat(|| model.read(&mirror, false)));
        scope.spawn(|| model.repeat(|| model.read(&mirror, true)));
        if confirmed {
            scope.spawn(|| model.repeat(|| model.refill(&filler, blueprint)));
        }
        let faults = scope.spawn(|| {
            model.settle();
            disturb(&|| model.settle());
        });
        let outcome = faults.join();
        model.is_over.store(true, SeqCst);
        outcome
    });
    assert_eq!(*model.denied.lock().unwrap(), [""; 0]);
    outcome.unwrap();
    let all = model.acknowledged.into_inner().unwrap();
    // The readers only sampled.
    await_mirror(&mirror, all.into_iter().map(|(_, item)| item), true);
}

#[test]
fn through_kills_and_stalls_of_a_server_that_loses_nothing() {
    let mut server = Setup::default().config("appendonly yes\nappendfsync no").start();
    hold_to_promise(&server.url(), 1, false, |settle| {
        for _ in 0..2 {
            server.restart();
            settle();
            server.signal("STOP");
            thread::sleep(4 * LAG);
            server.signal("CONT");
            settle();
        }
    });
}

#[test]
fn through_kills_and_evictions_that_lose_adds() {
    let mut server = Server::start();
    hold_to_promise(&server.url(), 3, true, |settle| {
        server.ok("SAVE");
        settle();
        server.restart();
        settle();
        for pattern in ["k:*:1", "k"] {
            let key = server.run(format!("KEYS {pattern}")).list()[0].to_string();
            server.ok(format!("UNLINK {key}"));
            settle();
        }
    });
}

#[test]
fn through_resharding() {
    let mut cluster = Cluster::start(3, 0);
    hold_to_promise(&cluster.nodes[0].url(), 12, false, |settle| {
        let placement = Client::connect(&cluster.nodes[0].url()).unwrap().placement("k").unwrap();
        for key in placement.keys()[..4].iter().map(|key| str::from_utf8(key).unwrap()).chain(["k"])
        {
            cluster.move_slot_of(key);
        }
        settle();
    });
}

/// The primary that has the key `k`, and its replica, once that may take over.
fn pair_with_key(cluster: &mut Cluster) -> [&mut Server; 2] {
    let primary = cluster.owner("k");
    let port = cluster.nodes[primary].port.to_string();
    let mut replica = None;
    wait_until("it has a replica", || {
        replica = cluster.nodes.iter_mut().position(|node| {
            node.info("replication", "master_port") == port
                && node.info("replication", "master_link_status") == "up"
        });
        replica.is_some()
    });
    cluster.nodes.get_disjoint_mut([primary, replica.unwrap()]).unwrap()
}

fn await_promotion(replica: &mut Server) {
    wait_until("the replica has taken over", || replica.info("replication", "role") == "master");
}

#[test]
fn through_a_planned_failover() {
    let mut cluster = Cluster::start(3, 1);
    hold_to_promise(&cluster.nodes[0].url(), 1, false, |settle| {
        let [_, replica] = pair_with_key(&mut cluster);
        wait_until("the replica has taken over", || {
            // The primaries do not vote for a replica that they have yet to hear of.
            replica.run("CLUSTER FAILOVER");
            thread::sleep(LAG);
            replica.info("replication", "role") == "master"
        });
        settle();
    });
}

#[test]
fn through_the_failover_of_a_primary_that_dies() {
    let mut cluster = Cluster::start(3, 1);
    hold_to_promise(&cluster.nodes[0].url(), 6, true, |settle| {
        let [primary, replica] = pair_with_key(&mut cluster);
        primary.kill();
        await_promotion(replica);
        settle();
    });
}

#[test]
fn through_the_failover_of_a_primary_that_stalls_and_wakes() {
    let mut cluster = Cluster::start(3, 1);
    hold_to_promise(&cluster.nodes[0].url(), 1, true, |settle| {
        let [primary, replica] = pair_with_key(&mut cluster);
        primary.signal("STOP");
        await_promotion(replica);
        wait_until("the successor is confirmed", || !replica.run("BF.LOOKUP k 0").is_error());
        thread::sleep(2 * LAG);
        primary.signal("CONT");
        settle();
    });
}
