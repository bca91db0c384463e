//! The rows that Bloom and cuckoo filters share.

use crate::expect::Expect;
use crate::race::{Case, Race};
use crate::row::Target;
use crate::work::Work;
use crate::workload::{absent, item, present};

/// A filled filter under the key `k`.
pub struct Filter {
    /// `BF` or `CF`.
    pub family: &'static str,
    /// It holds the items that are numbered below this.
    pub added: u64,
    /// The most that any contender may err.
    pub error: f64,
    /// The targets for batches, in our layout and in RedisBloom's.
    pub speed_ups: [f64; 2],
    /// The items of a turn of batched lookups.
    pub lookups: usize,
}

impl Filter {
    pub fn time_lookups(&self, race: &mut Race) {
        // No row asks for the items of another, which could still be cached.
        let (mut present, mut absent) = (present(self.added).map(item), absent().map(item));
        for (name, size, total) in [("MEXISTS", 100, self.lookups), ("EXISTS", 1, self.lookups / 8)]
        {
            let head = format!("{}.{name} k", self.family);
            let work = |expect| Work::items(&head, size, total, expect).aim(self.speed_ups);
            work(Expect::Yes(0.0)).note("present").time_items(race, &mut present);
            work(Expect::No(self.error)).note("absent").time_items(race, &mut absent);
        }
    }

    pub fn measure_error(&self, race: &mut Race) {
        let (head, trials) = (format!("{}.MEXISTS k", self.family), 2 * self.lookups);
        race.measure(&Case::measured("False positives", "%", Target::None), |server| {
            100.0 * server.ones(&head, absent().take(trials).map(item)) as f64 / trials as f64
        });
    }
}

pub fn bytes_an_item() -> Case {
    Case::measured("Memory for an item", "bytes", Target::None)
}
