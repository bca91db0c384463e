//! A node stands for neighbouring values by their mean and their number.

/// In a list, means strictly ascend.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub mean: f64,
    /// A whole number, which a double holds exactly.
    pub weight: f64,
    /// Whether all of its values equal the mean, as they do if there is only one.
    pub is_point: bool,
}

impl Node {
    pub fn single(value: f64) -> Self {
        Self::new(value, 1.0)
    }

    /// Values that lie around `mean`.
    pub fn new(mean: f64, weight: f64) -> Self {
        Self { mean, weight, is_point: weight == 1.0 }
    }

    /// Whether it is one value, several times.
    #[inline]
    pub fn is_repeat(&self) -> bool {
        self.is_point & (self.weight > 1.0)
    }

    /// The format has no flag for a repeat, so one is saved as two nodes of the same mean.
    #[inline]
    pub fn saved_count(&self) -> usize {
        1 + usize::from(self.is_repeat())
    }
}

pub(super) fn saved_count(nodes: &[Node]) -> usize {
    nodes.iter().map(Node::saved_count).sum()
}

pub(super) fn total_weight(nodes: &[Node]) -> f64 {
    nodes.iter().map(|node| node.weight).sum()
}

/// Nodes from means that ascend, and their weights. Equal means make a repeat.
pub(super) fn from_ascending(weighted: impl ExactSizeIterator<Item = (f64, f64)>) -> Vec<Node> {
    let mut nodes = Vec::<Node>::with_capacity(weighted.len());
    for (mean, weight) in weighted {
        match nodes.last_mut() {
            Some(last) if last.mean == mean => {
                (last.weight, last.is_point) = (last.weight + weight, true);
            }
            _ => nodes.push(Node::new(mean, weight)),
        }
    }
    nodes
}

/// The nodes of two lists, as one list.
pub(super) fn interleave(mut left: &[Node], mut right: &[Node]) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(left.len() + right.len());
    while let ([one, ..], [other, ..]) = (left, right) {
        if one.mean == other.mean {
            let heavier = if one.weight < other.weight { other } else { one };
            nodes.push(Node { weight: one.weight + other.weight, ..*heavier });
            (left, right) = (&left[1..], &right[1..]);
        } else {
            // Either is as likely, so a branch would be mispredicted.
            let is_left = one.mean < other.mean;
            nodes.push(*std::hint::select_unpredictable(is_left, one, other));
            (left, right) = (&left[usize::from(is_left)..], &right[usize::from(!is_left)..]);
        }
    }
    nodes.extend_from_slice(left);
    nodes.extend_from_slice(right);
    nodes
}
