//! What an operator should do about a filter.

use std::fmt;

use crate::facts::Facts;
use crate::kind::Kind;

/// Lookups of absent items take about twice as long by then.
const LONG_CHAIN: u64 = 8;
/// A filter that is emptier than this, and larger than that, is worth making again.
const WASTEFUL_FILL: f64 = 0.1;
const WASTEFUL_BYTES: u64 = 1 << 20;
/// RedisBloom's cuckoo filters promise no rate. One full table of the usual kind stays below this.
const TOLERABLE_ERROR: f64 = 0.03;

/// Something that is wrong with a filter. Its text says what to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// Some of its shards are missing.
    LostShards,
    /// It errs more often than it was made to, or is about to refuse items.
    Overfull,
    /// It is large and nearly empty.
    Wasteful,
    /// It has grown so often that its lookups are slow.
    LongChain,
}

impl Advice {
    /// One word for programs, such as `long_chain`.
    pub fn name(self) -> &'static str {
        ["lost_shards", "overfull", "wasteful", "long_chain"][self as usize]
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::LostShards => "shards are missing: load it again",
            Self::Overfull => "overfull: rebuild it with a larger capacity",
            Self::Wasteful => {
                "wasteful: unless it will fill up, rebuild it with a smaller capacity"
            }
            Self::LongChain => "a long chain: rebuild it for its present number of items",
        })
    }
}

impl Facts {
    /// What is wrong with it, worst first.
    pub fn advice(&self) -> Vec<Advice> {
        // A cuckoo filter refuses items well before its last slot is taken.
        let nearly_full = if self.kind == Kind::Cuckoo { 0.75 } else { 0.95 };
        let will_refuse = self.is_fixed && self.fill() >= Some(nearly_full);
        // The margin keeps rounding from making a filter that is just full overfull.
        let errs_too_often =
            self.current_error > Some(1.05 * self.error.unwrap_or(TOLERABLE_ERROR));
        let is_nearly_empty = self.fill().is_some_and(|fill| fill < WASTEFUL_FILL);
        // A window has a chain for each of its four generations.
        let chains = if self.window_seconds.is_some() { 4 } else { 1 };
        let findings = [
            (Advice::LostShards, self.lost_shards > 0),
            (Advice::Overfull, will_refuse || errs_too_often),
            (Advice::Wasteful, is_nearly_empty && self.memory >= WASTEFUL_BYTES),
            (Advice::LongChain, self.sub_filters >= Some(LONG_CHAIN * chains)),
        ];
        findings.into_iter().filter_map(|(advice, applies)| applies.then_some(advice)).collect()
    }
}
