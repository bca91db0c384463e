//! `EXPORT` and `IMPORT`.

use ironbloom_tests::{Command, Reply, Server};

#[test]
fn an_import_checks_its_file_and_its_key_and_reaches_replicas() {
    let (mut server, mut replica) = (Server::start(), Server::start());
    replica.follow(&mut server);
    server.pipeline(["CMS.INITBYDIM k 200000 2", "CMS.INCRBY k a 7", "CMS.INITBYDIM old 9 1"]);
    server.pipeline(["EXPIRE old 1000", "SET text x"]);
    let parts = server.ok("CMS.EXPORT k");
    assert!(parts.list().iter().all(|part| part.bytes().len() <= 512 << 10));
    let file = parts.list().iter().map(Reply::bytes).collect::<Vec<_>>().concat();
    let import = |words: &str, file: &[u8]| Command::new(words).args(file.chunks(70_001));

    let before = server.digest();
    server.run(import("CMS.IMPORT old", &file)).fails_with("exists");
    server.run(import("CMS.IMPORT text REPLACE", &file)).fails_with("WRONGTYPE");
    server.run(import("CMS.IMPORT old REPLACE", &file[..file.len() - 1])).fails_with("cut short");
    server.run(import("TOPK.IMPORT new", &file)).fails_with("another kind");
    server.run("CMS.IMPORT old REPLACE").fails_with("wrong number");
    server.run("CMS.EXPORT new").fails_with("not found");
    assert_eq!(server.digest(), before);

    server.ok(import("CMS.IMPORT old REPLACE", &file));
    assert_eq!(server.digest_of("old"), server.digest_of("k"));
    assert_eq!(server.stat("bf", "bf_cms_keys"), 2);
    replica.catch_up(&mut server);
    assert_eq!(replica.digest(), server.digest());
}
