//! A window of t-digests. Its whole is their merge at the last rotation, and the values since.
//!
//! Each rotation merges the slices afresh, so the errors of merging do not pile up.

use super::digest::Digest;
use super::merge::Effort;
use super::sizing::most_loadable;
use crate::Result;
use crate::error::ensure;
use crate::memory::{Budget, Ceiling, Defragmenter};
use crate::persist::{Format, Sink, Source, Value};
use crate::sketch::{Slice, Whole, unboxed_memory};
use crate::window::Generations;

impl Slice for Digest {
    const ALL_FORMATS: &'static [Format] =
        &[Self::FORMATS[0], Format { name: "IBtdigWin", version: 1 }];

    type Whole = Self;
    type Remainder = Self;

    fn blank(&self, budget: &dyn Budget) -> Result<Self> {
        Self::new(self.compression, budget)
    }

    fn clear(&mut self) {
        self.reset();
    }

    fn is_unused(&self) -> bool {
        self.observations() == 0
    }

    fn has_parameters_of(&self, other: &Self) -> bool {
        self.compression == other.compression
    }

    fn remainder_memory(digest: &Self) -> usize {
        digest.memory()
    }

    fn most_memory(&self) -> usize {
        Self::most_memory_for(self.compression)
    }
}

/// The merge of some of the slices that `whole` covers.
pub(super) fn merge_of(whole: &Digest, slices: &[&Digest]) -> Digest {
    Digest::merged_with(Effort::Careful, whole.compression, slices, &Ceiling::FORMAT)
        .expect("the whole holds as many")
}

/// Trades a slice's exact values for nodes. If those would all be points it does not, because they
/// would be loaded as exact values again, and so a replica would differ.
fn condense(slice: &mut Digest) {
    let mut condensed = slice.clone();
    condensed.summarize();
    if condensed.node_list().iter().any(|node| !node.is_point) {
        *slice = condensed;
    }
}

fn close_older(slices: &mut Generations<Digest>) {
    slices.contents_mut().rev().skip(1).for_each(Digest::close);
}

impl Whole<Self> for Digest {
    fn blank_for(slice: &Self, budget: &dyn Budget) -> Result<Self> {
        slice.blank(budget)
    }

    fn catch_up(&mut self, slices: &mut Generations<Self>) {
        *self = merge_of(self, &slices.current().collect::<Vec<_>>());
        // Once the whole is not exact, many exact values in a slice would only cost memory.
        let most_exact = most_loadable(self.compression);
        if self.observations() > most_exact as u64 {
            let older = slices.contents_mut().rev().skip(1);
            older.filter(|slice| slice.nodes() > most_exact / 2).for_each(condense);
        }
        close_older(slices);
    }

    fn save_rest(&self, sink: &mut dyn Sink) {
        self.save(sink);
    }

    fn load_rest(
        slices: &mut Generations<Self>,
        source: &mut dyn Source,
        budget: &dyn Budget,
    ) -> Result<Self> {
        let whole = Self::load(0, source, budget)?;
        ensure(whole.has_parameters_of(&slices.newest().contents), "the compressions differ")?;
        let covered: u64 = slices.current().map(Self::observations).sum();
        ensure(covered == whole.observations(), "a window's count is not that of its slices")?;
        close_older(slices);
        Ok(whole)
    }

    fn allocated(&self) -> usize {
        unboxed_memory(self)
    }

    fn relocate_parts(&mut self, defragmenter: &mut Defragmenter) {
        self.relocate(defragmenter);
    }
}
