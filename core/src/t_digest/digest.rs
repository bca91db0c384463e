//! A t-digest, young or old, with the budget in its caller's hands.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::exact::Exact;
use super::node::{self, Node};
use super::sizing::{self, most_loadable, most_nodes};
use super::summary::Summary;
use crate::memory::{Budget, allocated_size};
use crate::{Error, Result};

/// The compression that suits most uses.
pub const DEFAULT_COMPRESSION: u32 = 100;
/// The highest compression that a digest may have.
pub const MAX_COMPRESSION: u32 = 1_000_000;
/// Weights are doubles, which count exactly up to here.
pub(super) const MAX_OBSERVATIONS: u64 = 1 << 53;

/// The values of one digest, or of one slice of a window.
#[derive(Clone, Debug)]
pub struct Digest {
    pub(super) compression: u32,
    pub(super) compressions: u64,
    /// While it is empty, these are the greatest and the least double.
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) contents: Contents,
}

#[derive(Clone, Debug)]
pub(super) enum Contents {
    Exact(Exact),
    Summary(Summary),
}

impl Digest {
    pub(super) const BOXED: usize = allocated_size(size_of::<Self>());

    /// An empty digest. A higher `compression` takes more memory, and errs less.
    ///
    /// It fails if that is 0 or above [`MAX_COMPRESSION`], or if `budget` has no room for the most
    /// that the digest can come to take.
    pub fn new(compression: u32, budget: &dyn Budget) -> Result<Self> {
        if !(1..=MAX_COMPRESSION).contains(&compression) {
            let message = format!("compression must be in the range [1, {MAX_COMPRESSION}]");
            return Err(Error::invalid(message));
        }
        budget.admit(Self::BOXED, Self::most_memory_for(compression))?;
        Ok(Self::empty(compression))
    }

    /// Without its box.
    pub(super) fn most_memory_for(compression: u32) -> usize {
        let young = Exact::memory_for(most_loadable(compression));
        young.max(Summary::memory_for(most_nodes(compression, MAX_OBSERVATIONS)))
    }

    /// Gives up the room that only adds and queries need, as a window's older slices get neither.
    pub(super) fn close(&mut self) {
        match &mut self.contents {
            Contents::Exact(exact) => exact.close(),
            Contents::Summary(summary) => summary.close(),
        }
    }

    pub(super) fn empty(compression: u32) -> Self {
        let contents = Contents::Exact(Exact::default());
        Self { compression, compressions: 0, min: f64::MAX, max: f64::MIN, contents }
    }

    /// Forgets every value.
    #[inline]
    pub fn reset(&mut self) {
        *self = Self::empty(self.compression);
    }

    /// The compression that it was created with.
    pub fn compression(&self) -> u32 {
        self.compression
    }

    /// How many times it has joined nodes to make room.
    pub fn compressions(&self) -> u64 {
        self.compressions
    }

    /// The nodes that its saved form has room for.
    pub fn capacity(&self) -> usize {
        sizing::capacity(self.compression)
    }

    /// The nodes that it would save.
    pub fn nodes(&self) -> usize {
        match &self.contents {
            Contents::Exact(exact) => exact.values().len(),
            Contents::Summary(summary) => summary.saved_count(),
        }
    }

    /// How many values it has been given.
    #[inline]
    pub fn observations(&self) -> u64 {
        match &self.contents {
            Contents::Exact(exact) => exact.values().len() as u64,
            Contents::Summary(summary) => summary.observations(),
        }
    }

    /// Fails if one is not finite, as adding them would.
    pub fn check_values(values: &[f64]) -> Result<()> {
        let are_finite = values.iter().fold(true, |all, value| all & value.is_finite());
        are_finite
            .then_some(())
            .ok_or_else(|| Error::invalid("val parameter needs to be a finite number"))
    }

    /// Adds values, with the same result as one at a time, but faster.
    ///
    /// It fails, and adds none, if one is not finite or the digest would hold more than 2^53.
    pub fn insert_many(&mut self, mut values: &[f64]) -> Result<()> {
        let (mut min, mut max, mut are_finite) = (self.min, self.max, true);
        for &value in values {
            are_finite &= value.is_finite();
            min = if value < min { value } else { min };
            max = if value > max { value } else { max };
        }
        if !are_finite {
            return Self::check_values(values);
        }
        if self.observations() + values.len() as u64 > MAX_OBSERVATIONS {
            return Err(Error::Overflow);
        }
        // Adding zero turns -0 into 0, so that equal values are identical.
        (self.min, self.max) = (min + 0.0, max + 0.0);

        if let Contents::Exact(exact) = &mut self.contents {
            let most = most_loadable(self.compression);
            let (fitting, rest) = values.split_at(values.len().min(most - exact.values().len()));
            exact.extend(fitting, most);
            if rest.is_empty() {
                return Ok(());
            }
            self.summarize();
            values = rest;
        }
        if let Contents::Summary(summary) = &mut self.contents {
            let joins = summary.extend(values, self.compression);
            self.compressions = self.compressions.saturating_add(joins);
        }
        Ok(())
    }

    /// Trades exact values, of which there is at least one, for nodes.
    pub(super) fn summarize(&mut self) {
        if matches!(self.contents, Contents::Exact(_)) {
            let summary = Summary::new(self.node_list().into(), self.observations());
            self.contents = Contents::Summary(summary);
            self.shrink(1.0);
        }
    }

    pub(super) fn node_list(&self) -> Cow<'_, [Node]> {
        match &self.contents {
            Contents::Exact(exact) => {
                node::from_ascending(exact.sorted().iter().map(|&value| (value, 1.0))).into()
            }
            Contents::Summary(summary) => summary.nodes().into(),
        }
    }

    /// Replaces the contents, with exact values if the nodes tell them and they fit.
    pub(super) fn set_nodes(&mut self, nodes: Vec<Node>, observations: u64) {
        let fits = observations <= most_loadable(self.compression) as u64;
        self.contents = if fits && nodes.iter().all(|node| node.is_point) {
            let mut values = Vec::with_capacity(observations as usize);
            values.extend(nodes.iter().flat_map(|node| repeat_n(node.mean, node.weight as usize)));
            Contents::Exact(Exact::new(values))
        } else {
            Contents::Summary(Summary::new(nodes, observations))
        };
    }

    /// Brings a summary down to the nodes that it may have, as [`Summary::shrink_to`] does.
    pub(super) fn shrink(&mut self, haste: f64) {
        if let Contents::Summary(summary) = &mut self.contents {
            summary.shrink_to(most_nodes(self.compression, summary.observations()), haste);
            self.compressions = self.compressions.saturating_add(1);
        }
    }
}
