//! `load`, `delete` and `size`.

use ironbloom_client::Client;
use ironbloom_tests::{Cluster, Server, Setup, assert_rate, items};

use crate::shell::{Shell, lines};

#[test]
fn a_new_filter_fits_a_file_or_a_pipe() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    shell.write("list", lines("item", 100_000));
    shell.ok("ironbloom load file list --error 0.01
              cat list | ironbloom load pipe - --error 0.01
              ironbloom load parts <(head -n 7 list) <(tail -n +8 list) --error 0.01");
    assert_eq!(server.ones("BF.MEXISTS file", items("item", 0..100_000)), 100_000);
    assert_rate(server.ones("BF.MEXISTS file", items("other", 0..100_000)), 100_000, 0.01);
    assert_eq!(server.ok("BF.CARD file").int(), 100_000);
    assert_eq!(server.ok("TTL file").int(), -1);
    assert_eq!(
        ["pipe", "parts"].map(|key| server.digest_of(key)),
        [(); 2].map(|()| server.digest_of("file"))
    );
    let bytes = server.ok("BF.INFO file SIZE").list()[0].int();
    assert!(shell.ok("ironbloom size 100000 0.01").starts_with(&format!("{bytes} bytes")));
    assert_eq!(shell.ok("ls -A"), "list\n");
}

#[test]
fn a_wrong_size_is_put_right_or_refused() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    shell.write("list", lines("item", 20_000));
    shell.ok("cat list list list list | ironbloom load repeats -");
    assert!((20_000..21_000).contains(&server.ok("BF.INFO repeats CAPACITY").list()[0].int()));
    assert!(
        shell
            .run("ironbloom load small list --capacity 50")
            .errors
            .contains("sized from the input")
    );
    for key in ["repeats", "small"] {
        assert_eq!(shell.ok(&format!("ironbloom check {key} list --count")), "20000\n");
    }
    shell.fails("cat list | ironbloom load pipe - --capacity 50", &["20000 items", "--capacity"]);
    shell.fails("yes | ironbloom load pipe - --error 2", &["error rate"]);
    shell.fails("yes | ironbloom load pipe - --shards 0", &["shards"]);
    shell.fails("ironbloom size 0 0.01", &["capacity"]);
    assert_eq!(server.ok("DBSIZE").int(), 2);
}

#[test]
fn an_existing_filter_keeps_its_items_and_takes_none_of_a_bad_file() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.pipeline(["BF.ADD k old", "SET text x", "BF.RESERVE lately 0.01 100 WINDOW 3600"]);
    shell.write("list", lines("item", 60_000));
    let before = server.digest();
    for flag in ["", "--replace"] {
        shell.fails(&format!("(cat list; echo 'a ') | ironbloom load k - {flag}"), &["line 60001"]);
        shell.fails(&format!("ironbloom load k list missing {flag}"), &["missing"]);
        shell.fails(&format!("ironbloom load text list {flag}"), &["not hold a Bloom filter"]);
    }
    shell.fails("ironbloom load lately list --replace", &["WINDOW"]);
    shell.fails("echo | ironbloom load k - --replace", &["no items"]);
    assert_eq!(server.digest(), before);
    shell.ok("cat list | ironbloom load k -");
    assert_eq!(shell.ok("echo old | ironbloom check k - list --count"), "60001\n");
}

#[test]
fn a_server_without_room_keeps_the_old_filter() {
    let mut server = Setup::default().settings("bf-max-key-bytes 100000").start();
    server.ok("BF.ADD k old");
    let before = server.digest();
    Shell::on(&server).fails("seq 100000 | ironbloom load k - --replace", &["would need"]);
    assert_eq!(server.digest(), before);
}

#[test]
fn shards_spread_over_a_cluster_and_are_replaced_together() {
    let mut cluster = Cluster::start(3, 0);
    let shell = Shell::on(&cluster.nodes[0]);
    shell.write("old", lines("old", 30_000));
    shell.write("new", lines("new", 80_000));
    shell.ok("ironbloom load k old --shards 40 --error 1e-9; ironbloom load k new --replace");
    let keys: Vec<_> = cluster.nodes.iter_mut().map(|node| node.ok("DBSIZE").int()).collect();
    assert!(keys.iter().sum::<i64>() == 42 && !keys.contains(&0), "{keys:?}");
    assert!(shell.ok("ironbloom check k old new") == lines("new", 80_000));
    let filter = Client::connect(&cluster.nodes[1].url()).unwrap().open("k").unwrap();
    assert!(!filter.contains_many(items("new", 0..80_000)).unwrap().contains(&false));
    let report = shell.ok("ironbloom report");
    assert!(report.lines().count() == 2 && report.contains("40 shards"), "{report}");

    let mut other = Server::start();
    shell.ok(&format!("ironbloom export k - | ironbloom import k - --url {}", other.url()));
    assert_eq!(other.ok("DBSIZE").int(), 42);
    assert_eq!(
        shell.ok(&format!("ironbloom check k old new --count --url {}", other.url())),
        "80000\n"
    );
    shell.ok("ironbloom delete k");
    assert!(cluster.nodes.iter_mut().all(|node| node.ok("DBSIZE") == "0"));
}

#[test]
fn a_new_filter_has_the_servers_layout_unless_another_is_named() {
    let mut server = Setup::default().settings("bf-layout redisbloom").start();
    let shell = Shell::on(&server);
    shell.write("list", lines("item", 100_000));
    shell.ok("ironbloom load theirs list; ironbloom load ours list --layout native");
    for (key, layout) in [("theirs", "[redisbloom]"), ("ours", "[native]")] {
        assert_eq!(server.ok(format!("BF.INFO {key} LAYOUT")), layout);
        assert_eq!(server.ones(&format!("BF.MEXISTS {key}"), items("item", 0..100_000)), 100_000);
    }
    assert_eq!(server.ok("DBSIZE").int(), 2);
}

#[test]
fn delete_leaves_other_types_alone() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.pipeline(["CF.ADD k a", "SET text x"]);
    shell.ok("ironbloom delete k");
    shell.fails("ironbloom delete k", &["no key"]);
    shell.fails("ironbloom delete text", &["not a filter"]);
    assert_eq!(server.ok("KEYS *"), "[text]");
}
