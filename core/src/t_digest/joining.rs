//! Joining neighbours, which keeps the nodes few.

use super::interpolation::between;
use super::node::Node;
use super::sizing::WeightLimit;

/// Where joining begins.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Low,
    High,
}

/// Whether `open` should take in its `next` neighbour, as a node that may weigh `limit`.
#[inline]
fn belong_together(open: &Node, next: &Node, limit: f64) -> bool {
    // A value that repeats often enough is worth answering exactly.
    let stays_apart = |node: &Node| node.is_repeat() && node.weight > limit / 4.0;
    // A few stray values beside a full node would be taken for its edge.
    let is_stray = open.weight <= limit / 8.0;
    (open.weight + next.weight <= limit || is_stray) && !stays_apart(open) && !stays_apart(next)
}

/// Joins what `limit` allows, from one end on, until `enough` fewer nodes would be saved. Gives
/// how many fewer there are. `total` is the weight of all the nodes.
#[inline]
pub(super) fn join(
    nodes: &mut Vec<Node>,
    end: End,
    total: f64,
    limit: WeightLimit,
    enough: usize,
) -> usize {
    let last = nodes.len() - 1;
    let place = |steps: usize| if end == End::Low { steps } else { last - steps };
    // Counted from that end, `closed` nodes are final, and `read` have gone into them or `open`.
    let (mut open, mut closed, mut read) = (nodes[place(0)], 0, 1);
    let (mut behind, mut ahead, mut freed) = (0.0, total - open.weight, 0);
    while read <= last && freed < enough {
        let next = nodes[place(read)];
        read += 1;
        ahead -= next.weight;
        if belong_together(&open, &next, limit.between(behind, ahead)) {
            freed += open.saved_count() + next.saved_count() - 1;
            let (low, high) = if end == End::Low { (open, next) } else { (next, open) };
            let weight = low.weight + high.weight;
            let mean = between(low.mean, high.mean, high.weight / weight);
            open = Node { mean, weight, is_point: false };
        } else {
            nodes[place(closed)] = open;
            closed += 1;
            behind += open.weight;
            open = next;
        }
    }
    nodes[place(closed)] = open;
    nodes.drain(if end == End::Low { closed + 1..read } else { last + 1 - read..last - closed });
    freed
}
