//! `export` and `import`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ironbloom_client::Bloom;
use ironbloom_tests::{Server, Setup, items};

use crate::shell::Shell;

/// The commands that make a key `k`.
const VALUES: &[&[&str]] = &[
    &["BF.RESERVE k 0.001 2000000", "BF.MADD k a b"],
    &["BF.RESERVE k 0.001 2000000 LAYOUT redisbloom", "BF.MADD k a b"],
    &["BF.INSERT k CAPACITY 2 WINDOW 600 SEED secret ITEMS a b c d e f"],
    &["CF.RESERVE k 2000000", "CF.INSERT k ITEMS a a a a b"],
    &["CF.RESERVE k 2000000 LAYOUT redisbloom", "CF.ADD k a"],
    &["CF.RESERVE k 100 LAYOUT redisbloom"],
    &["CMS.INITBYDIM k 300000 3", "CMS.INCRBY k a 5"],
    &["TOPK.RESERVE k 3 100000 3 0.9", "TOPK.ADD k a b a"],
    &["TDIGEST.CREATE k", "TDIGEST.ADD k 1 2 3.5"],
    &["CMS.INITBYDIM k 300000 3 CELL_SIZE 2", "CMS.INCRBY k a 5"],
    &["CMS.INITBYDIM k 300000 3 WINDOW 600", "CMS.INCRBY k a 5"],
    &["TOPK.RESERVE k 3 WINDOW 600", "TOPK.ADD k a b a"],
    &["TDIGEST.CREATE k WINDOW 600", "TDIGEST.ADD k 1 2 3.5"],
];

#[test]
fn every_type_moves_whole_past_the_lowest_argument_limit() {
    let mut from = Server::start();
    // `OTHER_SERVER` names another version to import into.
    let other = std::env::var_os("OTHER_SERVER").into_iter().fold(Setup::default(), Setup::program);
    let mut to = other.config("proto-max-bulk-len 1mb").start();
    let (shell, url) = (Shell::on(&from), to.url());
    for commands in VALUES {
        from.ok("FLUSHALL");
        to.ok("FLUSHALL");
        commands.iter().for_each(|&command| drop(from.ok(command)));
        shell
            .ok(&format!("ironbloom export k file --replace; ironbloom import k file --url {url}"));
        shell.fails(&format!("ironbloom import k file --url {url}"), &["exists", "--replace"]);
        to.ok("EXPIRE k 1000");
        shell.ok(&format!("ironbloom import k file --url {url} --replace"));
        shell.ok(&format!("ironbloom export k - --url {url} | cmp - file"));
        assert_eq!(to.digest(), from.digest(), "{commands:?}");
        let report = shell.ok("ironbloom report");
        assert_eq!(report.lines().count(), 2, "{commands:?}");
        assert_eq!(report.contains("600 s window"), commands[0].contains("WINDOW"), "{report}");
    }
}

#[test]
fn a_cuckoo_filters_many_repeats_move_with_it() {
    let mut server = Server::start();
    server.ok("CF.RESERVE k 100000");
    (0..3).for_each(|_| _ = server.ones("CF.INSERT k ITEMS", items("item", 0..50_000)));
    Shell::on(&server).ok("ironbloom export k - | ironbloom import copy -");
    assert_eq!(server.digest_of("copy"), server.digest_of("k"));
}

#[test]
fn an_export_under_writes_has_the_earlier_items() {
    let mut server = Server::start();
    let (shell, mut writer, is_done) =
        (Shell::on(&server), server.connect(), AtomicBool::new(false));
    server.pipeline([
        "BF.RESERVE BF 0.001 5000000",
        "CF.RESERVE CF 5000000",
        "CMS.INITBYDIM CMS 999999 2",
    ]);
    server.ones("BF.MADD BF", items("early", 0..5000));
    server.ones("CF.INSERT CF ITEMS", items("early", 0..5000));
    server.ok("CMS.INCRBY CMS early 7");
    let outcome = std::thread::scope(|threads| {
        threads.spawn(|| {
            for item in items("late", 0..usize::MAX).take_while(|_| !is_done.load(Relaxed)) {
                writer.pipeline(
                    ["BF.ADD BF {}", "CF.ADD CF {}", "CMS.INCRBY CMS {} 1"]
                        .map(|add| add.replace("{}", &item)),
                );
            }
        });
        let outcome = shell
            .run("for k in BF CF CMS; do ironbloom export $k - | ironbloom import copy$k -; done");
        is_done.store(true, Relaxed);
        outcome
    });
    assert_eq!(outcome.errors, "");
    for family in ["BF", "CF"] {
        assert_eq!(
            server.ones(&format!("{family}.MEXISTS copy{family}"), items("early", 0..5000)),
            5000
        );
    }
    assert!(server.ok("CMS.QUERY copyCMS early").list()[0].int() >= 7);
}

#[test]
fn nothing_is_lost_to_a_mistake_or_a_damaged_file() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.pipeline(["BF.ADD k a", "CMS.INITBYDIM counts 9 2", "SET text x"]);
    shell.ok("ironbloom export k file; seq 99 | ironbloom build sharded - --shards 2; mkfifo fifo");
    let (before, file, sharded) = (server.digest(), shell.read("file"), shell.read("sharded"));
    assert!(Bloom::from_bytes(&file).unwrap().contains("a"));

    shell.fails("ironbloom export counts file", &["exists", "--replace"]);
    shell.fails("echo a | ironbloom build file -", &["exists", "--replace"]);
    shell.fails("echo | ironbloom build file - --replace", &["no items"]);
    shell.fails("ironbloom export missing file --replace", &["missing"]);
    shell.fails("ironbloom export text file --replace", &["string"]);
    shell.fails("ironbloom export k fifo --replace", &["not a regular file"]);
    shell.fails("ironbloom import counts file --replace", &["count-min"]);
    shell.fails("ironbloom import text file --replace", &["string"]);
    let last_shard = sharded.windows(5).rposition(|bytes| bytes == b"\x89IRON").unwrap();
    let mut flipped = file.clone();
    flipped[file.len() - 30] ^= 1;
    for damaged in [&flipped[..], &file[..50], &sharded[..last_shard], &file.repeat(2), b"text"] {
        shell.write("damaged", damaged);
        shell.fails("ironbloom import k damaged --replace", &["damaged: bad data"]);
    }
    assert_eq!((server.digest(), shell.read("file")), (before, file));
    assert_eq!(shell.ok("ls -A"), "damaged\nfifo\nfile\nsharded\n");
}
