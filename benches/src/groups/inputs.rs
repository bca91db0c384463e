//! Bloom filters on inputs and in settings that the headline does not cover.

use std::ops::{RangeFrom, RangeInclusive};

use ironbloom_tests::{Command, Reply, Server};

use super::bloom::GROWN_ERROR;
use crate::entrant::Entrant;
use crate::expect::Expect;
use crate::race::{BOTH_LAYOUTS, Race};
use crate::run::Run;
use crate::work::Work;
use crate::workload::{USUAL, absent, batches, item, item_of, present, short};
use crate::{cores, fill};

const ERROR: f64 = 0.001;
const TURN: usize = 50_000;

/// The filter `k`, and the items for it.
struct Filled {
    error: f64,
    added: u64,
    lengths: RangeInclusive<usize>,
    new: RangeFrom<u64>,
}

impl Filled {
    /// A reserved filter, or without a capacity a default one.
    fn new(
        race: &mut Race,
        (error, capacity): (f64, Option<u64>),
        added: u64,
        lengths: RangeInclusive<usize>,
    ) -> Self {
        race.all("DEL k");
        capacity.inspect(|capacity| race.all(&format!("BF.RESERVE k {error} {capacity}")));
        fill::bloom_of(race, 0..added, lengths.clone());
        Self { error, added, lengths, new: added.. }
    }

    fn half_full(race: &mut Race, error: f64, capacity: u64) -> Self {
        Self::new(race, (error, Some(capacity)), capacity / 2, USUAL)
    }

    fn time(&mut self, race: &mut Race, note: &str, size: usize, total: usize) {
        let item = |number| item_of(number, self.lengths.clone());
        let work = |head, expect| Work::items(head, size, total, expect).note(note);
        work("BF.MEXISTS k", Expect::Yes(0.0)).time_items(race, present(self.added).map(item));
        work("BF.MADD k", Expect::Yes(self.error)).time_items(race, self.new.by_ref().map(item));
    }
}

fn start<'a>(run: &'a Run, what: &str, config: &str) -> Option<(Race<'a>, u64)> {
    let capacity = run.size("capacity", 7_000_000..12_000_000);
    let title = format!("{what}, reserved for {}", short(capacity));
    Some((Race::start_with(run, &title, BOTH_LAYOUTS, config)?, capacity))
}

fn item_sizes(run: &Run) {
    let Some((mut race, capacity)) = start(run, "Item sizes", "") else { return };
    for (length, added, total) in
        [(4, capacity / 2, TURN), (256, 500_000, 20_000), (4096, 50_000, 2000)]
    {
        let mut filled = Filled::new(&mut race, (ERROR, Some(capacity)), added, length..=length);
        filled.time(&mut race, &format!("{length} bytes"), 100, total);
    }
}

fn batch_sizes(run: &Run) {
    let Some((mut race, capacity)) = start(run, "Batch sizes and protocols", "") else { return };
    let race = &mut race;
    let mut filled = Filled::half_full(race, ERROR, capacity);
    for (size, total) in [(1, TURN / 4), (10, TURN), (1000, TURN), (100_000, 100_000)] {
        filled.time(race, "RESP2", size, total);
    }
    let script = "return redis.call('BF.MEXISTS', KEYS[1], unpack(ARGV))";
    let calls = batches("1 k", 100, present(filled.added).map(item))
        .map(|rest| Command::new("EVAL").arg(script).args(rest.0));
    Work::commands("BF.MEXISTS ×100 from Lua", TURN, Expect::Yes(0.0)).of(100).time(race, calls);
    race.protocol = 3;
    filled.time(race, "RESP3", 100, TURN);
}

fn error_rates(run: &Run) {
    let Some((mut race, capacity)) = start(run, "Error rates", "") else { return };
    for error in [0.1, 1e-6, 1e-9] {
        let mut filled = Filled::half_full(&mut race, error, capacity);
        filled.time(&mut race, &format!("{error:e}"), 100, TURN);
    }
}

pub fn run(run: &Run) {
    item_sizes(run);
    batch_sizes(run);
    error_rates(run);
}

pub fn replicated(run: &Run) {
    let started = start(run, "With a replica and an AOF", "appendonly yes");
    let Some((mut race, capacity)) = started else { return };
    let mut filled = Filled::half_full(&mut race, ERROR, capacity);
    let follow = |primary: &mut Entrant| {
        let mut replica = primary.setup.clone().start();
        cores::pin(replica.pid(), cores::CLIENT);
        replica.follow(&mut primary.server);
        replica
    };
    let _replicas: Vec<Server> = race.entrants.iter_mut().map(follow).collect();
    for (head, size, total) in [("BF.MADD k", 100, TURN), ("BF.ADD k", 1, TURN / 4)] {
        // The floor replicates nothing, so it would say little here.
        let adds = Work::items(head, size, total, Expect::Yes(ERROR)).without_floor();
        adds.time_items(&mut race, filled.new.by_ref().map(item));
    }
}

/// A few cases, to repeat under each `SERVER` and `VECTOR_PATH`.
pub fn brief(run: &Run) {
    let Some((mut race, capacity)) = start(run, "In brief", "") else { return };
    let race = &mut race;
    Filled::half_full(race, ERROR, capacity).time(race, "reserved", 100, 2 * TURN);
    Filled::new(race, (GROWN_ERROR, None), capacity / 2, USUAL).time(race, "grown", 100, 2 * TURN);
    race.all("CMS.INITBYDIM sketch 2000 7");
    let is_zero = |_: &[u8], count: &Reply| count.int() == 0;
    Work::items("CMS.QUERY sketch", 100, 2 * TURN, Expect::Each(&is_zero))
        .time_items(race, absent().map(item));
}
