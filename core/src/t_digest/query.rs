//! Quantiles, ranks and means.
//!
//! A node of weight 1 is a value, and holds one rank. A heavier node has half of its weight on
//! each side of its mean, and the two halves between neighbouring heavy nodes are spread evenly
//! over that stretch. Single values that lie in it add steps, but do not end it: most of them are
//! recent, and say nothing of where the older weight lies.

use std::hint::select_unpredictable;

use super::nodes::{Node, between, start, total};

/// A digest's sorted nodes and its extremes. One is only lent out when it has a value.
#[derive(Clone)]
pub struct Distribution {
    pub(super) nodes: Vec<Node>,
    /// The positions of the nodes that weigh more than 1.
    pub(super) heavy: Vec<u32>,
    pub(super) min: f64,
    pub(super) max: f64,
}

/// From one heavy node, or the least value, to the next, or the greatest.
struct Stretch<'a> {
    low: f64,
    high: f64,
    /// The rank at `low`.
    first_rank: f64,
    /// The weight that is spread over it.
    spread: f64,
    singles: &'a [Node],
}

impl Stretch<'_> {
    /// Tells how much of the spread weight lies below a value.
    #[inline(always)]
    fn spread_below(&self) -> impl Fn(f64) -> f64 {
        // Halved, because the difference of two doubles may overflow.
        let density = self.spread / (self.high / 2.0 - self.low / 2.0);
        move |value| {
            let below = (value / 2.0 - self.low / 2.0) * density;
            let below = select_unpredictable(below > 0.0, below, 0.0);
            select_unpredictable(below < self.spread, below, self.spread)
        }
    }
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

    pub(super) fn index(&mut self) {
        let nodes = &self.nodes;
        self.heavy.clear();
        let heavy = (0..nodes.len()).filter(|&index| nodes[index].end - start(nodes, index) > 1);
        self.heavy.extend(heavy.map(|index| index as u32));
    }

    /// Updates the index for a value that is about to be sorted in.
    pub(super) fn make_way_for(&mut self, value: f64) {
        let moved = self.heavy.partition_point(|&index| self.nodes[index as usize].mean <= value);
        self.heavy[moved..].iter_mut().for_each(|index| *index += 1);
    }

    /// The weight that a heavy node spreads to each side. Between two equals, it is one value.
    #[inline(always)]
    fn half(&self, index: usize) -> f64 {
        match self.nodes.get(index.wrapping_sub(1)..index + 2) {
            Some([before, _, after]) if before.mean == after.mean => 0.0,
            _ => float(self.nodes[index].end - start(&self.nodes, index)) / 2.0,
        }
    }

    /// The stretch before the `nth` heavy node.
    #[inline(always)]
    fn stretch(&self, nth: usize) -> Stretch<'_> {
        let heavy = |nth: usize| self.heavy.get(nth).map(|&index| index as usize);
        let (low, first, from_low) = heavy(nth.wrapping_sub(1))
            .map_or((self.min, 0, 0.0), |index| {
                (self.nodes[index].mean, index + 1, self.half(index))
            });
        let (high, end, from_high) = heavy(nth)
            .map_or((self.max, self.nodes.len(), 0.0), |index| {
                (self.nodes[index].mean, index, self.half(index))
            });
        let first_rank = float(start(&self.nodes, first)) - from_low;
        Stretch {
            low,
            high,
            first_rank,
            spread: from_low + from_high,
            singles: &self.nodes[first..end],
        }
    }

    fn at_rank(&self, rank: f64) -> f64 {
        if rank < 1.0 || rank >= self.total() - 1.0 {
            return if rank < 1.0 { self.min } else { self.max };
        }
        // By the middle of each heavy node's ranks, doubled.
        let doubled = (2.0 * rank) as i64 as u64;
        let middle = |index: usize| start(&self.nodes, index) + self.nodes[index].end;
        let stretch =
            self.stretch(self.heavy.partition_point(|&index| middle(index as usize) <= doubled));
        let (Stretch { low, high, spread, singles, .. }, into) =
            (&stretch, rank - stretch.first_rank);
        if into < 0.0 {
            return *low;
        }
        let (spread_below, base) =
            (stretch.spread_below(), singles.first().map_or(0, |single| single.end - 1));
        let passed = singles
            .partition_point(|single| float(single.end - base) + spread_below(single.mean) <= into);
        let mean_or = |index: usize, otherwise: f64| {
            singles.get(index).map_or(otherwise, |single| single.mean)
        };
        let (least, most) = (mean_or(passed.wrapping_sub(1), *low), mean_or(passed, *high));
        match *spread > 0.0 {
            true => between(*low, *high, (into - passed as f64) / spread).clamp(least, most),
            false => most,
        }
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
    fn below(&self, value: f64) -> f64 {
        if value < self.min || value > self.max {
            return if value < self.min { 0.0 } else { self.total() };
        }
        let stretch = self
            .stretch(self.heavy.partition_point(|&index| self.nodes[index as usize].mean < value));
        if stretch.high == value {
            let first = self.nodes.partition_point(|node| node.mean < value);
            let after = self.nodes.partition_point(|node| node.mean <= value);
            return float(start(&self.nodes, first) + start(&self.nodes, after)) / 2.0;
        }
        let less = stretch.singles.partition_point(|single| single.mean < value);
        let equal = match stretch.singles.get(less) {
            Some(single) if single.mean == value => {
                stretch.singles[less..].partition_point(|s| s.mean == value)
            }
            _ => 0,
        };
        stretch.first_rank + stretch.spread_below()(value) + float((2 * less + equal) as u64) / 2.0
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
            let term = |index: usize, start: u64| {
                self.nodes[index].mean * unit * float(self.nodes[index].end.min(to) - start)
            };
            // Four sums, so that an addition does not wait for the one before.
            let mut sums = [term(first, from), 0.0, 0.0, 0.0];
            for index in first + 1..last + 1 {
                let [a, b, c, d] = sums;
                sums = [b, c, d, a + term(index, self.nodes[index - 1].end)];
            }
            sums.iter().sum::<f64>()
        };
        let count = (to - from) as f64;
        Some(sum(1.0) / count).filter(|mean| mean.is_finite()).unwrap_or_else(|| sum(1.0 / count))
    }
}
