//! Quantiles of a stream: a merging t-digest (Dunning and Ertl, 2019), in RedisBloom's format.
//!
//! A digest is a list of nodes, each a mean and a weight, in order of mean. A value arrives as a
//! node of weight 1. When the list is full, neighbours are joined, into nodes that are the smaller
//! the nearer they are to either end, so that the tails stay exact.
//!
//! Invariant: the digest is its list, and nothing else. New values wait unsorted in `pending`,
//! but sorting them in gives the same list whenever it is done, and joining depends only on the
//! list's length. So a query, a save or a reload changes no later answer.
//!
//! | Module     | Job |
//! |------------|-----|
//! | `nodes`    | The sorted list, and joining |
//! | `anchors`  | The rank at which each node stands |
//! | `query`    | Quantiles, ranks and means |
//! | `encoding` | RedisBloom's snapshot format |

mod anchors;
mod encoding;
mod nodes;
mod query;

use std::borrow::Cow;

use self::anchors::Anchor;
use self::nodes::{Node, Sortable};
pub use self::query::Distribution;
use crate::memory::{Budget, allocated_size};
use crate::{Error, Result};

pub const DEFAULT_COMPRESSION: u32 = 100;
pub const MAX_COMPRESSION: u32 = 1_000_000;
/// Weights are saved as doubles, which count exactly up to here.
const MAX_WEIGHT: u64 = 1 << 53;

#[derive(Clone)]
pub struct TDigest {
    compression: u32,
    /// Its extremes already cover `pending`.
    sorted: Distribution,
    pending: Vec<Sortable>,
    compressions: u64,
    /// Whether the anchors of `sorted` are up to date.
    is_anchored: bool,
}

impl TDigest {
    const BOXED: usize = allocated_size(size_of::<Self>());

    pub fn new(compression: u32, budget: &dyn Budget) -> Result<Self> {
        if !(1..=MAX_COMPRESSION).contains(&compression) {
            let message = format!("compression must be in the range [1, {MAX_COMPRESSION}]");
            return Err(Error::invalid(message));
        }
        let digest = Self::empty(compression);
        // The arrays grow as they are needed, but the budget must allow for their full size.
        let sizes = [size_of::<Node>(), size_of::<Sortable>(), size_of::<Anchor>()];
        budget.admit(
            Self::BOXED,
            sizes.map(|size| allocated_size(digest.limit() * size)).iter().sum(),
        )?;
        Ok(digest)
    }

    fn empty(compression: u32) -> Self {
        let sorted =
            Distribution { nodes: Vec::new(), anchors: Vec::new(), min: f64::MAX, max: f64::MIN };
        Self { compression, sorted, pending: Vec::new(), compressions: 0, is_anchored: false }
    }

    pub fn reset(&mut self) {
        *self = Self::empty(self.compression);
    }

    pub fn compression(&self) -> u32 {
        self.compression
    }

    pub fn compressions(&self) -> u64 {
        self.compressions
    }

    pub fn capacity(&self) -> usize {
        6 * self.compression as usize + 10
    }

    /// The most nodes that RedisBloom can load and then add to.
    fn limit(&self) -> usize {
        self.capacity() - 2
    }

    pub fn nodes(&self) -> usize {
        self.sorted.nodes.len() + self.pending.len()
    }

    pub fn observations(&self) -> u64 {
        nodes::total(&self.sorted.nodes) + self.pending.len() as u64
    }

    /// The least and the greatest value, if there is any.
    pub fn range(&self) -> Option<(f64, f64)> {
        (self.nodes() > 0).then_some((self.sorted.min, self.sorted.max))
    }

    pub fn add(&mut self, mut values: &[f64]) -> Result<()> {
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::invalid("val parameter needs to be a finite number"));
        }
        if self.observations() + values.len() as u64 > MAX_WEIGHT {
            return Err(Error::Overflow);
        }
        while !values.is_empty() {
            if self.nodes() >= self.limit() {
                self.compress();
            }
            let room = self.limit() - self.nodes();
            let (now, later) = values.split_at(room.min(values.len()));
            nodes::reserve(&mut self.pending, now.len(), room);
            let (mut min, mut max) =
                (Sortable::new(self.sorted.min), Sortable::new(self.sorted.max));
            // Adding zero turns -0 into 0, so that equal values are identical.
            self.pending.extend(now.iter().map(|value| {
                let value = Sortable::new(value + 0.0);
                (min, max) = (min.min(value), max.max(value));
                value
            }));
            (self.sorted.min, self.sorted.max) = (min.get(), max.get());
            values = later;
        }
        Ok(())
    }

    fn sort_in(&mut self) {
        if !self.pending.is_empty() {
            let room = self.limit().saturating_sub(self.sorted.nodes.len());
            nodes::reserve(&mut self.sorted.nodes, self.pending.len(), room);
            nodes::sort_in(&mut self.sorted.nodes, &mut self.pending);
        }
    }

    fn all_nodes(&self) -> Cow<'_, [Node]> {
        if self.pending.is_empty() {
            return Cow::Borrowed(&self.sorted.nodes);
        }
        let mut nodes = self.sorted.nodes.clone();
        nodes::sort_in(&mut nodes, &mut self.pending.clone());
        Cow::Owned(nodes)
    }

    fn compress(&mut self) {
        self.is_anchored = false;
        self.sort_in();
        let most = self.limit() * 2 / 3;
        nodes::compress(&mut self.sorted.nodes, self.compression, most);
        self.compressions = self.compressions.saturating_add(1);
    }

    /// The digest, ready for queries, if it has any value. This only rearranges memory.
    pub fn distribution(&mut self) -> Option<&Distribution> {
        match self.pending[..] {
            [] if self.is_anchored => {}
            // Adds and queries in turn should not pay for all of the anchors each time.
            [value] if self.is_anchored => {
                self.sort_in();
                self.sorted.anchor_one(value.get());
            }
            _ => {
                self.sort_in();
                self.sorted.anchor_all();
            }
        }
        self.is_anchored = true;
        (self.nodes() > 0).then_some(&self.sorted)
    }

    /// A digest of all the values of `sources`.
    pub fn merged(compression: u32, sources: &[&Self], budget: &dyn Budget) -> Result<Self> {
        let mut merged = Self::new(compression, budget)?;
        let weights = sources.iter().map(|source| u128::from(source.observations()));
        if weights.sum::<u128>() > MAX_WEIGHT.into() {
            return Err(Error::Overflow);
        }
        let mut gathered = Vec::new();
        for source in sources {
            // Many sources are joined as they come, which bounds the memory that this takes.
            if gathered.len() > 2 * merged.limit() + (1 << 16) {
                merged.sorted.nodes = nodes::from_weighted(&mut gathered);
                merged = merged.within_limit();
                gathered = nodes::weighted(&merged.sorted.nodes).collect();
            }
            gathered.extend(nodes::weighted(&source.sorted.nodes));
            gathered.extend(source.pending.iter().map(|value| (*value, 1)));
            let (all, own) = (&mut merged.sorted, &source.sorted);
            (all.min, all.max) = (all.min.min(own.min), all.max.max(own.max));
        }
        merged.sorted.nodes = nodes::from_weighted(&mut gathered);
        Ok(merged.within_limit())
    }

    fn within_limit(mut self) -> Self {
        if self.nodes() > self.limit() {
            self.compress();
        }
        self.sorted.nodes.shrink_to_fit();
        self
    }
}
