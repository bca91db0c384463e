//! Routing in a cluster.

use ironbloom_client::redis::cmd;
use ironbloom_tests::{Cluster, items};

use crate::*;

#[test]
fn shards_spread_over_a_cluster_that_is_found_through_any_node() {
    let mut cluster = Cluster::start(3, 0);
    let client = Client::connect(&cluster.nodes[2].url()).unwrap();
    assert!(client.is_cluster());
    for (key, shards) in [("k", 1), ("odd}{key", 1), ("{tag}k", 2), ("k", 64)] {
        let mut local = blueprint(shards).build().unwrap();
        local.insert_many(&["uploaded"]).unwrap();
        client.upload(key, &local, IfExists::Replace).unwrap();
        let filter = client.open(key).unwrap();
        assert_eq!(filter.add_all(items("a", 0..20_000)), Ok(20_000));
        let copy = client.download(key).unwrap();
        assert!(copy.contains("uploaded") && copy.contains("a-19999") && !copy.contains("b"));
    }
    let sizes = client.run_on_primaries::<usize>(&cmd("DBSIZE")).unwrap();
    assert!(sizes.len() == 3 && sizes.iter().all(|(_, keys)| *keys > 0));
    assert_eq!(sizes.iter().map(|(_, keys)| keys).sum::<usize>(), 1 + (2 + 2) + (64 + 2));
    assert!(
        cluster.nodes.iter_mut().all(|node| node.info("errorstats", "errorstat_MOVED").is_empty())
    );

    // A user who may not read the map of slots is led by redirections alone.
    for node in &mut cluster.nodes {
        node.ok("ACL SETUSER app on >secret ~k* +@all -cluster");
    }
    let led = Client::connect(&format!("redis://app:secret@127.0.0.1:{}", cluster.nodes[0].port));
    let found = led.unwrap().open("k").unwrap().contains_many(items("a", 0..1000));
    assert_eq!(found, Ok(vec![true; 1000]));
}

#[test]
fn a_key_is_followed_into_a_slot_that_is_half_moved() {
    let mut cluster = Cluster::start(3, 0);
    let client = Client::connect(&cluster.nodes[0].url()).unwrap();
    client.create("k", blueprint(1), IfExists::Fail).unwrap();
    let (filter, mirror) = (client.open("k").unwrap(), client.open_with("k", MIRRORED).unwrap());
    cluster.begin_moving("k");
    assert!(filter.add("ada").unwrap() && filter.contains("ada").unwrap());
    await_mirror(&mirror, ["ada"], true);
}
