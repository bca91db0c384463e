//! The ranks at which the distribution stands at each node's mean. Queries interpolate between.
//!
//! A node of weight 1 is a value, and holds one rank. A heavier node has half of its weight on
//! each side of its mean, and the two halves between neighbouring heavy nodes are spread evenly
//! over that stretch. Single values in it are shifted to match, and do not end it: most of them
//! are recent, and say nothing of where the older weight lies.

use super::nodes::{Node, start, weight};
use super::query::Distribution;

/// Anchors count in fractions of a rank. As integers, they come out the same whether they are
/// updated or worked out afresh.
pub(super) const RANK: i64 = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Anchor {
    pub from: i64,
    pub to: i64,
}

/// The weight that a heavy node spreads to each side. Between two equals, it is all one value.
fn half(nodes: &[Node], index: usize) -> i64 {
    match nodes.get(index.wrapping_sub(1)..index + 2) {
        Some([before, _, after]) if before.mean == after.mean => 0,
        _ => weight(nodes, index) as i64 * (RANK / 2),
    }
}

/// How far `value` lies from `low` to `high`, from 0 to 1.
#[inline(always)]
pub(super) fn part(value: f64, low: f64, high: f64) -> f64 {
    // Halved, because the difference of two doubles may overflow.
    let part = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
    if part > 0.0 { part } else { 0.0 }
}

impl Distribution {
    /// Anchors the single values from `first` on and the heavy node that ends them, and gives
    /// the position after it.
    fn anchor_stretch(&mut self, first: usize) -> usize {
        let nodes = &self.nodes[..];
        let end =
            (first..nodes.len()).find(|&index| weight(nodes, index) > 1).unwrap_or(nodes.len());
        let side = |index: usize, extreme| {
            nodes.get(index).map_or((extreme, 0), |node| (node.mean, half(nodes, index)))
        };
        let ((low, from_low), (high, from_high)) =
            (side(first.wrapping_sub(1), self.min), side(end, self.max));
        let spread = from_low + from_high;
        for (anchor, single) in self.anchors[first..end].iter_mut().zip(&nodes[first..]) {
            let below = ((spread as f64 * part(single.mean, low, high)) as i64).min(spread);
            let to = single.end as i64 * RANK - from_low + below;
            *anchor = Anchor { from: to - RANK, to };
        }
        if let Some(heavy) = nodes.get(end) {
            let from = start(nodes, end) as i64 * RANK + from_high;
            self.anchors[end] = Anchor { from, to: heavy.end as i64 * RANK - from_high };
        }
        end + 1
    }

    pub(super) fn anchor_all(&mut self) {
        self.anchors.reserve_exact(self.nodes.capacity().saturating_sub(self.anchors.len()));
        self.anchors.resize(self.nodes.len(), Anchor::default());
        let mut first = 0;
        while first < self.nodes.len() {
            first = self.anchor_stretch(first);
        }
    }

    /// Updates the anchors for one value that has just been sorted in.
    pub(super) fn anchor_one(&mut self, value: f64) {
        let index = self.nodes.partition_point(|node| node.mean <= value) - 1;
        let first =
            (0..index).rfind(|&index| weight(&self.nodes, index) > 1).map_or(0, |heavy| heavy + 1);
        // Beside its equal, it may change what a heavy node spreads.
        let is_beside_equal = first == index && index > 0 && self.nodes[index - 1].mean == value;
        if is_beside_equal || self.anchors.len() == self.anchors.capacity() {
            return self.anchor_all();
        }
        self.anchors.insert(index, Anchor::default());
        for anchor in &mut self.anchors[index..] {
            *anchor = Anchor { from: anchor.from + RANK, to: anchor.to + RANK };
        }
        self.anchor_stretch(first);
    }
}
