//! `SCANDUMP` and `LOADCHUNK`.

use ironbloom_tests::{Command, Server, items};

/// Filters of several chunks each, by family and key.
fn sources(server: &mut Server) -> [(&'static str, &'static str); 4] {
    server.ok("BF.RESERVE bloom 0.001 1500000");
    server.ok("BF.RESERVE its-bloom 0.01 500 LAYOUT redisbloom");
    server.ok("CF.RESERVE cuckoo 1500000");
    server.ok("CF.RESERVE its-cuckoo 500 LAYOUT redisbloom");
    let sources = [("BF", "bloom"), ("BF", "its-bloom"), ("CF", "cuckoo"), ("CF", "its-cuckoo")];
    for (family, key) in sources {
        server.ones(&format!("{family}.INSERT {key} ITEMS"), items("item", 0..3000));
    }
    sources
}

#[test]
fn a_copy_answers_nothing_until_it_is_whole() {
    let mut server = Server::start();
    for (family, key) in sources(&mut server) {
        let loads = server.scandump(family, key, "copy");
        assert!(loads.len() > 3);
        server.ok("DEL copy");
        for load in &loads[..loads.len() - 1] {
            server.ok(load);
            // A client that retries sends a chunk twice.
            server.ok(load);
            server.ok("EXPIRE copy 9000");
            server.ok("DEBUG RELOAD");
            for command in ["EXISTS copy item-1", "ADD copy item-1", "INFO copy", "SCANDUMP copy 0"]
            {
                server.run(format!("{family}.{command}")).fails_with("incomplete");
            }
        }
        server.ok(&loads[loads.len() - 1]);
        assert_eq!(server.run("PERSIST copy"), "1");
        assert_eq!(server.digest_of("copy"), server.digest_of(key));
        assert_eq!(server.run("TYPE copy"), server.run(format!("TYPE {key}")));
        server.run(&loads[0]).fails_with("item exists");
    }
}

#[test]
fn a_mistake_is_named_and_loses_nothing() {
    let mut server = Server::start();
    for (family, key) in sources(&mut server) {
        let loads = server.scandump(family, key, "copy");
        server.ok("DEL copy");
        let mut as_text = loads[0].clone();
        as_text.0[3] = String::from_utf8_lossy(&as_text.0[3]).into_owned().into();
        assert!(as_text != loads[0], "{key}");
        server.run(as_text).fails_with("raw bytes");
        server.ok(&loads[0]);
        server.run(&loads[2]).fails_with("in order");
        let mut as_text = loads[1].clone();
        as_text.0[3] = String::from_utf8_lossy(&as_text.0[3]).into_owned().into();
        server.run(as_text).fails_with("raw bytes");
        assert!(server.pipeline(&loads[1..]).iter().all(|reply| *reply == "OK"));
        assert_eq!(server.digest_of("copy"), server.digest_of(key));
    }
    let header = server.run("BF.SCANDUMP bloom 0").list()[1].bytes().to_vec();
    server.run(Command::new("BF.LOADCHUNK other 0").arg(&header)).fails_with("cursor");
    let newer = [&header[..6], &[2], &header[7..]].concat();
    server.run(Command::new("BF.LOADCHUNK other 1").arg(newer)).fails_with("version 2");
    assert_eq!(server.run("EXISTS other"), "0");
}

#[test]
fn the_chunks_of_two_dumps_do_not_mix() {
    let mut server = Server::start();
    sources(&mut server);
    let before = server.scandump("CF", "cuckoo", "copy");
    server.ok("CF.ADD cuckoo more");
    let after = server.scandump("CF", "cuckoo", "copy");
    server.ok(&before[0]);
    server.run(&after[1]).fails_with("changed");
}
