//! redis.conf.example, which `make run` and the image use, starts from whatever its folder holds.

use std::fs;

use ironbloom_tests::{Server, Setup, module, repository};

fn example() -> Setup {
    let example = fs::read_to_string(repository("redis.conf.example")).unwrap();
    let path = module().display().to_string();
    Setup::default()
        .module("")
        .config(example.replace("/usr/local/lib/ironbloom/libironbloom.so", &path))
}

fn snapshot() -> Vec<u8> {
    let mut server = Server::start();
    server.pipeline(["BF.ADD k saved", "SET text saved", "SAVE"]);
    fs::read(server.directory().join("dump.rdb")).unwrap()
}

#[track_caller]
fn assert_keeps_snapshot_and_writes(mut server: Server) {
    assert_eq!(server.run("BF.ADD k later"), "1");
    for _ in 0..2 {
        assert_eq!(server.run("BF.MEXISTS k saved later"), "[1 1]");
        assert_eq!(server.run("GET text"), "saved");
        server.restart();
    }
}

#[test]
fn an_empty_folder_keeps_writes() {
    let mut server = example().start();
    assert_eq!(server.run("BF.ADD k a"), "1");
    server.restart();
    assert_eq!(server.run("BF.EXISTS k a"), "1");
}

#[test]
fn a_snapshot_alone_is_loaded_and_left_as_it_was() {
    let snapshot = snapshot();
    let server = example().file("dump.rdb", snapshot.clone()).start();
    assert_eq!(fs::read(server.directory().join("dump.rdb")).unwrap(), snapshot);
    assert_keeps_snapshot_and_writes(server);
}

#[test]
fn so_is_one_under_other_names_and_on_a_cluster_node() {
    let names = "dbfilename backup.rdb\nappendfilename writes.aof\ncluster-enabled yes";
    let mut server = example().config(names).file("backup.rdb", snapshot()).start();
    assert_eq!(server.run("DBSIZE"), "2");
}

#[test]
fn so_is_one_that_comes_after_a_start_without_writes() {
    let mut server = example().start();
    fs::write(server.directory().join("dump.rdb"), snapshot()).unwrap();
    server.restart();
    assert_keeps_snapshot_and_writes(server);
}

#[test]
fn an_aof_wins_over_an_older_snapshot() {
    let mut server = example().start();
    server.pipeline([
        "BF.ADD k saved",
        "BF.ADD deleted a",
        "SAVE",
        "DEL deleted",
        "SET text saved",
    ]);
    server.restart();
    assert_eq!(server.run("EXISTS deleted"), "0");

    // Also when it has been rewritten to nothing.
    server.pipeline(["SAVE", "DEL k text"]);
    server.rewrite_aof();
    server.restart();
    assert_eq!(server.run("DBSIZE"), "0");
}

#[test]
fn so_does_redis_6s_single_file() {
    let writes = ironbloom_tests::encode([ironbloom_tests::Command::new("BF.ADD k logged")]);
    let setup = example().file("appendonly.aof", [snapshot(), writes].concat());
    let mut server = setup.file("dump.rdb", snapshot()).start();
    assert_eq!(server.run("BF.EXISTS k logged"), "1");
    assert_keeps_snapshot_and_writes(server);
}

#[test]
fn a_damaged_snapshot_stops_the_server() {
    let mut damaged = snapshot();
    damaged.truncate(damaged.len() / 2);
    assert!(example().file("dump.rdb", damaged).try_start().is_err());
}
