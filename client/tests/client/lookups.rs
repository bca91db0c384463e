//! Adds and lookups on the server.

use ironbloom_client::{BloomOptions, Error, Layout};
use ironbloom_tests::{Command, items};

use crate::*;

#[test]
fn items_are_any_bytes_and_mean_the_same_to_other_clients() {
    let (mut server, _, filter) = with_filter(blueprint(1));
    let long = vec![7; 1 << 20];
    let odd: [&[u8]; 6] = [b"", b" ", b"a\nb", b"\0\xff", b"\xef\xbb\xbfa\r", &long];
    assert_eq!(
        filter.add_many(odd.iter().chain(&odd[..1])).unwrap(),
        [true, true, true, true, true, true, false]
    );
    assert_eq!(server.run(Command::new("BF.MEXISTS k").args(odd)).ones(), odd.len());
    assert!(filter.contains("").unwrap() && !filter.contains("a").unwrap());
    assert_eq!(filter.contains_many([""; 0]), Ok(Vec::new()));
    assert_eq!(filter.try_contains(""), None);
}

#[test]
fn a_long_batch_goes_in_parts_and_keeps_its_order() {
    for shards in [1, 7] {
        let (mut server, _, filter) = with_filter(blueprint(shards));
        assert_eq!(filter.add_all(items("a", 0..30_000).step_by(3)), Ok(10_000));
        server.ok("CONFIG RESETSTAT");
        let found = filter.contains_many(items("a", 0..30_000)).unwrap();
        assert!(found.into_iter().eq((0..30_000).map(|number| number % 3 == 0)));
        let calls = server.info("commandstats", "cmdstat_bf.bulkexists");
        assert!(calls.starts_with(&format!("calls={},", 15 * shards)), "{calls}");
        assert_eq!(filter.count(), Ok(10_000));
    }
}

#[test]
fn a_missing_filter_is_an_error_and_no_add_creates_it() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    server.ok("DEL k");
    let missing = Error::Missing("k".into());
    assert_eq!(
        (filter.contains("a"), filter.add("a")),
        (Err(missing.clone()), Err(missing.clone()))
    );
    assert_eq!(client.open("k").unwrap_err(), missing);
    assert_eq!(server.run("DBSIZE"), "0");
    for other in ["SET k text", "RPUSH k a"] {
        server.pipeline(["DEL k", other]);
        assert_eq!(filter.contains("a"), Err(Error::NotAFilter("k".into())));
        assert_eq!(client.create_if_missing("k", blueprint(1)), Err(Error::NotAFilter("k".into())));
    }
}

#[test]
fn every_option_reaches_the_server() {
    let usual = BloomOptions::new(100, 0.001);
    for options in [
        BloomOptions { nonscaling: true, ..usual },
        BloomOptions { expansion: 5, seed: Some(b"secret"), tightening: Some(0.7), ..usual },
        BloomOptions { layout: Layout::RedisBloom, ..usual },
    ] {
        let blueprint = Blueprint { options, shards: 1 };
        let (_server, client, _) = with_filter(blueprint);
        assert_eq!(
            client.download("k").unwrap()[0].to_bytes(),
            blueprint.build().unwrap()[0].to_bytes()
        );
        assert_eq!(client.create_if_missing("k", blueprint), Ok(false));
    }
}
