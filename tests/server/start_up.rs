//! What the log says as the module loads, or fails to.

use std::fs;

use ironbloom_tests::{Server, Setup, module};

#[test]
fn the_log_is_quiet_and_under_our_name() {
    let mut server = Setup::default().settings("bf-max-key-bytes 1kb").start();
    let mut other = Server::start();
    other.ok("BF.RESERVE k 0.01 100000");
    let payload = other.ok("DUMP k");
    server.run(ironbloom_tests::Command::new("RESTORE k 0").arg(payload.bytes())).fails_with("ERR");
    assert!(server.try_run("SHUTDOWN").is_err());
    let log = server.log();
    assert!(log.contains("* <bf> Ironbloom") && log.contains("# <bf> Ironbloom cannot"), "{log}");
    assert!(!log.contains("<module>") && !log.contains("redisbloom.so"), "{log}");
}

/// As after `--loadmodule` and `CONFIG REWRITE`.
#[test]
fn a_second_line_for_the_module_is_named_as_the_cause() {
    let setup = Setup::default().config(format!("loadmodule {}", module().display()));
    let log = setup.try_start().err().unwrap();
    assert!(log.contains("<ironbloom>") && log.contains("is already loaded"), "{log}");
    assert!(!log.contains("redisbloom.so"), "{log}");
}

#[test]
fn so_is_a_copy_of_the_module() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy.so");
    fs::copy(module(), &copy).unwrap();
    let setup = Setup::default().config(format!("loadmodule {}", copy.display()));
    assert!(setup.try_start().err().unwrap().contains("is already loaded"));
}

#[test]
fn loading_it_again_leaves_a_running_server_as_it_was() {
    let setup = Setup::default();
    let line = if setup.version() >= (7, 0) { "enable-module-command yes" } else { "" };
    let mut server = setup.config(line).start();
    server.ok("BF.ADD k a");
    server.run(format!("MODULE LOAD {}", module().display())).fails_with("Error loading");
    assert_eq!(server.run("BF.EXISTS k a"), "1");
    assert_eq!(server.stat("bf", "bf_bloom_keys"), 1);
}
