//! The headline: Bloom filters, small, large and grown.

use std::ops::Range;

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::Ceiling;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::dump_all;
use ironbloom_tests::{Command, encode};

use crate::race::{Race, Who, stream};
use crate::workload::{absent, batches, item, item_of, packed, present};

pub fn fill(race: &mut Race, numbers: Range<u64>, item: impl Fn(u64) -> Vec<u8>) {
    race.fill(batches("BF.MADD k", 100, numbers.map(item)));
}

fn lookups(race: &mut Race, added: u64) {
    for (head, size, total) in [("BF.MEXISTS k", 100, 400_000), ("BF.EXISTS k", 1, 100_000)] {
        race.items("present", head, size, total, present(added).map(item));
        race.items("absent", head, size, total, absent().map(item));
    }
}

/// Ours in one argument, against RedisBloom's best: `usual` with 1,000 items.
fn bulk(
    race: &mut Race,
    name: &str,
    [packing, usual]: [&str; 2],
    total: usize,
    items: impl Iterator<Item = Vec<u8>>,
) {
    let (mut items, mut round) = (items, Vec::new());
    let separator: &[u8] = if packing.contains("LINES") { b"\n" } else { b"" };
    race.rounds(name, total, |race, _, who| {
        if who == Who::Ours {
            round = items.by_ref().take(total).collect();
        }
        let items = round.iter().cloned();
        let commands = match who {
            Who::Peer => encode(batches(usual, 1000, items)),
            Who::Floor => encode(packed("FLOOR.ONE k", 1000, separator, items)),
            _ => encode(packed(packing, 1000, separator, items)),
        };
        Some(stream(race.server(who)?, &commands))
    });
}

/// `capacity` is that of a reserved filter. Timed adds take it from 80% to at most 100% full.
fn large(title: &str, capacity: Option<u64>, added: u64) {
    let mut race = Race::both_layouts(title);
    let before = race.used_memory();
    if let Some(capacity) = capacity {
        race.all(&format!("BF.RESERVE k 0.001 {capacity}"));
    }
    fill(&mut race, 0..added, item);
    let memory = race.memory("Bytes an item", before, capacity.unwrap_or(added));

    lookups(&mut race, added);
    // Longer rounds where there is room for them, since each begins with cold caches.
    let (fresh, scale) = (&mut (added..), (added / 8_000_000).min(5) as usize);
    race.items("new", "BF.MADD k", 100, 70_000 * scale, fresh.map(item));
    race.items("new", "BF.ADD k", 1, 30_000 * scale, fresh.map(item));
    if capacity.is_some() {
        let (exists, record) = ("BF.MEXISTS k", |number| item_of(number, 16..=16));
        let first_record = fresh.start;
        bulk(
            &mut race,
            "`BF.BULKADD WIDTH 16`",
            ["BF.BULKADD k WIDTH 16", "BF.MADD k"],
            60_000 * scale,
            fresh.map(record),
        );
        let records =
            present(fresh.start - first_record).map(|number| record(first_record + number));
        bulk(
            &mut race,
            "`BF.BULKADD LINES`",
            ["BF.BULKADD k LINES", "BF.MADD k"],
            60_000 * scale,
            fresh.map(item),
        );
        let (lines, width) =
            (["BF.BULKEXISTS k LINES BITMAP", exists], ["BF.BULKEXISTS k WIDTH 16 BITMAP", exists]);
        bulk(&mut race, "`BF.BULKEXISTS WIDTH 16`, present", width, 400_000, records);
        bulk(&mut race, "`BF.BULKEXISTS WIDTH 16`, absent", width, 400_000, absent().map(record));
        bulk(&mut race, "`BF.BULKEXISTS LINES`, present", lines, 400_000, present(added).map(item));
        bulk(&mut race, "`BF.BULKEXISTS LINES`, absent", lines, 400_000, absent().map(item));
    }
    println!("\n{memory}\n{}", race.error_rate("BF.MEXISTS k"));
}

/// Adds would soon outgrow one small filter, so each round takes ten from 80% to 100% full.
fn small() {
    let mut race = Race::both_layouts("100k at 1%");
    race.all("BF.RESERVE k 0.01 100000");
    fill(&mut race, 0..100_000, item);
    lookups(&mut race, 100_000);
    for (command, floor, size) in [("BF.MADD", "FLOOR.EACH", 100), ("BF.ADD", "FLOOR.ONE", 1)] {
        race.rounds(&format!("`{command}` ×{size}, new"), 200_000, |race, _, who| {
            let each_key = |name: &str, size, numbers: Range<u64>| {
                let commands = |key| {
                    batches(&format!("{name} k{key}"), size, numbers.clone().map(item))
                        .collect::<Vec<_>>()
                };
                encode((0..10).flat_map(commands))
            };
            let server = race.server(who)?;
            server.pipeline(
                (0..10).flat_map(|key| {
                    [format!("DEL k{key}"), format!("BF.RESERVE k{key} 0.01 100000")]
                }),
            );
            stream(server, &each_key("BF.MADD", 1000, 0..80_000));
            Some(stream(
                server,
                &each_key(if who == Who::Floor { floor } else { command }, size, 80_000..100_000),
            ))
        });
    }
    println!("\n{}", race.error_rate("BF.MEXISTS k"));
}

pub fn run() {
    large("10M at 0.1%", Some(10_000_000), 8_000_000);
    large("100M at 0.1%", Some(100_000_000), 80_000_000);
    large("Default filter grown to 8M", None, 8_000_000);
    small();
}

pub fn small_keys() {
    let mut race = Race::both_layouts("Memory");
    let before = race.used_memory();
    race.fill((0..200_000).map(|key| Command::new(format!("BF.ADD key:{key} item"))));
    println!("\n{}", race.memory("200,000 default filters, bytes a key", before, 200_000));
    for (error, capacity) in [(0.01, 10_000_000), (0.001, 100_000_000), (1e-6, 35_000_000)] {
        for scaling in ["", "NONSCALING"] {
            let before = race.used_memory();
            race.all(&format!("BF.RESERVE {error}{scaling} {error} {capacity} {scaling}"));
            let what = format!(
                "`{}`, bytes an item",
                format!("BF.RESERVE k {error} {capacity} {scaling}").trim()
            );
            println!("{}", race.memory(&what, before, capacity));
        }
    }
}

/// A plain filter beside a window with all four generations in use.
pub fn window() {
    const CAPACITY: u64 = 10_000_000;
    let mut race = Race::with("A window of 10M at 1%", &[Who::Ours], "");
    let server = race.server(Who::Ours).expect("our server");
    let (added, now) = (CAPACITY * 8 / 10, server.ok("TIME").list()[0].float() as u64);
    // Built here, where the time can be chosen.
    for (key, window_seconds) in [("plain", None), ("window", Some(3000))] {
        let params = BloomOptions { window_seconds, ..BloomOptions::new(0.01, CAPACITY) };
        let mut filter = RawBloom::new(params, &Ceiling::FORMAT).unwrap();
        for generation in 0..4 {
            if window_seconds.is_some() {
                filter.rotate((now - 3000 + 1000 * generation) * 1000, &Ceiling::FORMAT).unwrap();
            }
            let items: Vec<_> =
                (generation * added / 4..(generation + 1) * added / 4).map(item).collect();
            filter.add(items.iter().map(Vec::as_slice), &Ceiling::FORMAT, |_| {});
        }
        dump_all(&filter, |cursor, chunk| {
            server.ok(Command::new(format!("BF.LOADCHUNK {key} {cursor}")).arg(chunk));
        });
    }
    let generations = server.ok("BF.INFO window FILTERS");
    assert_eq!(generations, "[4]");
    for key in ["plain", "window"] {
        race.items(
            &format!("{key}, present"),
            &format!("BF.MEXISTS {key}"),
            100,
            400_000,
            present(added).map(item),
        );
        race.items(
            &format!("{key}, absent"),
            &format!("BF.MEXISTS {key}"),
            100,
            400_000,
            absent().map(item),
        );
        race.items(
            &format!("{key}, new"),
            &format!("BF.MADD {key}"),
            100,
            100_000,
            (added..).map(item),
        );
    }
    let bits = |_, server: &mut ironbloom_tests::Server| {
        format!("{:.1}", server.ok("MEMORY USAGE window").int() as f64 * 8.0 / CAPACITY as f64)
    };
    println!("\n{}\n{}", race.figures("Bits an item", bits), race.error_rate("BF.MEXISTS window"));
}
