//! Cutting a node that has grown too heavy.

use super::node::Node;
use super::segment::segments;

/// Three nodes, in order, to replace the one at `index`: its values below `value`, those above,
/// and `value` itself. If that is a value that repeats, its later copies gather there.
///
/// `None` if rounding leaves no room for them between close means.
pub(super) fn cut(nodes: &[Node], index: usize, value: f64) -> Option<[Node; 3]> {
    // Its edges depend on two nodes to each side.
    let first = index.saturating_sub(2);
    let around = &nodes[first..nodes.len().min(index + 3)];
    let segment = segments(around, around.first()?.mean, around.last()?.mean).nth(index - first)?;
    let (start, end) = (segment.start(), segment.end());
    let rank = segment.rank_of(value).floor().clamp(start + 1.0, end - 1.0);
    let [low, high] = [(start, rank), (rank, end)]
        .map(|(from, to)| Node::new(segment.mean_between(from, to), to - from));

    let mut pieces = [low, Node::single(value), high];
    pieces.sort_by(|one, other| one.mean.total_cmp(&other.mean));
    let previous = nodes[..index].last().map_or(f64::NEG_INFINITY, |node| node.mean);
    let next = nodes.get(index + 1).map_or(f64::INFINITY, |node| node.mean);
    let means = [previous, pieces[0].mean, pieces[1].mean, pieces[2].mean, next];
    means.is_sorted_by(|one, other| one < other).then_some(pieces)
}
