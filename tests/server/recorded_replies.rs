//! Our replies against those that RedisBloom was recorded giving.

use ironbloom_tests::{Command, Reply, Server, Setup};
use serde_json::Value;

use crate::fixture;
use crate::migration::for_any_server;

/// The same types, lengths and names, whatever the numbers and strings.
fn has_shape(ours: &Reply, theirs: &Reply) -> bool {
    match (ours, theirs) {
        (Reply::Array(ours), Reply::Array(theirs)) | (Reply::Map(ours), Reply::Map(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| has_shape(a, b))
        }
        (Reply::Status(_), _) => ours == theirs,
        _ => std::mem::discriminant(ours) == std::mem::discriminant(theirs),
    }
}

/// Equal but for how doubles are spelled, to within `tolerance`.
fn is_close(ours: &Reply, theirs: &Reply, tolerance: f64) -> bool {
    if let (Reply::Array(ours), Reply::Array(theirs)) | (Reply::Map(ours), Reply::Map(theirs)) =
        (ours, theirs)
    {
        return ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|(a, b)| is_close(a, b, tolerance));
    }
    match (ours.to_string().parse::<f64>(), theirs.to_string().parse::<f64>()) {
        (Ok(a), Ok(b)) if a.is_finite() => {
            has_shape(ours, theirs) && (a - b).abs() <= tolerance * b.abs()
        }
        _ => ours == theirs,
    }
}

fn replay(server: &mut Server, file: &str, protocol: &str) {
    // Older servers write a double with 17 digits.
    let spells_doubles_alike = server.setup.version() >= (7, 2);
    for line in String::from_utf8(fixture(&format!("redisbloom/{file}"))).unwrap().lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        let words = record["send"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let command = Command::default().args(words);
        // Replies were recorded a byte to a character.
        let bytes: Vec<u8> = record[protocol].as_str().unwrap().chars().map(|c| c as u8).collect();
        let (ours, theirs) = (server.run(&command), Reply::read(&mut &*bytes).unwrap());
        let agrees = match record["binding"].as_str().unwrap() {
            "exact" if spells_doubles_alike => ours == theirs,
            "exact" => is_close(&ours, &theirs, 0.0),
            "close" => is_close(&ours, &theirs, 0.002),
            _ => has_shape(&ours, &theirs),
        };
        assert!(agrees, "{command:?} in {protocol}: {ours:?}, and RedisBloom {theirs:?}");
    }
}

#[test]
fn every_family_replies_as_recorded_in_both_layouts_and_protocols() {
    for layout in ["native", "redisbloom"] {
        let mut server = Setup::default().settings(&format!("bf-layout {layout}")).start();
        // Redis 6.2 gives modules no booleans or maps.
        let newest = if server.setup.version() >= (7, 0) { 3 } else { 2 };
        for protocol in 2..=newest {
            server.ok(format!("HELLO {protocol}"));
            for family in ["bf", "cf", "cms", "topk", "tdigest"] {
                server.ok("FLUSHALL");
                replay(&mut server, &format!("replies-{family}.jsonl"), &format!("resp{protocol}"));
            }
        }
    }
}

#[test]
fn its_snapshot_loads_and_answers_as_recorded() {
    let snapshot = for_any_server(fixture("redisbloom/snapshot.rdb"));
    let mut server = Setup::default().file("dump.rdb", snapshot).start();
    replay(&mut server, "snapshot-answers.jsonl", "resp2");
    server.ok("DEBUG RELOAD");
    replay(&mut server, "snapshot-answers.jsonl", "resp2");
}
