//! URLs, logins, TLS and broken connections.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use ironbloom_client::redis::cmd;
use ironbloom_client::{Error, Identity};
use ironbloom_tests::Setup;

use crate::*;

fn exercise(client: &Client) {
    client.create("k", blueprint(1), IfExists::Fail).unwrap();
    assert!(client.open("k").unwrap().add("ada").unwrap());
    let mirror = client.open_with("k", MIRRORED).unwrap();
    await_mirror(&mirror, ["ada"], true);
    assert!(!mirror.contains("grace").unwrap());
}

#[test]
fn a_unix_socket_serves_with_a_password_and_a_database() {
    let mut server = Setup::default().config("unixsocket socket").start();
    server.ok("ACL SETUSER app on >secret ~* +@all");
    let socket = server.directory().join("socket");
    let url = format!("unix://{}?user=app&pass=secret&db=2", socket.display());
    exercise(&Client::connect(&url).unwrap());
    assert_eq!(server.pipeline(["EXISTS k", "SELECT 2", "EXISTS k"]), ["0", "OK", "1"]);
}

/// An authority, and a certificate from it that suits both the server and a client.
fn make_certificates(directory: &Path) {
    let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
    for rest in [
        "-subj /CN=authority -keyout authority.key -out authority.pem",
        "-subj /CN=own -keyout own.key -out own.pem -CA authority.pem -CAkey authority.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let words = request.split(' ').chain(rest.split_whitespace());
        let output = Command::new("openssl").args(words).current_dir(directory).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn tls_checks_the_server_and_shows_a_certificate() {
    let mut server = Server::start();
    if server.run("CONFIG GET tls-port").list().is_empty() {
        return eprintln!("skipped: this server was built without TLS");
    }
    make_certificates(server.directory());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    for setting in ["cert-file own.pem", "key-file own.key", "ca-cert-file authority.pem"] {
        server.ok(format!("CONFIG SET tls-{setting}"));
    }
    server.ok(format!("CONFIG SET tls-port {port}"));

    let (url, read) = (format!("rediss://127.0.0.1:{port}"), |name| {
        fs::read(server.directory().join(name)).unwrap()
    });
    let full = ConnectOptions {
        authorities: Some(read("authority.pem")),
        identity: Some(Identity { certificate: read("own.pem"), key: read("own.key") }),
        ..Default::default()
    };
    exercise(&Client::connect_with(&url, &full).unwrap());
    for lacking in [
        ConnectOptions { authorities: None, ..full.clone() },
        ConnectOptions { identity: None, ..full.clone() },
    ] {
        assert!(matches!(Client::connect_with(&url, &lacking), Err(Error::Connection { .. })));
    }
    assert!(matches!(Client::connect_with(&server.url(), &full), Err(Error::Invalid(_))));
}

#[test]
fn a_reader_needs_four_commands_and_its_own_key() {
    let (mut server, _, filter) = with_filter(blueprint(1));
    filter.add("ada").unwrap();
    server.ok("BF.ADD other a");
    server
        .ok("ACL SETUSER reader on >p@ss/word ~k +bf.info +bf.bulkexists +bf.follow +bf.scandump");
    let client =
        Client::connect(&format!("redis://reader:p%40ss%2Fword@127.0.0.1:{}", server.port))
            .unwrap();
    let mirror = client.open_with("k", MIRRORED).unwrap();
    filter.add("grace").unwrap();
    await_mirror(&mirror, ["ada", "grace"], true);
    assert_eq!(mirror.add("alan").unwrap_err().code(), Some("NOPERM"));
    assert_eq!(client.open("other").unwrap_err().code(), Some("NOPERM"));
    assert!(!format!("{client:?} {mirror:?}").contains("word"));

    server.ok("ACL SETUSER reader -bf.follow");
    assert_eq!(client.open_with("k", MIRRORED).unwrap_err().code(), Some("NOPERM"));
}

#[test]
fn no_error_shows_a_password() {
    let mut server = Server::start();
    let port = server.port;
    let refusal = |url: String| {
        let error = Client::connect(&url).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
        error
    };
    server.ok("CONFIG SET requirepass right");
    for login in ["", ":hunter2@", "nobody:hunter2@"] {
        assert!(matches!(refusal(format!("redis://{login}127.0.0.1:{port}")), Error::Login(_)));
    }
    for url in [
        format!("http://:hunter2@127.0.0.1:{port}"),
        format!("redis://:hunter2@127.0.0.1:{port}/first"),
        format!("redis://127.0.0.1:{port}/hunter2@127.0.0.1:{port}"),
        format!("redis://127.0.0.1:{port}?hunter2@127.0.0.1:{port}"),
        "hunter2".into(),
    ] {
        assert!(matches!(refusal(url), Error::Invalid(_)));
    }
    exercise(&Client::connect(&format!("redis://:right@127.0.0.1:{port}")).unwrap());
    server.kill();
    assert!(matches!(
        refusal(format!("redis://:hunter2@127.0.0.1:{port}")),
        Error::Connection { .. }
    ));
}

#[test]
fn it_reconnects_but_never_repeats_an_unknown_write() {
    let (mut server, client, filter) = with_filter(blueprint(1));
    filter.add("ada").unwrap();
    server.ok("SAVE");
    server.restart();
    assert!(filter.contains("ada").unwrap());

    server.ok("CLIENT KILL TYPE normal");
    let increment = || client.run::<u64>("count", cmd("INCR").arg("count"));
    assert!(matches!(increment(), Err(Error::Connection { .. })));
    assert_eq!(increment(), Ok(1));
}

#[test]
fn a_late_reply_is_not_taken_for_the_next_one() {
    let (server, _, filter) = with_filter(blueprint(1));
    filter.add("ada").unwrap();
    let filter = impatient(&server.url()).open("k").unwrap();
    server.signal("STOP");
    assert!(matches!(filter.contains("grace"), Err(Error::Timeout(_))));
    server.signal("CONT");
    wait_until("it answers", || filter.contains("ada").inspect(|found| assert!(found)).is_ok());
}
