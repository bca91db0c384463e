//! Ctrl-C, a kill and a full disk.

use std::os::unix::process::ExitStatusExt;

use ironbloom_tests::{Command, Server, wait_until};

use crate::shell::Shell;

fn keys(server: &mut Server) -> Vec<Vec<u8>> {
    server.ok("KEYS *").list().iter().map(|key| key.bytes().to_vec()).collect()
}

/// Sends a signal to a replacement that is halfway through its upload.
fn signal_an_upload(server: &mut Server, signal: i32) {
    let shell = Shell::on(server);
    shell.write("list", "new\n");
    // The command's writes wait, and each is let through before the next pause begins.
    let pause = ["CLIENT UNPAUSE", "CLIENT PAUSE 60000 WRITE"];
    server.pipeline(pause);
    let script = "exec ironbloom load k list --replace --shards 4 --capacity 30000000";
    let mut load = shell.command(script).spawn().unwrap();
    wait_until("two shards have begun", || {
        server.ok(pause[0]);
        server.ok(pause[1]);
        keys(server).len() > 2
    });
    shell.ok(&format!("kill -{signal} {}", load.id()));
    server.ok(pause[0]);
    assert_eq!(load.wait().unwrap().signal(), Some(signal));
}

#[test]
fn an_interrupted_upload_leaves_nothing_and_a_killed_one_expires() {
    let mut server = Server::start();
    server.ok("BF.ADD k old");
    let (everything, filter) = (server.digest(), server.digest_of("k"));
    signal_an_upload(&mut server, signal_hook::consts::SIGINT);
    assert_eq!(server.digest(), everything);

    signal_an_upload(&mut server, signal_hook::consts::SIGKILL);
    assert_eq!(server.digest_of("k"), filter);
    for key in keys(&mut server) {
        assert_eq!(server.ok(Command::new("TTL").arg(&key[..])).int() > 0, key != b"k");
    }
}

#[test]
fn a_file_that_cannot_be_finished_leaves_the_old_one() {
    let shell = Shell::without_server();
    shell.write("out", "old");
    let script =
        "trap '' XFSZ; ulimit -f 8; echo a | ironbloom build out - --replace --capacity 99999";
    shell.fails(script, &["cannot write"]);
    assert_eq!(shell.ok("ls -A; cat out"), "out\nold");
}
