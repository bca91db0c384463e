//! A snapshot of every kind of value opens on the other processor, and goes on alike there.

use std::fs;
use std::ops::Range;
use std::time::UNIX_EPOCH;

use ironbloom_tests::{Command, encode, items};

use crate::{assert_same_replies, assert_same_values, both_ways};

/// The filters are small, so that they grow.
const CREATIONS: [&str; 13] = [
    "BF.RESERVE bloom 0.001 500 LAYOUT native",
    "BF.RESERVE bloom-seeded 0.001 500 SEED secret LAYOUT native",
    "BF.RESERVE bloom-redisbloom 0.001 500 LAYOUT redisbloom",
    "BF.RESERVE bloom-window 0.001 500 WINDOW 100000 LAYOUT native",
    "CF.RESERVE cuckoo 500 LAYOUT native",
    "CF.RESERVE cuckoo-redisbloom 500 LAYOUT redisbloom",
    "CMS.INITBYDIM count-min 500 5",
    "CMS.INITBYDIM count-min-narrow 500 5 CELL_SIZE 2",
    "CMS.INITBYDIM count-min-window 500 5 WINDOW 100000",
    "TOPK.RESERVE top-k 20",
    "TOPK.RESERVE top-k-window 20 WINDOW 100000",
    "TDIGEST.CREATE t-digest",
    "TDIGEST.CREATE t-digest-window WINDOW 100000",
];

/// Gives each command's family and key to `command`.
fn for_each<'a>(
    creations: impl IntoIterator<Item = &'a str>,
    command: impl Fn(&str, &str) -> Command,
) -> Vec<Command> {
    let words = creations.into_iter().map(|creation| creation.split(['.', ' ']).collect());
    words.map(|words: Vec<_>| command(words[0], words[2])).collect()
}

fn adds(numbers: Range<usize>) -> Vec<Command> {
    let items = items("item", numbers.clone());
    for_each(CREATIONS, |family, key| match family {
        "BF" => Command::new("BF.MADD").arg(key).args(items.clone()),
        "CF" => Command::new("CF.INSERT").args([key, "ITEMS"]).args(items.clone()),
        "TDIGEST" => Command::new("TDIGEST.ADD")
            .arg(key)
            .args(numbers.clone().map(|number| (number as f64).sin())),
        _ => (numbers.clone().zip(items.clone()))
            .fold(Command::new(format!("{family}.INCRBY {key}")), |pairs, (number, item)| {
                pairs.arg(item).arg(1 + number % 50)
            }),
    })
}

fn reads() -> Vec<Command> {
    for_each(CREATIONS, |family, key| match family {
        "BF" | "CF" => Command::new(format!("{family}.MEXISTS {key}")).args(items("item", 0..9000)),
        "CMS" => Command::new("CMS.QUERY").arg(key).args(items("item", 0..9000)),
        "TOPK" => format!("TOPK.LIST {key} WITHCOUNT").into(),
        _ => format!("TDIGEST.QUANTILE {key} 0.001 0.1 0.5 0.9 0.999").into(),
    })
}

/// An AOF, since only that can give the windows generations in the past.
fn history() -> Vec<u8> {
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
    let mut commands = CREATIONS.map(Command::new).to_vec();
    for (age, numbers) in [(80_000, 0..1000), (40_000, 1000..2000), (0, 2000..3000)] {
        let windows = CREATIONS.into_iter().filter(|creation| creation.contains("WINDOW"));
        commands.extend(for_each(windows, |family, key| {
            format!("{family}.ROTATE {key} {}", (now - age) * 1000).into()
        }));
        commands.extend(adds(numbers));
    }
    encode(commands)
}

#[test]
fn a_snapshot_opens_with_the_same_values() {
    for [from, to] in both_ways() {
        let mut writer = from.config("appendonly yes").file("appendonly.aof", history()).start();
        writer.ok("SAVE");
        let snapshot = fs::read(writer.directory().join("dump.rdb")).unwrap();
        let mut reader = to.file("dump.rdb", snapshot).start();
        assert_eq!(reader.run("DBSIZE").int() as usize, CREATIONS.len());
        assert_same_values(&mut writer, &mut reader);
        for lookup in ["BF.MEXISTS bloom", "BF.MEXISTS bloom-window", "CF.MEXISTS cuckoo"] {
            assert_eq!(reader.ones(lookup, items("item", 0..3000)), 3000);
        }

        assert_same_replies(&mut writer, &mut reader, &[adds(2500..6000), reads()].concat());
        assert_same_values(&mut writer, &mut reader);
    }
}
