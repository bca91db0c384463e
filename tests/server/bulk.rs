use std::io::Write;
use std::process::{self, Stdio};

use ironbloom_tests::{Command, Server, items};

#[test]
fn an_item_is_the_same_item_to_every_command() {
    let mut server = Server::start();
    for layout in ["native", "redisbloom"] {
        server.ok("FLUSHALL");
        server.pipeline(
            ["each", "lines", "records"]
                .map(|key| format!("BF.RESERVE {key} 0.0001 500 LAYOUT {layout}")),
        );
        let all = || items("item", 1000..4000);
        let new = server.ones("BF.MADD each", all()).to_string();
        assert_eq!(
            server.run(
                Command::new("BF.BULKADD lines LINES").arg(all().collect::<Vec<_>>().join("\n"))
            ),
            &*new
        );
        assert_eq!(
            server.run(Command::new("bf.bulkadd records width 9").arg(all().collect::<String>())),
            &*new
        );
        assert_eq!(
            [server.digest_of("lines"), server.digest_of("records")],
            [&*server.digest_of("each"); 2]
        );
    }
}

#[test]
fn a_bitmap_has_a_bit_a_line_in_getbit_order() {
    let mut server = Server::start();
    let mut bitmap =
        |head: &str, data: &str| server.run(Command::new(head).arg(data)).bytes().to_vec();
    assert_eq!(bitmap("BF.BULKEXISTS k LINES BITMAP", "a\nb\n\nc\nd\ne\nf\ng\nh"), [0, 0]);
    assert_eq!(bitmap("BF.BULKEXISTS k WIDTH 1 BITMAP", "abcdefghi"), [0, 0]);
    assert_eq!(bitmap("BF.BULKADD k LINES BITMAP", "\u{feff}a\r\n\r\nb\r\na\r\n"), [0b1010_0000]);
    assert_eq!(
        bitmap("BF.BULKEXISTS k LINES BITMAP", "x\nb\n\n\n\n\n\n\na"),
        [0b0100_0000, 0b1000_0000]
    );
    assert_eq!(bitmap("BF.BULKEXISTS k WIDTH 1 BITMAP", "xab"), [0b0110_0000]);
    assert_eq!(bitmap("BF.BULKEXISTS k LINES BITMAP", ""), b"");
    assert_eq!(server.run(Command::new("BF.EXISTS k").arg("")), "0");
}

#[test]
fn bad_data_changes_nothing() {
    let mut server = Server::start();
    server
        .run("BF.BULKADD k WIDTH 4 abcdefghi")
        .fails_with("9 bytes, which is not a multiple of WIDTH 4");
    server
        .run(Command::new("BF.BULKADD k LINES").arg(&b"ok\ncaf\xe9"[..]))
        .fails_with("not UTF-8 at line 2");
    server.run("BF.BULKADD k WIDTH 0 abc").fails_with("WIDTH must be");
    server.run("BF.BULKADD k BITMAP abc").fails_with("expected LINES or WIDTH");
    assert_eq!(server.run(Command::new("BF.BULKADD k LINES").arg("\n\n")), "0");
    assert_eq!(server.run("EXISTS k"), "0");
}

#[test]
fn a_filter_that_fills_up_says_how_many_went_in() {
    let mut server = Server::start();
    server.ok("BF.RESERVE k 1e-9 3 NONSCALING");
    server
        .run("BF.BULKADD k WIDTH 1 abacde")
        .fails_with("full; the first 4 items went in, 3 of them new");
    assert_eq!(server.run("BF.MEXISTS k a b c d"), "[1 1 1 0]");
}

#[test]
fn redis_cli_loads_a_file_as_windows_saves_it() {
    let mut server = Server::start();
    let mut cli = process::Command::new(server.setup.cli());
    cli.args(["-p", &server.port.to_string(), "-x", "BF.BULKADD", "urls", "LINES"]);
    let mut cli = cli.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    cli.stdin.take().unwrap().write_all("\u{feff}/a\r\n/café\r\n\r\n/c".as_bytes()).unwrap();
    assert_eq!(cli.wait_with_output().unwrap().stdout, b"3\n");
    assert_eq!(server.run("BF.MEXISTS urls /a /café /c"), "[1 1 1]");
}

#[test]
fn nocreate_needs_the_key_and_lengths_take_any_bytes() {
    let (mut server, mut replica) = (Server::start(), Server::start());
    replica.follow(&mut server);
    let with = |head: &str, data: &[u8]| Command::new(head).arg(data);
    let data = b"\x03\0\0\0a\n\xff\0\0\0\0\x01\0\0\0c";
    for head in ["BF.BULKADD k NOCREATE LENGTHS", "BF.BULKEXISTS k NOCREATE LENGTHS"] {
        server.run(with(head, data)).fails_with("not found");
        server.run(with(head, b"")).fails_with("not found");
    }
    server.run(with("BF.BULKADD k LENGTHS", &data[..15])).fails_with("offset 11 is cut short");
    assert_eq!(server.run("DBSIZE"), "0");

    for layout in ["native", "redisbloom"] {
        server.pipeline([
            "DEL k".into(),
            format!("BF.RESERVE k 0.000001 2 NONSCALING LAYOUT {layout}"),
        ]);
        server
            .run(with("BF.BULKADD k NOCREATE LENGTHS", data))
            .fails_with("the first 2 items went in");
        assert_eq!(
            server.run(with("BF.BULKEXISTS k NOCREATE LENGTHS BITMAP", data)).bytes(),
            [0b1100_0000]
        );
        assert_eq!(server.run(with("BF.MEXISTS k", b"a\n\xff").arg("")), "[1 1]");
        replica.catch_up(&mut server);
        assert_eq!(replica.digest(), server.digest());
    }
}
