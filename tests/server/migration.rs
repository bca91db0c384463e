//! RedisBloom's data, by every road, from files that it wrote. `peer.rs` has it running.
//!
//! The files hold the first `HISTORY` commands of one seeded stream, as a rewritten AOF and then
//! a live one.

use ironbloom_tests::{Command, Server, Setup, Traffic, items};

use crate::bad_input::signed;
use crate::{commands_in, fixture, from_aof};

pub const HISTORY: usize = 700;

pub fn history() -> impl Iterator<Item = Command> {
    Traffic::shared_with_redisbloom(7).take(HISTORY)
}

/// Its RDB version is lowered to 9, which it needs nothing newer than, for older servers.
pub fn for_any_server(mut snapshot: Vec<u8>) -> Vec<u8> {
    snapshot[5..9].copy_from_slice(b"0009");
    let end = snapshot.len() - 8;
    // A checksum of zero is not checked.
    snapshot[end..].fill(0);
    snapshot
}

fn payload_for_any_server(mut payload: Vec<u8>) -> Vec<u8> {
    let version = payload.len() - 10;
    payload[version] = 9;
    signed(payload)
}

fn from_its_snapshot() -> Server {
    Setup::default().file("dump.rdb", for_any_server(fixture("redisbloom/history.rdb"))).start()
}

#[test]
fn the_same_commands_give_the_same_bytes() {
    let mut ours = Setup::default().settings("bf-layout redisbloom").start();
    ours.pipeline(history());
    assert!(ours.run("DBSIZE").int() > 10);
    assert_eq!(ours.digest(), from_its_snapshot().digest());
}

#[test]
fn its_aof_loads_in_its_layout_whatever_ours_is() {
    let mut commands = commands_in(&fixture("redisbloom/history.aof"));
    for restore in commands.iter_mut().filter(|command| command.0[0] == b"RESTORE") {
        restore.0[3] = payload_for_any_server(restore.0[3].clone());
    }
    let mut server = from_aof(commands);
    assert_eq!(server.digest(), from_its_snapshot().digest());
}

#[test]
fn we_save_the_bytes_that_it_saved() {
    let (mut server, file) = (from_its_snapshot(), fixture("redisbloom/history.rdb"));
    server.ok("CONFIG SET rdbcompression no");
    for key in server.run("KEYS *").list() {
        let payload = server.ok(format!("DUMP {key}"));
        let value = &payload.bytes()[1..payload.bytes().len() - 10];
        assert!(file.windows(value.len()).any(|saved| saved == value), "{key}");
    }
}

#[test]
fn what_it_accepted_from_a_client_we_accept_from_it() {
    let lenient = [
        "BF.INSERT a cap 7 er 0.1 exp 3 i x",
        "BF.RESERVE b 0.01 100 whatever EX 1",
        "BF.INSERT f EX 4 ITEMS x",
        "CF.INSERT c c 64 i x",
        "CMS.INITBYDIM d 10 2",
        "CMS.INCRBY d x 4294967290 x 100",
        "TOPK.RESERVE e 100",
    ];
    let mut server = from_aof(lenient.map(Command::new));
    let asked = [
        "BF.INFO a CAPACITY",
        "BF.INFO a EXPANSION",
        "BF.INFO b LAYOUT",
        "CF.EXISTS c x",
        "CMS.QUERY d x",
    ];
    assert_eq!(server.pipeline(asked), ["[7]", "[3]", "[redisbloom]", "1", "[4294967295]"]);
    assert_eq!(server.pipeline(["BF.INFO f EXPANSION", "TTL f", "TTL b"]), ["[4]", "-1", "-1"]);
    assert_eq!(*server.run("TOPK.INFO e").field("width"), "8");
}

/// Its snapshot shows a half-loaded filter as a whole one, and the other chunks follow.
#[test]
fn its_chunks_may_arrive_in_any_order_and_into_a_filter_in_use() {
    let mut source = Setup::default().settings("bf-layout redisbloom").start();
    source.ones("BF.MADD k", items("item", 0..1000));
    let mut loads = source.scandump("BF", "k", "k");
    loads[1..].reverse();
    assert_eq!(from_aof(loads).digest(), source.digest());
}

#[test]
fn a_version_or_option_that_we_do_not_read_is_refused_by_name() {
    let mut server = Server::start();
    server.pipeline(["BF.RESERVE b 0.01 100 LAYOUT redisbloom", "CMS.INITBYDIM c 10 2"]);
    // The last byte of the type's id is its version, and the Bloom filter's third field its options.
    for (key, position, byte, name) in [
        ("c", 9, 2, "version 2 of CMSk-TYPE"),
        ("b", 9, 3, "version 3 of MBbloom--"),
        ("b", 15, 1, "options 1"),
    ] {
        let mut payload = server.ok(format!("DUMP {key}")).bytes().to_vec();
        payload[position] = byte;
        assert!(server.run(Command::new("RESTORE new 0").arg(signed(payload))).is_error());
        assert!(server.log().contains(&format!("{name} is not supported")), "{name}");
    }
    let mut header = server.scandump("BF", "b", "new").swap_remove(0);
    *header.0[3].last_mut().unwrap() = 10;
    server.run(header).fails_with("n2 10 is not supported");
}
