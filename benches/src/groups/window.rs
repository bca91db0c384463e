//! A window with all four generations in use, beside a plain filter. RedisBloom has no windows.

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::{Ceiling, chunks};
use ironbloom_tests::Command;

use crate::expect::Expect;
use crate::fill;
use crate::race::{Case, NATIVE, Race};
use crate::row::{Contender, Target};
use crate::run::Run;
use crate::work::Work;
use crate::workload::{absent, item, present, short};

const ERROR: f64 = 0.01;
const SECONDS: u64 = 3000;

/// The commands that load the key `window`. It is built here, where the time can be chosen.
fn build_window(capacity: u64, added: u64, now: u64) -> Vec<Command> {
    let usual = BloomOptions::new(capacity, ERROR);
    let options = BloomOptions { window_seconds: Some(SECONDS as u32), ..usual };
    let mut filter = RawBloom::new(options, &Ceiling::FORMAT).unwrap();
    for generation in 0..4 {
        let start = now - SECONDS + SECONDS / 3 * generation;
        filter.rotate(start * 1000, &Ceiling::FORMAT).unwrap();
        let numbers = generation * added / 4..(generation + 1) * added / 4;
        let items: Vec<_> = numbers.map(item).collect();
        filter.add(items.iter().map(Vec::as_slice), &Ceiling::FORMAT, |_| {});
    }
    let mut loads = Vec::new();
    chunks::dump_all(&filter, |cursor, chunk| {
        loads.push(Command::new(format!("BF.LOADCHUNK window {cursor}")).arg(chunk));
    });
    loads
}

pub fn run(run: &Run) {
    let capacity = run.size("capacity", 5_000_000..15_000_000);
    let title = format!("A window of {} at 1%", short(capacity));
    let Some(race) = &mut Race::start(run, &title, NATIVE) else { return };
    race.entrants.retain(|entrant| entrant.contender != Contender::RedisBloom);
    let added = capacity / 5 * 4;
    let now = race.entrants[0].server.ok("TIME").list()[0].float() as u64;
    race.memory(&Case::measured("Memory for an item", "bytes", Target::None), capacity, |race| {
        fill::everywhere(race, build_window(capacity, added, now).into_iter());
    });
    assert_eq!(race.entrants[0].server.ok("BF.INFO window FILTERS"), "[4]");
    race.measure(&Case::measured("False positives", "%", Target::None), |server| {
        server.ones("BF.MEXISTS window", absent().take(500_000).map(item)) as f64 / 5000.0
    });
    race.all(&format!("BF.RESERVE k {ERROR} {capacity}"));
    fill::bloom(race, 0..added);

    for (key, kind) in [("k", "plain"), ("window", "window")] {
        let work = |name: &str, items, total, expect| {
            Work::items(&format!("{name} {key}"), items, total, expect).note(kind)
        };
        let lookups = |expect| work("BF.MEXISTS", 100, 160_000, expect);
        lookups(Expect::Yes(0.0)).note("present").time_items(race, present(added).map(item));
        lookups(Expect::No(ERROR)).note("absent").time_items(race, absent().map(item));
        let lookup = work("BF.EXISTS", 1, 15_000, Expect::No(ERROR));
        lookup.note("absent").time_items(race, absent().map(item));
        let new = &mut (added..).map(item);
        for (name, items, total) in [("BF.MADD", 100, 80_000), ("BF.ADD", 1, 15_000)] {
            work(name, items, total, Expect::Yes(ERROR)).note("new").time_items(race, &mut *new);
        }
    }
}
