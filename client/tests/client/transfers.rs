//! Uploads and downloads.

use std::ops::ControlFlow;

use ironbloom_client::{Bloom, BloomOptions, Error, Layout, Shards};
use ironbloom_tests::{Setup, items};

use crate::*;

/// Large enough for several parts in each shard.
fn large(layout: Layout, shards: usize) -> Shards {
    let options = BloomOptions { layout, ..BloomOptions::new(500_000, ERROR) };
    let mut local = Blueprint { options, shards }.build().unwrap();
    local.insert_many(&items("a", 0..5000).collect::<Vec<_>>()).unwrap();
    local
}

#[test]
fn a_filter_comes_back_byte_for_byte() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    for (layout, shards) in [(Layout::Native, 1), (Layout::RedisBloom, 1), (Layout::Native, 3)] {
        let local = large(layout, shards);
        client.upload("k", &local, IfExists::Replace).unwrap();
        assert!(!filter.contains_many(items("a", 0..5000)).unwrap().contains(&false));
        let copy = client.download("k").unwrap();
        assert!(copy.iter().map(Bloom::to_bytes).eq(local.iter().map(Bloom::to_bytes)));
        let keys = keys_of(shards);
        assert!(server.info("keyspace", "db0").starts_with(&format!("keys={keys},expires=0")));
    }
}

#[test]
fn an_unfinished_upload_shows_nothing_and_leaves_nothing() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    filter.add("old").unwrap();
    let before = server.digest();
    for shards in [1, 3] {
        let outcome = client.upload_with(
            "k",
            &large(Layout::Native, shards),
            IfExists::Replace,
            |progress| {
                assert!(filter.contains("old").unwrap());
                // What a kill would leave now expires.
                let keys = server.run("DBSIZE").int();
                assert!(
                    server
                        .info("keyspace", "db0")
                        .starts_with(&format!("keys={keys},expires={},", keys - 1))
                );
                if progress.done < progress.total {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
        );
        assert_eq!((outcome, server.digest()), (Err(Error::Interrupted), before.clone()));
    }
    server.ok("CONFIG SET maxmemory 3mb");
    assert!(client.upload("k", &large(Layout::Native, 3), IfExists::Replace).is_err());
    assert_eq!(server.digest(), before);
}

#[test]
fn a_key_that_appears_meanwhile_is_kept() {
    let (mut server, client, _) = with_filter(blueprint(1));
    for shards in [1, 3] {
        server.ok("DEL k");
        let outcome =
            client.upload_with("k", &blueprint(shards).build().unwrap(), IfExists::Fail, |_| {
                server.ok("SET k theirs EX 1000");
                ControlFlow::Continue(())
            });
        assert_eq!(outcome, Err(Error::Exists("k".into())));
        assert_eq!(
            client.create("k", blueprint(shards), IfExists::Replace),
            Err(Error::NotAFilter("k".into()))
        );
        assert_eq!(server.run("GET k"), "theirs");
        assert!(server.info("keyspace", "db0").starts_with("keys=1,expires=1"));
    }
}

#[test]
fn a_shard_that_is_evicted_during_an_upload_fails_it() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    filter.add("old").unwrap();
    let outcome =
        client.upload_with("k", &blueprint(3).build().unwrap(), IfExists::Replace, |_| {
            for key in server.run("KEYS k:*:0").list() {
                server.ok(format!("DEL {key}"));
            }
            ControlFlow::Continue(())
        });
    assert!(matches!(outcome, Err(Error::LostShard(_))));
    assert!(filter.contains("old").unwrap() && server.run("DBSIZE") == "1");
}

#[test]
fn a_download_starts_again_if_the_filter_is_replaced() {
    let (_server, client, _) = with_filter(Blueprint::new(500_000, ERROR));
    let mut replacement = Some(large(Layout::Native, 2));
    let copy = client.download_with("k", |_| {
        if let Some(local) = replacement.take() {
            client.upload("k", &local, IfExists::Replace).unwrap();
        }
        ControlFlow::Continue(())
    });
    assert!(copy.unwrap().contains("a-7"));
}

#[test]
fn a_new_filter_has_the_servers_layout_unless_it_needs_ours() {
    let mut server = Setup::default().settings("bf-layout redisbloom").start();
    let client = Client::connect(&server.url()).unwrap();
    assert_eq!(client.default_layout("k"), Ok(Layout::RedisBloom));
    assert_eq!(server.run("DBSIZE"), "0");
    client.create("k", blueprint(1), IfExists::Fail).unwrap();
    assert_eq!(server.run("BF.INFO k LAYOUT"), "[redisbloom]");
    let options = BloomOptions { window_seconds: Some(60), ..blueprint(1).options };
    client.create("k", Blueprint { options, shards: 1 }, IfExists::Replace).unwrap();
    assert_eq!(server.run("BF.INFO k LAYOUT"), "[native]");
}
