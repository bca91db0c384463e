//! What a sharded filter leaves behind, whenever its publisher dies or is overtaken.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use ironbloom_client::redis::cmd;
use ironbloom_client::{Error, Shards, interruptible};

use crate::relay::{Way, relay};
use crate::*;

/// Three shards, their manifest and the ledger.
const KEYS: usize = 5;

fn holding(item: &str) -> Shards {
    let mut local = blueprint(3).build().unwrap();
    local.insert_many(&[item]).unwrap();
    local
}

fn lasting_keys(server: &mut Server) -> usize {
    let keys = server.ok("KEYS *");
    keys.list().iter().filter(|key| server.ok(format!("TTL {key}")).int() < 0).count()
}

/// A client whose requests from the number `at` on need the leave of `act`, which is told their count.
fn disturbed(
    server: &Server,
    at: usize,
    act: impl Fn(usize) -> bool + Send + Sync + 'static,
) -> Client {
    let requests = AtomicUsize::new(0);
    impatient(&relay(server.port, move |way, _| {
        way == Way::ToClient || requests.fetch_add(1, SeqCst).checked_sub(at).is_none_or(&act)
    }))
}

#[test]
fn what_a_kill_leaves_expires_or_goes_with_the_next_change() {
    let (mut server, client, _) = with_filter(blueprint(3));
    let mut most_left = 0;
    for requests in 8.. {
        client.upload("k", &holding("old"), IfExists::Replace).unwrap();
        // To the server, a client that is cut off and gives up is one that was killed.
        let doomed = disturbed(&server, requests, |_| false);
        let outcome =
            interruptible(|| true, || doomed.upload("k", &holding("new"), IfExists::Replace));
        let found = client.open("k").unwrap().contains_many(["old", "new"]).unwrap();
        assert!(found[0] != found[1]);
        let keys = client.placement("k").unwrap().keys().to_vec();
        assert!(keys.iter().all(|key| client.read("k", cmd("TTL").arg(key)) == Ok(-1)));
        most_left = most_left.max(lasting_keys(&mut server) - KEYS);

        if requests % 2 == 0 {
            client.upload("k", &holding("again"), IfExists::Replace).unwrap();
            assert_eq!(lasting_keys(&mut server), KEYS);
        }
        assert_eq!((client.delete("k"), lasting_keys(&mut server)), (Ok(true), 0));
        if outcome.is_ok() {
            break;
        }
    }
    assert_eq!(most_left, 3, "some kill came while shards had no TTL");
}

#[test]
fn of_two_publishers_one_wins_whole_and_nothing_else_is_left() {
    let (mut server, client, _) = with_filter(blueprint(3));
    for if_exists in [IfExists::Fail, IfExists::Replace] {
        for requests in 1..24 {
            client.delete("k").unwrap();
            let rival = client.clone();
            let outcome = disturbed(&server, requests, move |since| {
                if since == 0 {
                    _ = rival.upload("k", &holding("rival"), if_exists);
                }
                true
            })
            .upload("k", &holding("own"), if_exists);
            let found = client.open("k").unwrap().contains_many(["own", "rival"]).unwrap();
            match (outcome, if_exists) {
                (Ok(()), IfExists::Fail) => assert_eq!(found, [true, false]),
                (Ok(()), IfExists::Replace) => assert!(found[0] != found[1]),
                (Err(Error::Exists(_)), IfExists::Fail)
                | (Err(Error::Changed(_)), IfExists::Replace) => assert_eq!(found, [false, true]),
                other => panic!("{other:?} after {requests} requests"),
            }
            assert_eq!(
                (server.ok("DBSIZE").int() as usize, lasting_keys(&mut server)),
                (KEYS, KEYS)
            );
        }
    }
}

#[test]
fn shards_go_even_if_their_manifest_or_the_ledger_was_lost() {
    let (mut server, client, _) = with_filter(blueprint(3));
    for lost in ["k", "k:ledger:0000000000000000"] {
        assert_eq!(server.ok(format!("DEL {lost}")), "1");
        client.create("k", blueprint(3), IfExists::Replace).unwrap();
        assert_eq!(lasting_keys(&mut server), KEYS);
    }
}
