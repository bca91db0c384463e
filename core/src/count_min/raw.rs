//! A count-min sketch with or without a window.

use super::counters::{CellSize, Counters, Outcome, OverflowRule};
use super::merge::{Source, Term};
use super::window;
use crate::Result;
use crate::kernel::batch;
use crate::memory::Budget;
use crate::sketch::{Kind, Sketch};
use crate::window::Clock;

/// A [`CountMin`](crate::CountMin) sketch whose caller supplies the budget and the clock.
pub type RawCountMin = Sketch<Counters>;

/// An operand of a merge.
#[derive(Clone, Copy)]
pub struct Weighted<'a> {
    /// Nothing stands for the destination itself.
    pub sketch: Option<&'a RawCountMin>,
    /// What its counts are multiplied by.
    pub weight: i64,
}

impl RawCountMin {
    /// An empty sketch.
    pub fn new(width: u64, depth: u64, cell_size: CellSize, budget: &dyn Budget) -> Result<Self> {
        Counters::new(width, depth, cell_size, budget).map(Self::from)
    }

    /// The counters in a row.
    pub fn width(&self) -> u32 {
        self.newest().grid.width()
    }

    /// The rows.
    pub fn depth(&self) -> u32 {
        self.newest().grid.depth()
    }

    /// The size of a counter.
    pub fn cell_size(&self) -> CellSize {
        self.newest().cell_size
    }

    /// The sum of all increments that have not expired.
    pub fn total(&self, clock: Clock) -> u64 {
        window::total_of(self.parts(clock))
    }

    /// Tells `answer`, a block at a time, each item's estimate.
    #[inline]
    pub fn query<'a>(
        &self,
        items: impl Iterator<Item = &'a [u8]>,
        clock: Clock,
        answer: impl FnMut(&[u64]),
    ) {
        let (counters, remaining) = match &self.0 {
            Kind::Plain(plain) => (plain, None),
            Kind::Window(sliding) => {
                let remaining = sliding.slices.remaining(clock());
                (&sliding.whole, remaining.map(|remaining| sliding.slices.chosen(remaining)))
            }
        };
        let query = |block: &[&[u8]], counts: &mut [u64]| match &remaining {
            None => counters.query(block, counts),
            Some(slices) => window::query_slices(counters, slices, block, counts),
        };
        batch::answers(items, query, answer);
    }

    /// Applies each increment that leaves its own item's estimate in range.
    #[inline]
    pub fn increment<'a>(
        &mut self,
        pairs: impl Iterator<Item = (&'a [u8], i64)>,
        on_overflow: OverflowRule,
        answer: impl FnMut(&[Outcome]),
    ) {
        let apply = |block: &[_], outcomes: &mut [_]| match &mut self.0 {
            Kind::Plain(plain) => plain.increment(block, on_overflow, outcomes),
            Kind::Window(sliding) => window::increment(sliding, block, on_overflow, outcomes),
        };
        batch::answers(pairs, apply, answer);
    }

    /// Replaces the counters with a weighted sum, if every one of them fits. A source with a
    /// window gives what that holds now.
    pub fn merge(&mut self, sources: &[Weighted], clock: Clock) -> Result<()> {
        let destination = self.as_destination()?;
        let term = |&Weighted { sketch, weight }| Term {
            source: sketch.map_or(Source::Destination, |sketch| sketch.as_source(clock)),
            weight,
        };
        destination.merge(&sources.iter().map(term).collect::<Vec<_>>())
    }

    fn as_source(&self, clock: Clock) -> Source<'_> {
        let Kind::Window(sliding) = &self.0 else { return Source::One(self.newest()) };
        match sliding.slices.remaining(clock()) {
            None => Source::One(&sliding.whole),
            Some(remaining) => {
                Source::Slices { like: &sliding.whole, slices: sliding.slices.chosen(remaining) }
            }
        }
    }
}
