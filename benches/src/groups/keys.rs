//! Creating keys, using many of them, and what they take.

use ironbloom_tests::{Command, Server};

use crate::expect::Expect;
use crate::fill;
use crate::race::{BOTH_LAYOUTS, Case, Race};
use crate::row::Target;
use crate::run::Run;
use crate::work::Work;
use crate::workload::{absent, item, present, short};

const CREATIONS: [(&str, &str); 6] = [
    ("BF.RESERVE", "0.01 1000"),
    ("CF.RESERVE", "1000"),
    ("CMS.INITBYDIM", "200 5"),
    ("CMS.INITBYPROB", "0.01 0.05"),
    ("TOPK.RESERVE", "10 50 5 0.9"),
    ("TDIGEST.CREATE", ""),
];

fn on_key(name: &str, key: u64, number: u64) -> Command {
    Command::new(format!("{name} key:{key}")).arg(item(number))
}

fn creating(run: &Run) {
    let Some(race) = &mut Race::start(run, "Creating keys", BOTH_LAYOUTS) else { return };
    let count = run.size("keys a turn", 4000..8000) as usize;
    let empty = |server: &mut Server| _ = server.ok("FLUSHALL");
    for name in ["BF.ADD", "CF.ADD"] {
        let work = Work::items(name, 1, count, Expect::Yes(0.0)).note("creating the key");
        work.before_turn(&empty).time(race, (0..).map(|key| on_key(name, key, key)));
    }
    for (name, parameters) in CREATIONS {
        let commands = (0..).map(|key| format!("{name} key:{key} {parameters}").into());
        let work = Work::commands(name, count, Expect::Done).floor("FLOOR.OK");
        work.before_turn(&empty).time(race, commands);
    }
}

fn using_many(run: &Run) {
    let keys = run.size("keys", 400_000..1_000_000);
    let title = format!("{} default Bloom filters", short(keys));
    let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) else { return };
    race.memory(&Case::measured("Memory for a key", "bytes", Target::None), keys, |race| {
        fill::everywhere(race, (0..keys).map(|key| on_key("BF.ADD", key, key)));
    });
    let lookups = present(keys).map(|key| on_key("BF.EXISTS", key, key));
    Work::items("BF.EXISTS", 1, 20_000, Expect::Yes(0.0)).time(race, lookups);
    let adds = present(keys).zip(absent()).map(|(key, number)| on_key("BF.ADD", key, number));
    Work::items("BF.ADD", 1, 20_000, Expect::Yes(0.01)).time(race, adds);
}

pub fn run(run: &Run) {
    creating(run);
    using_many(run);
}

/// The allocator rounds RedisBloom's one array up by as much as a quarter, so the sizes matter.
pub fn memory(run: &Run) {
    let Some(race) = &mut Race::start(run, "Memory for an item", BOTH_LAYOUTS) else { return };
    for error in [0.01, 0.001, 1e-6] {
        let capacity = run.size(&format!("capacity at {error}"), 10_000_000..100_000_000);
        for scaling in ["", " NONSCALING"] {
            let creation = format!("BF.RESERVE k {error} {capacity}{scaling}");
            race.memory(&Case::measured(&creation, "bytes", Target::None), capacity, |race| {
                race.all(&creation);
            });
            race.all("DEL k");
        }
    }
}
