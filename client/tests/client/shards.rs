//! One filter over many keys.

use ironbloom_client::{Error, shard_of};
use ironbloom_tests::{assert_rate, items};

use crate::*;

#[test]
fn the_choice_of_a_shard_never_changes() {
    let chosen = ["", "ada", "grace"].map(|item| shard_of(item.as_bytes(), 1000));
    assert_eq!(chosen, [986, 103, 873]);
}

#[test]
fn shards_keep_the_rate_and_need_not_grow() {
    let (mut server, client, filter) =
        with_filter(Blueprint { shards: 16, ..Blueprint::new(50_000, 0.01) });
    filter.add_all(items("a", 0..50_000)).unwrap();
    let found = filter.contains_many(items("b", 0..100_000)).unwrap();
    assert_rate(found.into_iter().filter(|&found| found).count(), 100_000, 0.01);
    for shard in 0..16 {
        assert_eq!(server.run(format!("BF.INFO {} FILTERS", shard_key(&client, shard))), "[1]");
    }
    assert_eq!(
        server.run(format!("BF.EXISTS {} a-7", shard_key(&client, shard_of(b"a-7", 16)))),
        "1"
    );
    server.run("BF.EXISTS k a-7").fails_with("WRONGTYPE");
}

#[test]
fn a_lost_shard_is_an_error_for_its_own_items() {
    let (mut server, client, filter) = with_filter(blueprint(4));
    let key = shard_key(&client, 2);
    server.ok(format!("DEL {key}"));
    let lost = Error::LostShard(key);
    for item in items("a", 0..40) {
        let expected =
            |answer| if shard_of(item.as_bytes(), 4) == 2 { Err(lost.clone()) } else { Ok(answer) };
        assert_eq!((filter.contains(&item), filter.add(&item)), (expected(false), expected(true)));
    }
    assert_eq!(client.download("k").unwrap_err(), lost);
    assert_eq!(client.open_with("k", MIRRORED).unwrap_err(), lost);
}

#[test]
fn open_filters_follow_a_change_in_the_number_of_shards() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    let mirror = client.open_with("k", MIRRORED).unwrap();
    for (step, shards) in [4, 9, 1, 2].into_iter().enumerate() {
        let (old, new) = (format!("old{step}"), format!("new{step}"));
        filter.add(&old).unwrap();
        let mut local = blueprint(shards).build().unwrap();
        local.insert_many(&[&new]).unwrap();
        client.upload("k", &local, IfExists::Replace).unwrap();
        assert_eq!(filter.contains_many([&old, &new]).unwrap(), [false, true]);
        await_mirror(&mirror, [&new], true);
        assert_eq!(server.run("DBSIZE").int() as usize, keys_of(shards));
    }
    assert_eq!((client.delete("k"), client.delete("k")), (Ok(true), Ok(false)));
    assert_eq!(server.run("DBSIZE"), "0");
}

#[test]
fn shards_that_outlive_their_manifest_are_left() {
    let (mut server, client, writer) = with_filter(blueprint(4));
    let reader = client.open_with("k", CONFIRMED).unwrap();
    reader.fill(None, || ["ada"]).unwrap();
    server.ok("DEL k");
    client.create("k", blueprint(2), IfExists::Fail).unwrap();
    writer.add("grace").unwrap();
    assert!(client.open("k").unwrap().contains("grace").unwrap());
    assert_eq!(reader.contains("grace"), Err(Error::Unconfirmed("k".into())));
}
