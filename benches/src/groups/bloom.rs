//! Bloom filters: reserved, grown, in long chains and small.

use ironbloom_tests::{Command, Server};

use super::filters::{Filter, bytes_an_item};
use crate::expect::Expect;
use crate::fill;
use crate::race::{BOTH_LAYOUTS, Race};
use crate::run::Run;
use crate::work::Work;
use crate::workload::{batches, item, short};

const MILLION: u64 = 1_000_000;
const LOOKUPS: usize = 160_000;
/// A filter that RedisBloom has grown errs a little more often than the 1% that is asked of it.
pub const GROWN_ERROR: f64 = 0.015;

fn filter(added: u64, error: f64, speed_ups: [f64; 2]) -> Filter {
    Filter { family: "BF", added, error, speed_ups, lookups: LOOKUPS }
}

/// Fills the filter and times it. Its memory is shared among `capacity` items.
fn table(run: &Run, title: &str, creation: Option<String>, capacity: u64, filter: Filter) {
    let Some(race) = &mut Race::start(run, title, BOTH_LAYOUTS) else { return };
    race.memory(&bytes_an_item(), capacity, |race| {
        creation.inspect(|creation| race.all(creation));
        fill::bloom(race, 0..filter.added);
    });
    filter.measure_error(race);
    filter.time_lookups(race);
    // All the rounds together add at most a fifth, so the filter stays what the title says.
    let turn = (filter.added as usize / 7 / run.options.rounds).min(filter.lookups);
    let mut new = (filter.added..).map(item);
    for (head, size, total) in [("BF.MADD k", 100, turn), ("BF.ADD k", 1, turn / 4)] {
        let work = Work::items(head, size, total.max(size), Expect::Yes(filter.error));
        work.note("new").aim(filter.speed_ups).time_items(race, &mut new);
    }
}

/// Each starts 80% full.
pub fn reserved(run: &Run) {
    for millions in [10..20, 20..50, 50..100] {
        let capacity = run.size("capacity", millions.start * MILLION..millions.end * MILLION);
        let error = run.size(&format!("error at {capacity}"), 5..51) as f64 / 10_000.0;
        let title = format!("Reserved for {} at {:.2}%", short(capacity), 100.0 * error);
        let creation = format!("BF.RESERVE k {error} {capacity}");
        table(run, &title, Some(creation), capacity, filter(capacity / 5 * 4, error, [4.0, 2.5]));
    }
}

pub fn grown(run: &Run) {
    for millions in [1..3, 3..10, 10..30] {
        let added = run.size("items", millions.start * MILLION..millions.end * MILLION);
        let title = format!("Default filter grown to {}", short(added));
        table(run, &title, None, added, filter(added, GROWN_ERROR, [5.0, 2.5]));
    }
}

/// Every add searches the whole chain, so the longest are filled with fewer items each.
pub fn chains(run: &Run) {
    let shapes = [
        (30..80, 1000..4000),
        (150..300, 500..2000),
        (30..80, 25_000..60_000),
        (150..300, 6000..12_000),
    ];
    for (lengths, capacities) in shapes {
        let length = run.size(&format!("length of {capacities:?}"), lengths);
        let capacity = run.size("capacity", capacities);
        let title = format!("EXPANSION 1, {length} sub-filters of {}", short(capacity));
        let creation = format!("BF.RESERVE k 0.01 {capacity} EXPANSION 1");
        let (added, lookups) = (length * capacity, 1_600_000 / length as usize);
        let filter = Filter { lookups, ..filter(added, GROWN_ERROR, [4.0, 1.0]) };
        table(run, &title, Some(creation), added, filter);
    }
}

/// A filter that fits the cache.
pub fn small(run: &Run) {
    const COPIES: usize = 4;
    let capacity = run.size("capacity", 50_000..200_000);
    let title = format!("Reserved for {} at 1%", short(capacity));
    let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) else { return };
    let filter = filter(capacity / 5 * 4, 0.01, [1.0; 2]);
    race.all(&format!("BF.RESERVE k 0.01 {capacity}"));
    fill::bloom(race, 0..filter.added);
    filter.measure_error(race);
    filter.time_lookups(race);

    // Adds would soon outgrow it, so each turn takes fresh copies from 80% full to full.
    let make_copies = |server: &mut Server| {
        let payload = server.ok("DUMP k");
        for copy in 0..COPIES {
            server
                .ok(Command::new(format!("RESTORE {copy} 0")).arg(payload.bytes()).arg("REPLACE"));
        }
    };
    let room = capacity as usize / 500 * 100;
    for (name, size, each) in [("BF.MADD", 100, room), ("BF.ADD", 1, room / 4)] {
        let adds = (0..COPIES).cycle().flat_map(|copy| {
            batches(&format!("{name} {copy}"), size, (filter.added..).take(each).map(item))
        });
        let work = Work::items(name, size, COPIES * each, Expect::Yes(filter.error));
        work.note("new").before_turn(&make_copies).time(race, adds);
    }
}
