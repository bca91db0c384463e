//! Cuckoo filters: reserved, grown, and with repeats.

use std::iter::repeat_n;

use ironbloom_tests::{Reply, Server};

use super::filters::{Filter, bytes_an_item};
use crate::expect::Expect;
use crate::fill;
use crate::race::{BOTH_LAYOUTS, Race};
use crate::run::Run;
use crate::work::Work;
use crate::workload::{item, present, short};

/// Of this many of RedisBloom's tables, each of which compares four slots of 255 fingerprints.
fn most_error(tables: f64) -> f64 {
    1.0 - (1.0 - 4.0_f64 / 255.0).powf(tables)
}

/// Each numbered item, from one to `most_copies` times.
fn copies(numbers: impl Iterator<Item = u64>, most_copies: u64) -> impl Iterator<Item = Vec<u8>> {
    numbers.flat_map(move |number| repeat_n(item(number), (1 + number % most_copies) as usize))
}

fn table(run: &Run, title: &str, capacity: u64, added: u64, most_copies: u64) {
    let Some(race) = &mut Race::start(run, title, BOTH_LAYOUTS) else { return };
    race.memory(&bytes_an_item(), added, |race| {
        race.all(&format!("CF.RESERVE k {capacity}"));
        fill::cuckoo(race, || copies(0..added, most_copies));
    });
    let tables = race
        .entrants
        .iter_mut()
        .map(|entrant| entrant.server.ok("CF.INFO k").field("Number of filters").int());
    // The timed adds may grow it further.
    let error = most_error(1.25 * tables.max().unwrap_or(1) as f64 + 1.0);
    let filter = Filter { family: "CF", added, error, speed_ups: [2.0, 1.0], lookups: 120_000 };
    filter.measure_error(race);
    filter.time_lookups(race);
    let is_counted = |_: &[u8], count: &Reply| count.int() >= 1;
    Work::items("CF.COUNT k", 1, 15_000, Expect::Each(&is_counted))
        .time_items(race, present(added).map(item));

    // All the rounds together add about an eighth.
    let turn = (added as usize / 20 / run.options.rounds).min(60_000);
    let (always, if_absent) = (Expect::Yes(0.0), Expect::Yes(error));
    let new = &mut (added..);
    Work::items("CF.INSERT k ITEMS", 100, turn, always)
        .aim(filter.speed_ups)
        .time_items(race, copies(&mut *new, most_copies));
    Work::items("CF.INSERTNX k ITEMS", 100, turn, if_absent)
        .aim(filter.speed_ups)
        .time_items(race, new.map(item));
    Work::items("CF.ADD k", 1, turn / 4, always).time_items(race, copies(&mut *new, most_copies));
    Work::items("CF.ADDNX k", 1, turn / 4, if_absent).time_items(race, new.map(item));
    Work::items("CF.DEL k", 1, turn / 4, always).time_items(race, (0..).map(item));
}

/// Adds cost the most just before a table is full, so this times them through several growths.
fn growing(run: &Run, capacity: u64, added: u64) {
    let title = format!("Cuckoo, reserved for {}, growing to {}", short(capacity), short(added));
    let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) else { return };
    let start_afresh = |server: &mut Server| {
        server.ok("DEL k");
        server.ok(format!("CF.RESERVE k {capacity}"));
    };
    // Each of RedisBloom's tables takes at least half of the capacity.
    let error = most_error((2 * added / capacity) as f64);
    for (command, expect) in [("CF.INSERT", Expect::Yes(0.0)), ("CF.INSERTNX", Expect::Yes(error))]
    {
        Work::items(&format!("{command} k ITEMS"), 100, added as usize, expect)
            .aim([2.0, 1.0])
            .before_turn(&start_afresh)
            .time_items(race, (0..).map(item));
    }
}

pub fn run(run: &Run) {
    // RedisBloom rounds a capacity up to a power of two, which leaves its table emptier than ours.
    let capacity = run.size("capacity", 9_000_000..25_000_000);
    let title = format!("Cuckoo, reserved for {}, 80% full", short(capacity));
    table(run, &title, capacity, capacity / 5 * 4, 1);

    let capacity = run.size("power of two", 2_200_000..16_000_000).next_power_of_two();
    let title = format!("Cuckoo, reserved for 2^{}, 80% full", capacity.ilog2());
    table(run, &title, capacity, capacity / 5 * 4, 1);

    let capacity = run.size("first table", 40_000..160_000);
    let added = run.size("grown", 10 * capacity..25 * capacity);
    let title = format!("Cuckoo, reserved for {}, grown to {}", short(capacity), short(added));
    table(run, &title, capacity, added, 1);
    growing(run, capacity, added);

    let capacity = run.size("with repeats", 2_000_000..6_000_000);
    let title = format!("Cuckoo, reserved for {}, 1 to 3 copies of each item", short(capacity));
    table(run, &title, capacity, capacity / 5 * 2, 3);
}
