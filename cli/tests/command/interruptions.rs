//! Ctrl-C, a kill and a full disk.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::process::ExitStatusExt;

use ironbloom_tests::{Command, Server};

use crate::shell::Shell;

fn keys(server: &mut Server) -> Vec<Vec<u8>> {
    server.ok("KEYS *").list().iter().map(|key| key.bytes().to_vec()).collect()
}

/// Sends a signal to a replacement that is halfway through its upload. A relay holds it there.
fn signal_an_upload(server: &mut Server, signal: i32) {
    let (shell, relay) = (Shell::on(server), TcpListener::bind("127.0.0.1:0").unwrap());
    shell.write("list", "new\n");
    let url = format!("redis://{}", relay.local_addr().unwrap());
    let script =
        format!("exec ironbloom load k list --replace --shards 4 --capacity 3000000 --url {url}");
    let mut load = shell.command(&script).spawn().unwrap();
    let (client, _) = relay.accept().unwrap();
    let upstream = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| io::copy(&mut &upstream, &mut &client));
        io::copy(&mut (&client).take(2 << 20), &mut &upstream).unwrap();
        shell.ok(&format!("kill -{signal} {}", load.id()));
        _ = io::copy(&mut &client, &mut &upstream);
        upstream.shutdown(Shutdown::Write).unwrap();
    });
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
    assert!(keys(&mut server).len() > 1);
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
    // Without the trap, the limit kills it halfway through the file.
    assert_ne!(shell.run(&script.replace("trap '' XFSZ", "ulimit -c 0")).status, Some(2));
    assert_eq!(shell.ok("ls -A; cat out"), "out\nold");
}
