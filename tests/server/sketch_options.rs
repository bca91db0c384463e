//! What the sketches are created with: `EX`, `CELL_SIZE`, and options that are refused.

use ironbloom_tests::{Command, Server, Setup};

use crate::bad_input::signed;
use crate::replication::{assert_follows, contrary_replica};

const CREATIONS: [&str; 5] = [
    "CMS.INITBYDIM k 10 2",
    "CMS.INITBYPROB k 0.1 0.1",
    "TOPK.RESERVE k 3",
    "TOPK.RESERVE k 3 8 2 0.9",
    "TDIGEST.CREATE k",
];

#[test]
fn every_creation_takes_a_ttl() {
    let (mut server, mut replica) = (Server::start(), contrary_replica());
    replica.follow(&mut server);
    for creation in CREATIONS.into_iter().chain(["CF.RESERVE k 100"]) {
        server.pipeline(["DEL k", &format!("{creation} EX 9000")]);
        assert_follows(&mut replica, &mut server);
        assert!((8000..=9000).contains(&replica.run("TTL k").int()), "{creation}");
    }
}

#[test]
fn a_bad_option_creates_nothing() {
    let mut server = Setup::default().settings("bf-max-key-bytes 200000").start();
    for creation in CREATIONS {
        for (options, error) in [
            ("WINDOW 0", "WINDOW must be an integer in the range [1, 315360000]"),
            ("WINDOW 9 SLICES 101", "SLICES must be an integer in the range [1, 100]"),
            ("SLICES 3", "SLICES needs a WINDOW"),
            ("EX -1", "EX must be an integer"),
            ("WINDOW", "wrong number of arguments"),
        ] {
            server.run(format!("{creation} {options}")).fails_with(error);
        }
    }
    server.run("CMS.INITBYDIM k 9 2 CELL_SIZE 3").fails_with("CMS: CELL_SIZE must be 1, 2, 4 or 8");
    server.run("CMS.INITBYDIM k 9 2 WHAT").fails_with("CMS: unknown argument");
    server.run("BF.RESERVE k 0.01 9 NORENEW").fails_with("NORENEW needs a WINDOW");
    // One slice would fit.
    server.run("CMS.INITBYDIM k 2000 7 WINDOW 60").fails_with("would need");
    assert_eq!(server.run("DBSIZE"), "0");
}

#[test]
fn a_counter_stops_at_the_top_of_its_cell() {
    let mut server = Server::start();
    for (size, top) in [(1, 255), (2, 65_535), (8, i64::MAX)] {
        server.ok(format!("CMS.INITBYDIM {size} 9 2 CELL_SIZE {size}"));
        let reply = server.run(format!("CMS.INCRBY {size} a {top} a 1"));
        assert_eq!(reply, &*format!("[{top} -CMS: INCRBY overflow]"));
        let expected = format!("[width 9 depth 2 count {top} cell_size {size}]");
        assert_eq!(server.run(format!("CMS.INFO {size}")), &*expected);
        server.ok(format!("CMS.MERGE {size} 1 {size}"));
        server.run(format!("CMS.MERGE {size} 1 {size} WEIGHTS 2")).fails_with("MERGE overflow");
    }
    server.run("CMS.MERGE 2 1 1").fails_with("CMS: cell size is not equal");
}

#[test]
fn redisblooms_version_1_loads_and_survives_every_kind_of_saving() {
    let mut server = Setup::default().config("appendonly yes\naof-use-rdb-preamble no").start();
    server.ok("CMS.INITBYDIM plain 1 1");
    let plain = server.ok("DUMP plain").bytes().to_vec();
    for size in [1, 2, 4, 8] {
        // The type's id at version 1, then width 1, depth 1, total 7, the cell size and one counter.
        let mut payload = [&plain[..9], &[1, 2, 1, 2, 1, 2, 7, 2, size, 5, size]].concat();
        payload.extend(&7_u64.to_le_bytes()[..size.into()]);
        payload.extend(&plain[plain.len() - 11..]);
        server.ok(Command::new(format!("RESTORE k{size} 0")).arg(signed(payload)));
        server.ok(format!("COPY k{size} copy{size}"));
    }
    server.ok("CMS.INCRBY plain a 7");
    assert_eq!(server.ok("DUMP k4"), server.ok("DUMP plain"));
    let before = server.digest();
    server.ok("DEBUG RELOAD");
    server.rewrite_aof();
    server.restart();
    assert_eq!(server.digest(), before);
    assert_eq!(server.pipeline(["CMS.QUERY k1 a", "CMS.QUERY copy8 a"]), ["[7]", "[7]"]);
    assert_eq!(server.run("CMS.INFO k2").field("cell_size").int(), 2);
}
