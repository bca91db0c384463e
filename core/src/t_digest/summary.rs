//! A digest that has outgrown its exact values: a short list of nodes, which takes each new value
//! at once.

use std::sync::OnceLock;

use super::cutting::cut;
use super::joining::{End, join};
use super::node::{self, Node};
use super::search::{BLOCK, Guess, belongs_to_higher, guess_all, is_nearer_higher};
use super::segment::{Segment, segments};
use super::sizing::{WeightLimit, most_nodes};
use crate::memory::{Defragmenter, allocated_size};

/// Lighter nodes are never cut, so a cut always leaves one that is not a point.
const LIGHTEST_CUT: f64 = 8.0;
/// A node is cut at this many times its limit, so that one that was just joined is not.
const OVERWEIGHT: f64 = 1.5;
/// A cut makes three nodes of one.
const MOST_ADDED_AT_ONCE: usize = 2;

/// Invariant: `nodes` is not empty, and the other fields follow from it.
#[derive(Clone, Debug)]
pub(super) struct Summary {
    nodes: Vec<Node>,
    observations: u64,
    saved_count: usize,
    /// What queries read. The first after a write builds it.
    segments: OnceLock<Vec<Segment>>,
    /// Whether it will only be saved and merged, and so needs no segments.
    is_closed: bool,
}

/// Whether a node of this weight is held against its limit before it takes a value.
///
/// The limit needs the node's rank, which takes a sum over its neighbours. So only weights of three
/// significant bits are checked, which is four times in each doubling.
#[inline]
fn is_checked(weight: f64) -> bool {
    weight.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 3
}

/// Whether `node` can stand for `value` too.
#[inline]
fn can_take(node: &Node, value: f64) -> bool {
    (!node.is_point || value == node.mean) && (value - node.mean).is_finite()
}

#[inline]
fn take(node: &mut Node, value: f64) {
    node.weight += 1.0;
    node.mean += (value - node.mean) / node.weight;
}

/// The nodes to keep when making room, so that the next few values need no pass of their own.
fn with_slack(most: usize) -> usize {
    most - MOST_ADDED_AT_ONCE - most / 12
}

impl Summary {
    pub fn new(nodes: Vec<Node>, observations: u64) -> Self {
        debug_assert!(nodes.is_sorted_by(|low, high| low.mean < high.mean));
        debug_assert!(observations > 0 && node::total_weight(&nodes) == observations as f64);
        Self {
            saved_count: node::saved_count(&nodes),
            nodes,
            observations,
            segments: OnceLock::new(),
            is_closed: false,
        }
    }

    pub fn close(&mut self) {
        (self.segments, self.is_closed) = (OnceLock::new(), true);
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn into_nodes(self) -> Vec<Node> {
        self.nodes
    }

    pub fn observations(&self) -> u64 {
        self.observations
    }

    pub fn saved_count(&self) -> usize {
        self.saved_count
    }

    /// `min` and `max` only change with a write.
    #[inline]
    pub fn segments(&self, min: f64, max: f64) -> &[Segment] {
        self.segments.get_or_init(|| {
            let mut built = Vec::with_capacity(self.nodes.capacity());
            built.extend(segments(&self.nodes, min, max));
            built
        })
    }

    /// Takes finite values, and gives how many times it joined nodes to make room.
    pub fn extend(&mut self, mut values: &[f64], compression: u32) -> u64 {
        self.segments.take();
        // Guessing ahead only pays for several.
        if let [value] = *values {
            return self.insert_with_checks(value + 0.0, compression).into();
        }
        let mut joins = 0;
        while let [first, ..] = *values {
            if let Some(end) = self.end_passed_by(first) {
                let (taken, has_joined) = self.add_extremes(end, values, compression);
                (values, joins) = (&values[taken..], joins + u64::from(has_joined));
                continue;
            }
            let (block, rest) = values.split_at(values.len().min(BLOCK));
            let guesses = guess_all(&self.nodes, block);
            let mut taken = 0;
            while taken < block.len() {
                taken += self.absorb(&block[taken..], &guesses[taken..]);
                if let Some(&value) = block.get(taken) {
                    joins += u64::from(self.insert_with_checks(value + 0.0, compression));
                    taken += 1;
                }
            }
            values = rest;
        }
        joins
    }

    #[inline]
    fn end_passed_by(&self, value: f64) -> Option<End> {
        if value > self.nodes[self.nodes.len() - 1].mean {
            Some(End::High)
        } else {
            (value < self.nodes[0].mean).then_some(End::Low)
        }
    }

    #[inline]
    fn has_room(&self, most: usize) -> bool {
        self.saved_count + MOST_ADDED_AT_ONCE <= most
    }

    /// Makes a node of the first value, which is beyond `end`, and of those after it that go
    /// further still while there is room. Gives how many that is, and whether it joined nodes.
    fn add_extremes(&mut self, end: End, values: &[f64], compression: u32) -> (usize, bool) {
        let most = most_nodes(compression, self.observations);
        let must_join = !self.has_room(most);
        if must_join {
            self.make_room_at(end, most);
        }
        let goes_further = |pair: &&[f64]| match end {
            End::Low => pair[1] < pair[0],
            End::High => pair[1] > pair[0],
        };
        let room_for_more = most - MOST_ADDED_AT_ONCE - self.saved_count;
        let count = 1 + values.windows(2).take(room_for_more).take_while(goes_further).count();
        let singles = values[..count].iter().map(|value| Node::single(value + 0.0));
        self.reserve(most);
        match end {
            End::Low => _ = self.nodes.splice(..0, singles.rev()),
            End::High => self.nodes.extend(singles),
        }
        self.saved_count += count;
        self.observations += count as u64;
        (count, must_join)
    }

    /// The usual cases, made fast: takes values up to the first that needs more thought, and gives
    /// how many that is. Earlier values may have moved the nodes since the guesses were made.
    #[inline]
    fn absorb(&mut self, values: &[f64], guesses: &[Guess]) -> usize {
        let nodes = &mut self.nodes[..];
        if !(nodes[nodes.len() - 1].mean - nodes[0].mean).is_finite() {
            return 0;
        }
        let mut taken = 0;
        for (&value, &guess) in values.iter().zip(guesses) {
            match nodes.get_mut(guess.low..).unwrap_or_default() {
                [low, high, ..] if !(low.is_point | high.is_point) => {
                    let is_between = low.mean <= value && value < high.mean;
                    if !is_between || is_nearer_higher(value, low, high) != guess.is_higher {
                        break;
                    }
                    // By the guess, for a store whose address waits would hold up later loads.
                    let node = &mut nodes[guess.low + usize::from(guess.is_higher)];
                    if is_checked(node.weight) {
                        break;
                    }
                    take(node, value);
                }
                [node, ..] if node.is_repeat() && node.mean == value => node.weight += 1.0,
                _ => break,
            }
            taken += 1;
        }
        self.observations += taken as u64;
        taken
    }

    /// Takes any value, and gives whether it joined nodes. The faster ways give the same nodes.
    #[inline(never)]
    fn insert_with_checks(&mut self, value: f64, compression: u32) -> bool {
        if let Some(end) = self.end_passed_by(value) {
            return self.add_extremes(end, &[value], compression).1;
        }
        let most = most_nodes(compression, self.observations);
        let must_join = !self.try_insert(value, most);
        if must_join {
            self.join_down_to(with_slack(most), WeightLimit::new(most, self.observations));
            let is_inserted = self.try_insert(value, most);
            debug_assert!(is_inserted);
        }
        self.observations += 1;
        must_join
    }

    /// Changes nothing, and gives false, if it might then save more than `most` nodes.
    fn try_insert(&mut self, value: f64, most: usize) -> bool {
        let has_room = self.has_room(most);
        let above = self.nodes.partition_point(|node| node.mean <= value);
        let nearest = match self.nodes[above.saturating_sub(1)..] {
            [low, high, ..] if belongs_to_higher(value, &low, &high) => above,
            _ => above.saturating_sub(1),
        };
        if !can_take(&self.nodes[nearest], value) {
            if has_room {
                self.add_node(above, Node::single(value), most);
            }
            return has_room;
        }
        let becomes_repeat = self.nodes[nearest].weight == 1.0;
        let is_full = self.is_full(nearest, most);
        if (becomes_repeat || is_full) && !has_room {
            return false;
        }
        if is_full && let Some([low, middle, high]) = cut(&self.nodes, nearest, value) {
            self.nodes[nearest] = low;
            self.add_node(nearest + 1, middle, most);
            self.add_node(nearest + 2, high, most);
        } else {
            take(&mut self.nodes[nearest], value);
            self.saved_count += usize::from(becomes_repeat);
        }
        true
    }

    /// Grows straight to `most`, where doubling would waste memory.
    #[inline]
    fn reserve(&mut self, most: usize) {
        self.nodes.reserve_exact(most - self.nodes.len());
    }

    fn add_node(&mut self, index: usize, node: Node, most: usize) {
        self.reserve(most);
        self.nodes.insert(index, node);
        self.saved_count += 1;
    }

    fn is_full(&self, index: usize, most: usize) -> bool {
        let Node { weight, is_point, .. } = self.nodes[index];
        if is_point || weight < LIGHTEST_CUT || !is_checked(weight) {
            return false;
        }
        let below = node::total_weight(&self.nodes[..index]);
        let above = self.observations as f64 - below - weight;
        weight > OVERWEIGHT * WeightLimit::new(most, self.observations).between(below, above)
    }

    /// A stream that rises or falls needs room all the time. A generous limit finds it among the
    /// last few nodes at that end.
    fn make_room_at(&mut self, end: End, most: usize) {
        let (limit, wanted) = (WeightLimit::new(most, self.observations), with_slack(most));
        let (total, excess) = (self.observations as f64, self.saved_count - wanted);
        self.saved_count -= join(&mut self.nodes, end, total, limit.times(3.0), excess);
        self.join_down_to(wanted, limit);
    }

    /// Joins nodes until it would save at most `most`, and frees the memory of the rest.
    ///
    /// A `haste` above 1 starts from a higher limit, which saves passes and errs a little more.
    pub fn shrink_to(&mut self, most: usize, haste: f64) {
        self.segments.take();
        self.join_down_to(most, WeightLimit::new(most, self.observations).times(haste));
        self.nodes.shrink_to(most);
    }

    /// Raises the limit only as far as it must, by the share of the nodes that are too many.
    fn join_down_to(&mut self, wanted: usize, mut limit: WeightLimit) {
        let total = self.observations as f64;
        while self.saved_count > wanted {
            self.saved_count -= join(&mut self.nodes, End::High, total, limit, usize::MAX);
            limit = limit.times(0.05 + self.saved_count as f64 / wanted as f64);
        }
    }

    /// With room for `nodes`. It counts their segments, so that a query does not change it.
    pub fn memory_for(nodes: usize) -> usize {
        allocated_size(nodes * size_of::<Node>()) + allocated_size(nodes * size_of::<Segment>())
    }

    pub fn memory(&self) -> usize {
        match self.is_closed {
            true => allocated_size(self.nodes.capacity() * size_of::<Node>()),
            false => Self::memory_for(self.nodes.capacity()),
        }
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.vec(&mut self.nodes);
        self.segments.get_mut().into_iter().for_each(|segments| defragmenter.vec(segments));
    }
}
