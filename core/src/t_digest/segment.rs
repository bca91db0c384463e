//! Where a node's values are taken to lie.
//!
//! They reach from an edge that it shares with the node below to one that it shares with the node
//! above, and are spread evenly on each side of the mean. The nearer edge gets the more of them,
//! so that they keep that mean. An outlier next door therefore draws almost none toward it.
//!
//! ```text
//! value   low ........ mean .................... high
//! rank    start ................... pivot ...... end
//! ```

use super::interpolation::{between, part_of_the_way};
use super::node::Node;

/// Arrays, so that choosing a side of the mean is an index and not a branch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    /// The low edge, the mean and the high edge.
    values: [f64; 3],
    /// The rank at each of them.
    ranks: [f64; 3],
}

impl Segment {
    #[inline]
    pub fn low(&self) -> f64 {
        self.values[0]
    }

    #[inline]
    pub fn mean(&self) -> f64 {
        self.values[1]
    }

    #[inline]
    pub fn start(&self) -> f64 {
        self.ranks[0]
    }

    #[inline]
    pub fn end(&self) -> f64 {
        self.ranks[2]
    }

    /// The value at a rank from `start` to `end`.
    #[inline]
    pub fn value_at(&self, rank: f64) -> f64 {
        let Self { values, ranks } = self;
        let side = usize::from(rank >= ranks[1]);
        let part = (rank - ranks[side]) / (ranks[side + 1] - ranks[side]);
        between(values[side], values[side + 1], part)
    }

    /// The rank of a value, held between `start` and `end`.
    #[inline]
    pub fn rank_of(&self, value: f64) -> f64 {
        let Self { values, ranks } = self;
        if value == values[1] {
            return ranks[1];
        }
        if value >= values[2] {
            return ranks[2];
        }
        let side = usize::from(value > values[1]);
        let part = part_of_the_way(value, values[side], values[side + 1]);
        between(ranks[side], ranks[side + 1], part)
    }

    /// The mean of the values between two of its ranks.
    pub fn mean_between(&self, from: f64, to: f64) -> f64 {
        let pivot = self.ranks[1].max(from).min(to);
        let [lower, upper] = [from, to].map(|end| self.value_at(end.midpoint(pivot)));
        between(lower, upper, (to - pivot) / (to - from))
    }
}

/// The values for each unit of distance between two neighbours' means.
#[inline]
fn density(low: &Node, high: &Node) -> f64 {
    let spread = |node: &Node| if node.is_point { 1.0 } else { node.weight };
    (spread(low) + spread(high)) / (high.mean - low.mean)
}

/// The segment of each node, in order. The first begins at `min`, and the last ends at `max`.
#[inline]
pub(super) fn segments(nodes: &[Node], min: f64, max: f64) -> impl Iterator<Item = Segment> {
    let density_above = |index: usize| match nodes.get(index..index + 2) {
        Some([low, high]) => density(low, high),
        _ => 0.0,
    };
    let (mut edge, mut start) = (min, 0.0);
    let (mut density_below, mut density_between) = (0.0, density_above(0));
    nodes.iter().enumerate().map(move |(index, node)| {
        let density_beyond = density_above(index + 1);
        let next_edge = match nodes.get(index + 1) {
            None => max,
            Some(_) if node.is_point => node.mean,
            Some(next) if next.is_point => next.mean,
            // A node is as wide as its weight over the density around it.
            Some(next) => {
                let width = node.weight * (density_between + density_beyond);
                let next_width = next.weight * (density_below + density_between);
                between(node.mean, next.mean, width / (width + next_width))
            }
        };
        let (mean, end) = (node.mean, start + node.weight);
        let (low, high) = if node.is_point { (mean, mean) } else { (edge, next_edge) };
        let above_mean = if low < high { part_of_the_way(mean, low, high) } else { 0.5 };
        let pivot = end - node.weight * above_mean;
        let segment = Segment { values: [low, mean, high], ranks: [start, pivot, end] };
        (edge, start) = (next_edge, end);
        (density_below, density_between) = (density_between, density_beyond);
        segment
    })
}
