//! Quantiles, ranks and means.

use super::anchors::{Anchor, RANK, part};
use super::nodes::{Node, between, total};
use crate::kernel::vector::dispatch;

/// A digest's sorted nodes and its extremes. One is only lent out when it has a value, and an
/// anchor for each node.
#[derive(Clone)]
pub struct Distribution {
    pub(super) nodes: Vec<Node>,
    pub(super) anchors: Vec<Anchor>,
    pub(super) min: f64,
    pub(super) max: f64,
}

/// Without `ceil`, which is a call on the baseline of x86-64.
fn round_half_down(rank: f64) -> i64 {
    let whole = rank as i64;
    whole + i64::from(rank - whole as f64 > 0.5)
}

/// Ranks are below 2^63, and a signed conversion is one instruction.
#[inline(always)]
fn float(rank: u64) -> f64 {
    rank as i64 as f64
}

impl Distribution {
    fn observations(&self) -> u64 {
        total(&self.nodes)
    }

    fn total(&self) -> f64 {
        float(self.observations())
    }

    /// The two ends of the gap before the node at `index`, each a value and a rank in fractions.
    #[inline(always)]
    fn gap(&self, index: usize) -> [(f64, f64); 2] {
        let at = |index: usize| self.nodes.get(index).zip(self.anchors.get(index));
        let low = at(index.wrapping_sub(1))
            .map_or((self.min, 0), |(node, anchor)| (node.mean, anchor.to));
        let last = (self.max, self.observations() as i64 * RANK);
        let high = at(index).map_or(last, |(node, anchor)| (node.mean, anchor.from));
        [(low.0, low.1 as f64), (high.0, high.1 as f64)]
    }

    #[inline(always)]
    fn at_rank(&self, rank: f64) -> f64 {
        if rank < 1.0 || rank >= self.total() - 1.0 {
            return if rank < 1.0 { self.min } else { self.max };
        }
        let fractions = rank * RANK as f64;
        let whole = fractions as i64;
        let [low, high] = self.gap(self.anchors.partition_point(|anchor| anchor.from <= whole));
        // Inside an anchor's own ranks, this part is negative or undefined, which gives `low`.
        between(low.0, high.0, (fractions - low.1) / (high.1 - low.1))
    }

    /// `part` is in [0, 1].
    pub fn quantile(&self, part: f64) -> f64 {
        self.at_rank(part * self.total())
    }

    /// The value with this many below it, or infinity.
    pub fn by_rank(&self, rank: u64) -> f64 {
        if rank < self.observations() { self.at_rank(rank as f64) } else { f64::INFINITY }
    }

    /// The value with this many above it, or minus infinity.
    pub fn by_reverse_rank(&self, rank: u64) -> f64 {
        let below = (self.observations() - 1).checked_sub(rank);
        below.map_or(f64::NEG_INFINITY, |rank| self.by_rank(rank))
    }

    /// The values below `value`, and half of those that equal it.
    #[inline(always)]
    fn below(&self, value: f64) -> f64 {
        if value < self.min || value > self.max {
            return if value < self.min { 0.0 } else { self.total() };
        }
        let first = self.nodes.partition_point(|node| node.mean < value);
        if self.nodes.get(first).is_some_and(|node| node.mean == value) {
            let last = first + self.nodes[first..].partition_point(|node| node.mean == value) - 1;
            return (self.anchors[first].from + self.anchors[last].to) as f64 / (2 * RANK) as f64;
        }
        let [low, high] = self.gap(first);
        between(low.1, high.1, part(value, low.0, high.0)) / RANK as f64
    }

    pub fn cdf(&self, value: f64) -> f64 {
        self.below(value) / self.total()
    }

    /// -1 below the least value. Halves are rounded down.
    pub fn rank(&self, value: f64) -> i64 {
        if value < self.min { -1 } else { round_half_down(self.below(value)) }
    }

    /// -1 above the greatest value. Halves are rounded down.
    pub fn reverse_rank(&self, value: f64) -> i64 {
        if value > self.max { -1 } else { round_half_down(self.total() - self.below(value)) }
    }

    /// The mean of the values between two quantiles, where 0 <= `low` < `high` <= 1.
    pub fn trimmed_mean(&self, low: f64, high: f64) -> f64 {
        let from = ((low * self.total()) as u64).min(self.observations() - 1);
        let to = ((high * self.total()).ceil() as u64).max(from + 1);
        let first = self.nodes.partition_point(|node| node.end <= from);
        let last = self.nodes.partition_point(|node| node.end < to);
        let sum = |unit: f64| {
            let term = |node: Node, start: u64| node.mean * unit * float(node.end.min(to) - start);
            let (nodes, before) = (&self.nodes[first + 1..last + 1], &self.nodes[first..last]);
            let ((nodes, rest), (before, before_rest)) =
                (nodes.as_chunks::<8>(), before.as_chunks::<8>());
            // A sum for each lane, on every vector path, so that all of them round alike.
            let mut sums = [0.0; 8];
            dispatch(
                #[inline(always)]
                || {
                    for (nodes, before) in nodes.iter().zip(before) {
                        for lane in 0..8 {
                            sums[lane] += term(nodes[lane], before[lane].end);
                        }
                    }
                },
            );
            let rest = rest.iter().zip(before_rest).map(|(&node, before)| term(node, before.end));
            rest.chain(sums).fold(term(self.nodes[first], from), |sum, term| sum + term)
        };
        let count = (to - from) as f64;
        Some(sum(1.0) / count).filter(|mean| mean.is_finite()).unwrap_or_else(|| sum(1.0 / count))
    }
}
