//! How many nodes a digest may have, and what each may weigh.
//!
//! Only exactly rounded arithmetic is used, so that every processor builds the same digest.

/// Making room for a node moves the others, so beyond this a compression only keeps more values
/// exactly.
const HIGHEST_USEFUL_COMPRESSION: usize = 10_000;

/// The nodes that RedisBloom allocates.
pub(super) fn capacity(compression: u32) -> usize {
    6 * compression as usize + 10
}

/// The most nodes that RedisBloom can load and then add to. This many values are kept exactly.
pub(super) fn most_loadable(compression: u32) -> usize {
    capacity(compression) - 2
}

/// The most nodes that a summary of `observations` saves.
///
/// Saving and loading take time by the node, so this stays about a tenth below the counts that
/// RedisBloom reports: at compression 100, it has 46 for 2,000 values and 64 for 300,000.
pub(super) fn most_nodes(compression: u32, observations: u64) -> usize {
    let useful = (compression as usize).min(HIGHEST_USEFUL_COMPRESSION);
    let for_the_tails = doublings(observations) * (useful + 40) / 60;
    (for_the_tails + (3 * useful).isqrt()).clamp(10, most_loadable(compression))
}

fn doublings(observations: u64) -> usize {
    observations.max(2).ilog2() as usize
}

/// What a node may weigh, by its place among the others.
#[derive(Clone, Copy)]
pub(super) struct WeightLimit {
    /// For each value that lies between the node and the nearer end.
    slope: f64,
    /// Anywhere, which keeps the middle from becoming coarse.
    ceiling: f64,
}

impl WeightLimit {
    /// A limit that leaves somewhat more than `most_nodes`, so that all of them are put to use.
    ///
    /// The ceiling spends about half of them on the middle. More would sharpen the median, and
    /// blur the tails.
    pub fn new(most_nodes: usize, observations: u64) -> Self {
        let share = 1.0 / most_nodes as f64;
        Self {
            slope: 1.7 * share * doublings(observations) as f64,
            ceiling: 2.2 * share * observations as f64,
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self { slope: self.slope * factor, ceiling: self.ceiling * factor }
    }

    /// For a node with these weights on its two sides.
    #[inline]
    pub fn between(self, below: f64, above: f64) -> f64 {
        let limit = self.slope * if below < above { below } else { above };
        if limit < self.ceiling { limit } else { self.ceiling }
    }
}
