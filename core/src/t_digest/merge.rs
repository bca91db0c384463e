//! One digest from several.

use std::borrow::Cow;

use super::digest::{Contents, Digest, MAX_OBSERVATIONS};
use super::exact::Exact;
use super::node::{self, Node};
use super::sizing::most_loadable;
use super::summary::Summary;
use crate::memory::Budget;
use crate::{Error, Result};

/// Very many sources are joined to this many nodes on the way, which bounds the memory.
const MOST_GATHERED: usize = 1 << 16;

/// How a merge trades time for accuracy.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// As fast as RedisBloom's.
    Quick,
    /// For a window, whose every answer comes from a merge.
    Careful,
}

impl Effort {
    /// The higher takes one or two passes of joining, and the lower keeps more nodes.
    fn haste(self) -> f64 {
        if self == Self::Quick { 1.6 } else { 1.3 }
    }
}

/// The same values in about twice the nodes.
///
/// Interleaving takes all of a node's values to lie at its mean, though they overlap the other
/// digests' nodes. With halves, a merge errs about a third as much.
fn halved(nodes: &[Node]) -> Vec<Node> {
    let mut halves = Vec::with_capacity(2 * nodes.len());
    halves.push(nodes[0]);
    for three in nodes.windows(3) {
        let (below, node, above) = (three[0], three[1], three[2]);
        let low_weight = (node.weight as i64 / 2) as f64;
        let high_weight = node.weight - low_weight;
        // The distance between the halves, for each value: as the density around them gives it,
        // but short of halfway to a neighbour.
        let by_density =
            (above.mean - below.mean) / (below.weight + 2.0 * node.weight + above.weight);
        let gap = (node.mean - below.mean).min(above.mean - node.mean);
        let step = by_density.min(0.8 * gap / node.weight);
        let (low, high) = (node.mean - step * high_weight, node.mean + step * low_weight);
        let are_in_order = halves[halves.len() - 1].mean < low && low < high && high < above.mean;
        if node.is_point || low_weight < 2.0 || !are_in_order {
            halves.push(node);
        } else {
            halves.extend([Node::new(low, low_weight), Node::new(high, high_weight)]);
        }
    }
    halves.extend(nodes[1..].last());
    halves
}

/// The nodes of all the sources as one list, of at most `most`.
fn gather<'a>(sources: &[&'a Digest], most: usize, effort: Effort) -> Cow<'a, [Node]> {
    if let [source] = sources {
        return match &source.contents {
            Contents::Summary(summary) if effort == Effort::Careful => {
                halved(summary.nodes()).into()
            }
            _ => source.node_list(),
        };
    }
    let (left, right) = sources.split_at(sources.len() / 2);
    let nodes = node::interleave(&gather(left, most, effort), &gather(right, most, effort));
    if nodes.len() <= most {
        return nodes.into();
    }
    let mut summary = Summary::new(nodes, sources.iter().map(|it| it.observations()).sum());
    summary.shrink_to(most / 2, effort.haste());
    summary.into_nodes().into()
}

fn exact_values(digest: &Digest) -> Option<&[f64]> {
    match &digest.contents {
        Contents::Exact(exact) => Some(exact.values()),
        Contents::Summary(_) => None,
    }
}

impl Digest {
    /// A new digest of all the values of `sources`, which errs less than merging them in turn.
    ///
    /// It fails as [`Self::new`] does, or if that would make more than 2^53.
    pub(super) fn merged_with(
        effort: Effort,
        compression: u32,
        sources: &[&Self],
        budget: &dyn Budget,
    ) -> Result<Self> {
        let mut merged = Self::new(compression, budget)?;
        let mut observations = 0;
        for source in sources {
            observations += source.observations();
            if observations > MAX_OBSERVATIONS {
                return Err(Error::Overflow);
            }
            (merged.min, merged.max) = (merged.min.min(source.min), merged.max.max(source.max));
        }
        let most_exact = most_loadable(compression);
        if observations <= most_exact as u64
            && let Some(parts) =
                sources.iter().copied().map(exact_values).collect::<Option<Vec<_>>>()
        {
            merged.contents = Contents::Exact(Exact::new(parts.concat()));
        } else {
            // Nothing overlaps the nodes of a source that has all the values.
            let nodes = match sources.iter().find(|source| source.observations() == observations) {
                Some(source) => source.node_list(),
                None => gather(sources, most_exact.max(MOST_GATHERED), effort),
            };
            merged.set_nodes(nodes.into(), observations);
            merged.shrink(effort.haste());
        }
        Ok(merged)
    }
}
