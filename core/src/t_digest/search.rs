//! Which node a value belongs to.

use std::hint::select_unpredictable;

use super::node::Node;

/// Values that are all searched for before any is taken, so that no search waits for a store.
pub(super) const BLOCK: usize = 32;
/// Values whose searches take their steps together.
const LANES: usize = 8;

/// Where a value belonged when its block began.
#[derive(Clone, Copy, Default)]
pub(super) struct Guess {
    /// The node below it.
    pub low: usize,
    /// Whether it is nearer the next.
    pub is_higher: bool,
}

/// Whether a value between two means lies on `high`'s side. The heavier node reaches further.
#[inline]
pub(super) fn is_nearer_higher(value: f64, low: &Node, high: &Node) -> bool {
    (value - low.mean) * high.weight > (high.mean - value) * low.weight
}

/// As [`is_nearer_higher`], except that a point reaches nowhere.
pub(super) fn belongs_to_higher(value: f64, low: &Node, high: &Node) -> bool {
    value != low.mean && !high.is_point && (low.is_point || is_nearer_higher(value, low, high))
}

/// A guess for each value of `block`, which holds at most [`BLOCK`].
#[inline]
pub(super) fn guess_all(nodes: &[Node], block: &[f64]) -> [Guess; BLOCK] {
    let guess = |low: usize, value| match nodes.get(low..low + 2) {
        Some([lower, higher]) => Guess { low, is_higher: is_nearer_higher(value, lower, higher) },
        _ => Guess { low, is_higher: false },
    };
    let (mut guesses, (groups, rest)) = ([Guess::default(); BLOCK], block.as_chunks::<LANES>());
    for (guesses, group) in guesses.as_chunks_mut().0.iter_mut().zip(groups) {
        let found = search(nodes, group);
        *guesses = std::array::from_fn::<_, LANES, _>(|lane| guess(found[lane], group[lane]));
    }
    for (place, &value) in guesses[groups.len() * LANES..].iter_mut().zip(rest) {
        *place = guess(search(nodes, &[value])[0], value);
    }
    guesses
}

/// For each value, the last node whose mean is not above it, or else the first.
#[inline]
fn search<const COUNT: usize>(nodes: &[Node], values: &[f64; COUNT]) -> [usize; COUNT] {
    let (mut found, mut remaining) = ([0; COUNT], nodes.len());
    while remaining > 1 {
        let half = remaining / 2;
        for (index, &value) in found.iter_mut().zip(values) {
            let middle = *index + half;
            *index = select_unpredictable(nodes[middle].mean <= value, middle, *index);
        }
        remaining -= half;
    }
    found
}
