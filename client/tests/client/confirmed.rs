//! Filling, and confirmed lookups.

use ironbloom_client::{BloomOptions, Error};
use ironbloom_tests::items;

use crate::*;

fn unconfirmed<T>() -> Result<T, Error> {
    Err(Error::Unconfirmed("k".into()))
}

#[test]
fn a_crash_that_loses_adds_denies_nobody() {
    for max_lag in [None, Some(LAG)] {
        let mut server = Server::start();
        let options = OpenOptions { max_lag, confirmed: true };
        let users = Client::connect(&server.url()).unwrap().open_with("k", options).unwrap();
        assert_eq!(users.contains("a-0"), unconfirmed());
        assert_eq!(users.fill(None, || ["a-0"]), Err(Error::Missing("k".into())));
        assert_eq!(users.fill(Some(blueprint(1)), || items("a", 0..1000)), Ok(1000));
        server.ok("SAVE");
        users.add_all(items("a", 1000..2000)).unwrap();
        server.restart();
        wait_until("the loss shows", || {
            let answer = users.contains("a-1999");
            assert_ne!(answer, Ok(false));
            answer == unconfirmed()
        });
        users.fill(None, || items("a", 0..2000)).unwrap();
        assert_eq!(users.contains_many(["a-1999", "b"]).unwrap(), [true, false]);
        wait_until("a mirror answers again", || users.is_mirrored() == max_lag.is_some());
    }
}

#[test]
fn a_filter_that_is_replaced_during_a_fill_is_not_confirmed() {
    for (before, after) in [(1, 1), (1, 3), (3, 1), (3, 3)] {
        let (_server, client, _) = with_filter(blueprint(before));
        let users = client.open_with("k", CONFIRMED).unwrap();
        let outcome = users.fill(None, || {
            client.create("k", blueprint(after), IfExists::Replace).unwrap();
            ["ada"]
        });
        assert_eq!(
            (outcome, users.contains("grace")),
            (Err(Error::Changed("k".into())), unconfirmed())
        );
    }
}

#[test]
fn a_fill_brings_a_lost_shard_back() {
    let (mut server, client, _) = with_filter(blueprint(4));
    let users = client.open_with("k", CONFIRMED).unwrap();
    users.fill(None, || items("a", 0..100)).unwrap();
    server.ok(format!("DEL {}", shard_key(&client, 1)));
    assert_eq!(users.contains_many(items("a", 0..100)), unconfirmed());
    users.fill(Some(blueprint(1)), || items("a", 0..100)).unwrap();
    assert_eq!(users.contains_many(items("a", 0..100)), Ok(vec![true; 100]));
}

#[test]
fn deleting_withdraws_a_confirmation_on_a_server_that_is_out_of_memory() {
    for shards in [1, 3] {
        let (mut server, client, _) = with_filter(blueprint(shards));
        let users = client.open_with("k", CONFIRMED).unwrap();
        users.fill(None, || ["ada"]).unwrap();
        server.ok("CONFIG SET maxmemory 1");
        assert_eq!(users.add("grace").unwrap_err().code(), Some("OOM"));
        assert_eq!(client.delete("k"), Ok(true));
        assert_eq!(server.run("DBSIZE"), "0");
        assert_eq!(users.contains("grace"), unconfirmed());
    }
}

#[test]
fn a_mirror_knows_at_once_that_its_own_add_was_refused() {
    let options = BloomOptions { nonscaling: true, ..BloomOptions::new(10, ERROR) };
    let (_server, client, _) = with_filter(Blueprint { options, shards: 1 });
    let users = client.open_with("k", OpenOptions { confirmed: true, ..MIRRORED }).unwrap();
    users.fill(None, || items("a", 0..10)).unwrap();
    await_mirror(&users, items("a", 0..10), true);
    assert_eq!(users.add("b"), Err(Error::Server("ERR non scaling filter is full".into())));
    assert_eq!(users.contains("b"), unconfirmed());
}
