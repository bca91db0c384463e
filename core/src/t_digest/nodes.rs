//! A digest's nodes, in order of mean, and the joining that keeps them few.

/// A node holds the ranks from the previous node's `end` up to its own, so that a query is a
/// binary search.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub mean: f64,
    pub end: u64,
}

/// A double whose bits sort as an integer's do, which is several times faster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sortable(i64);

impl Sortable {
    #[inline]
    fn flip(bits: i64) -> i64 {
        bits ^ ((bits >> 63) as u64 >> 1) as i64
    }

    #[inline]
    pub fn new(value: f64) -> Self {
        Self(Self::flip(value.to_bits() as i64))
    }

    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(Self::flip(self.0) as u64)
    }
}

#[inline]
pub(super) fn total(nodes: &[Node]) -> u64 {
    nodes.last().map_or(0, |node| node.end)
}

/// The first rank of the node at `index`.
#[inline]
pub(super) fn start(nodes: &[Node], index: usize) -> u64 {
    total(&nodes[..index])
}

#[inline]
pub(super) fn weight(nodes: &[Node], index: usize) -> u64 {
    nodes[index].end - start(nodes, index)
}

/// Makes room for `more`, doubling as a vector does, but never for more than `most`.
pub(super) fn reserve<T>(vec: &mut Vec<T>, more: usize, most: usize) {
    if vec.capacity() - vec.len() < more {
        vec.reserve_exact(vec.len().max(4).min(most).max(more));
    }
}

/// Moves `pending` into `nodes`. A value goes after the nodes that equal it.
pub(super) fn sort_in(nodes: &mut Vec<Node>, pending: &mut Vec<Sortable>) {
    pending.sort_unstable();
    let mut unmoved = nodes.len();
    nodes.resize(unmoved + pending.len(), Node::default());
    // From the top down, in place. Each node moves up by the values that go below it.
    for (below, value) in pending.drain(..).map(Sortable::get).enumerate().rev() {
        let shift = below + 1;
        while unmoved > 0 && nodes[unmoved - 1].mean > value {
            unmoved -= 1;
            nodes[unmoved + shift] =
                Node { end: nodes[unmoved].end + shift as u64, ..nodes[unmoved] };
        }
        nodes[unmoved + below] = Node { mean: value, end: start(nodes, unmoved) + shift as u64 };
    }
}

/// Each node's mean and weight.
pub(super) fn weighted(nodes: &[Node]) -> impl Iterator<Item = (Sortable, u64)> {
    (0..nodes.len()).map(|index| (Sortable::new(nodes[index].mean), weight(nodes, index)))
}

/// Equal means keep their order, as they do in `sort_in`.
pub(super) fn from_weighted(weighted: &mut [(Sortable, u64)]) -> Vec<Node> {
    weighted.sort_by_key(|&(mean, _)| mean);
    let mut end = 0;
    let node = |&(mean, weight): &(Sortable, u64)| {
        end += weight;
        Node { mean: mean.get(), end }
    };
    weighted.iter().map(node).collect()
}

/// The point that lies `part` of the way from `low` to `high`, however far apart they are.
#[inline]
pub(super) fn between(low: f64, high: f64, part: f64) -> f64 {
    let (gap, part) = (high - low, if part > 0.0 { part } else { 0.0 });
    let point = if gap.is_finite() { low + gap * part } else { low * (1.0 - part) + high * part };
    if point < high { point } else { high }
}

/// Joins neighbours until there are at most `most` nodes, which is at least 9.
pub(super) fn compress(nodes: &mut Vec<Node>, compression: u32, most: usize) {
    // A node at quantile q may weigh `scale` * q * (1 - q) of the total. This scale leaves about
    // 1.3 nodes for each unit of compression, twice as many as RedisBloom keeps.
    let mut scale = 2.0 * libm::log(total(nodes) as f64).max(1.0) / f64::from(compression);
    // Repeats are kept apart as generously as there is room for.
    for least_run in [0.25, 1.0] {
        join(nodes, scale, least_run);
        if nodes.len() <= most {
            return;
        }
    }
    while nodes.len() > most {
        join(nodes, scale, f64::INFINITY);
        scale *= 2.0;
    }
}

/// The index after a run of equal means at `first`, if it has three nodes and reaches `least_end`.
#[inline(always)]
fn run(nodes: &[Node], first: usize, least_end: impl Fn() -> u64) -> Option<usize> {
    let mean = nodes[first].mean;
    nodes.get(first + 2).filter(|third| third.mean == mean)?;
    let after = first + nodes[first..].iter().take_while(|node| node.mean == mean).count();
    (nodes[after - 1].end >= least_end()).then_some(after)
}

/// A value that repeats for `least_run` of what a node may weigh is joined with no other. It keeps
/// a node of weight 1 at each edge, so that no query interpolates across it.
fn join(nodes: &mut Vec<Node>, scale: f64, least_run: f64) {
    let total = total(nodes) as f64;
    let (mut read, mut written, mut start) = (0, 0, 0);
    while let Some(&first) = nodes.get(read) {
        let reach = reach(start as f64, total, scale);
        let least_end = |from: u64| {
            from.saturating_add(((reach.saturating_sub(start) + 1) as f64 * least_run) as u64)
        };
        if let Some(after) = run(nodes, read, || least_end(start)) {
            let end = nodes[after - 1].end;
            nodes[written..][..3]
                .copy_from_slice(&[start + 1, end - 1, end].map(|end| Node { end, ..first }));
            (read, written, start) = (after, written + 3, end);
            continue;
        }
        let mut after = read + 1;
        while let [before, next, ..] = nodes[after - 1..]
            && next.end <= reach
            && (next.mean == before.mean || run(nodes, after, || least_end(before.end)).is_none())
        {
            after += 1;
        }
        nodes[written] = joined(&nodes[read..after], start);
        (read, written, start) = (after, written + 1, nodes[written].end);
    }
    nodes.truncate(written);
}

/// The highest `end` that a node beginning at `start` may have.
fn reach(start: f64, total: f64, scale: f64) -> u64 {
    let by_start = scale * start * (1.0 - start / total);
    // The limit at its far end, where the weight w is scale * (start + w) * (1 - (start + w) / total).
    let linear = scale - 1.0;
    let root = (linear * linear + 4.0 * scale * start / total).sqrt();
    let by_end = total * (linear + root) / (2.0 * scale);
    (start + by_start).min(by_end).min(total - 1.0) as u64
}

fn joined(nodes: &[Node], mut start: u64) -> Node {
    let (first, last) = (nodes[0], nodes[nodes.len() - 1]);
    let (unit, mut mean) = (1.0 / (last.end - start) as f64, 0.0);
    for node in nodes {
        mean += node.mean * ((node.end - start) as i64 as f64 * unit);
        start = node.end;
    }
    // Rounding must not take the mean past its neighbours.
    Node { mean: mean.max(first.mean).min(last.mean) + 0.0, end: last.end }
}
