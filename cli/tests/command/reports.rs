//! `report`.

use ironbloom_tests::{Command, Server, items};
use serde_json::{Value, json};

use crate::shell::Shell;

fn report(shell: &Shell, pattern: &str) -> Value {
    serde_json::from_str(&shell.ok(&format!("ironbloom report '{pattern}' --format json"))).unwrap()
}

#[test]
fn advice_goes_to_the_filters_that_need_it() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.pipeline(["BF.RESERVE chain 0.01 10 EXPANSION 1", "BF.RESERVE empty 0.01 5000000"]);
    server.pipeline([
        "BF.RESERVE fixed 0.01 1000 NONSCALING",
        "SET text x",
        "CMS.INITBYDIM sketch 9 2",
    ]);
    server.ones("BF.MADD chain", items("item", 0..1000));
    server.ones("BF.MADD fixed", items("item", 0..1000));
    shell.ok("seq 5000 | ironbloom load good -; seq 5000 | ironbloom load lost - --shards 3");
    let shard = server.ok("KEYS lost:*:0").list()[0].to_string();
    server.ok(format!("DEL {shard}"));

    let all = report(&shell, "*");
    let advice = |entry: &Value| json!([entry["key"], entry["advice"][0]["name"]]);
    assert_eq!(
        all.as_array().unwrap().iter().map(advice).collect::<Value>(),
        json!([
            ["chain", "long_chain"],
            ["empty", "wasteful"],
            ["fixed", "overfull"],
            ["good", null],
            ["lost", "lost_shards"],
            ["sketch", null]
        ])
    );
    let good = &report(&shell, "g*")[0];
    assert_eq!(
        (&good["items"], &good["fill"], &good["error"]),
        (&json!(5000), &json!(1.0), &json!(0.001))
    );
    assert_eq!(good["memory_bytes"], server.ok("BF.INFO good SIZE").list()[0].int());
    shell.fails("ironbloom check lost", &["lost shards"]);
}

#[test]
fn a_cuckoo_filters_present_error_is_the_one_measured() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    for options in
        ["", "ERROR 0.05 EXPANSION 2", "LAYOUT redisbloom", "EXPANSION 2 LAYOUT redisbloom"]
    {
        server.pipeline(["DEL k", format!("CF.RESERVE k 30000 {options}").trim()]);
        assert_eq!(report(&shell, "k")[0]["current_error"], 0.0);
        server.ones("CF.INSERT k ITEMS", items("item", 0..70_000));
        let expected = 200_000.0 * report(&shell, "k")[0]["current_error"].as_f64().unwrap();
        let hits = server.ones("CF.MEXISTS k", items("other", 0..200_000)) as f64;
        let allowed = 4.0 * expected.sqrt() + 0.02 * expected;
        assert!((hits - expected).abs() <= allowed, "{options}: {hits}, not {expected}");
    }
}

#[test]
fn keys_stay_text_in_every_form() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    let keys: [&[u8]; 5] = [b"\x1b[2J", b"\\xff", b"a\"} 1\nb\\", "東京".as_bytes(), b"\xff"];
    for key in keys {
        server.ok(Command::new("BF.ADD").arg(key).arg("a"));
    }
    server.pipeline(["BF.RESERVE 空 0.01 5000000", "TOPK.RESERVE 頂 3"]);

    let table = shell.ok("ironbloom report");
    assert!(
        table.lines().count() == 8 && !table.contains('\x1b') && table.contains("東京"),
        "{table}"
    );
    let entries = report(&shell, "*");
    assert_eq!(entries[2]["key"], "a\"} 1\nb\\");
    assert_eq!(
        (&entries[6]["key"], &entries[6]["key_is_escaped"]),
        (&json!("\\xff"), &json!(true))
    );

    let metrics = shell.ok("ironbloom report --format prometheus | tee metrics");
    shell.ok("promtool check metrics <metrics");
    assert_eq!(metrics.matches("\nironbloom_key_memory_bytes{").count(), 7);
    assert!(
        metrics.contains(&format!(
            "ironbloom_bf_bloom_keys{{server=\"127.0.0.1:{}\"}} 6",
            server.port
        ))
    );
}
