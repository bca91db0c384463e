//! One server's life under valgrind, which ends it at the first error. `make memcheck` runs it, with
//! the allocator beside this file, so that each pass of the defragmenter moves every value.

use ironbloom_tests::{Server, Setup, Traffic, items, wait_until};

const EAGER_DEFRAGMENTER: &str = "active-defrag-ignore-bytes 1\nactive-defrag-threshold-lower 1\n\
                                  active-defrag-cycle-min 70\nactive-defrag-cycle-max 75";

fn defragment(server: &mut Server) {
    let digest = server.digest();
    let keys = server.run("DBSIZE").int();
    server.pipeline(["CONFIG RESETSTAT", "CONFIG SET activedefrag yes"]);
    wait_until("every key has moved", || {
        server.stat("stats", "active_defrag_key_hits") >= 2 * keys
    });
    server.ok("CONFIG SET activedefrag no");
    assert_eq!(server.digest(), digest);
    println!("{} blocks of {keys} keys moved", server.stat("stats", "active_defrag_hits"));
}

#[test]
fn commands_dumps_and_reloads_survive_defragmentation() {
    // The server's compressor reads its own hash table uninitialised, by design.
    let mut server =
        Setup::default().config(EAGER_DEFRAGMENTER).config("rdbcompression no").start();
    let mut traffic = Traffic::new(1);
    for _ in 0..4 {
        server.pipeline(traffic.by_ref().take(1000));
        defragment(&mut server);
    }

    for (family, add) in [("BF", "BF.MADD"), ("CF", "CF.INSERT")] {
        let options = if family == "CF" { "ITEMS" } else { "" };
        server.ones(format!("{add} {family} {options}").trim(), items("item", 0..3000));
        // A dump knows its value by an epoch, which must follow the value when it moves.
        let cursor = server.ok(format!("{family}.SCANDUMP {family} 0")).list()[0].int();
        defragment(&mut server);
        server.ok(format!("{family}.SCANDUMP {family} {cursor}"));

        for chunk in server.scandump(family, family, "copy") {
            server.ok(chunk);
            defragment(&mut server);
        }
        assert_eq!(server.ones(&format!("{family}.MEXISTS copy"), items("item", 0..3000)), 3000);
        server.ok("UNLINK copy");
    }

    let digest = server.digest();
    server.ok("DEBUG RELOAD");
    defragment(&mut server);
    assert_eq!(server.digest(), digest);
    server.pipeline(traffic.take(1000));
    server.ok("FLUSHALL");
    assert_eq!(server.stat("bf", "bf_bloom_bytes"), 0);
}
