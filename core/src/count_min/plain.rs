//! The count-min sketch that applications use.

use super::counters::{CellSize, OnOverflow, Outcome, dimensions};
use super::raw::{RawCountMin, Weighted};
use crate::limits::check_ratio;
use crate::memory::SystemMemory;
use crate::plain::{Blocks, answering, bytes_of, now, plain_sketch, plain_type};
use crate::{Error, Result};

/// Counts any number of different items in fixed memory. An estimate is never too low.
///
/// ```
/// use ironbloom_core::CountMin;
///
/// // Too high by over 0.1% of the total, at most once in a hundred times.
/// let mut requests = CountMin::new(0.001, 0.01)?;
/// requests.insert("203.0.113.7")?;
/// assert_eq!(requests.increment("203.0.113.7", 4)?, 5);
/// assert_eq!(requests.count_many(["203.0.113.7", "203.0.113.8"]), [5, 0]);
///
/// // Only the last minute's.
/// let mut lately = CountMin::new(0.001, 0.01)?.with_window(ironbloom_core::Window::new(60))?;
/// assert_eq!(lately.insert("203.0.113.7")?, 1);
/// # Ok::<(), ironbloom_core::Error>(())
/// ```
pub struct CountMin(RawCountMin);

plain_type!(CountMin wraps RawCountMin);
plain_sketch!(CountMin);

impl CountMin {
    /// A sketch whose estimates are high by more than `error` times the total with at most this
    /// `probability`.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range, or the memory cannot be had.
    pub fn new(error: f64, probability: f64) -> Result<Self> {
        check_ratio("the error", error)?;
        check_ratio("the probability", probability)?;
        let (width, depth) = dimensions(error, probability);
        Self::with_dimensions(width, depth)
    }

    /// A sketch of `depth` rows of `width` counters, which take four bytes each.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_dimensions(width: u64, depth: u64) -> Result<Self> {
        Self::with_cell_size(width, depth, CellSize::Four)
    }

    /// The same, with smaller or larger counters.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_cell_size(width: u64, depth: u64, cell_size: CellSize) -> Result<Self> {
        RawCountMin::new(width, depth, cell_size, &SystemMemory).map(Self)
    }

    /// Counts an item once, and gives its estimate.
    ///
    /// # Errors
    ///
    /// As [`increment`](Self::increment).
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> Result<u64> {
        self.increment(item, 1)
    }

    /// Changes an item's count, and gives its estimate. Take away only what that item was given.
    ///
    /// # Errors
    ///
    /// If the estimate would leave the range of a counter.
    pub fn increment(&mut self, item: impl AsRef<[u8]>, by: i64) -> Result<u64> {
        self.increment_block(&[(item, by)])
    }

    /// Counts each item of a batch or a stream once, in constant memory.
    ///
    /// # Errors
    ///
    /// As [`increment_all`](Self::increment_all).
    pub fn insert_all(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<()> {
        self.increment_all(items.into_iter().map(|item| (item, 1)))
    }

    /// [`increment`](Self::increment) for each pair of a batch or a stream.
    ///
    /// # Errors
    ///
    /// If a pair is refused. All the others are still counted.
    pub fn increment_all<T: AsRef<[u8]>>(
        &mut self,
        pairs: impl IntoIterator<Item = (T, i64)>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        let blocks = &mut Blocks::of(pairs);
        while let Some(block) = blocks.next() {
            outcome = outcome.and(self.increment_block(block).map(drop));
        }
        outcome
    }

    /// Gives the first refusal, or else the last estimate.
    fn increment_block(&mut self, block: &[(impl AsRef<[u8]>, i64)]) -> Result<u64> {
        self.rotate()?;
        let pairs = block.iter().map(|(item, by)| (item.as_ref(), *by));
        let (mut last, mut refusal) = (0, None);
        self.0.increment(pairs, &|| OnOverflow::Refuse, |outcomes| {
            for outcome in outcomes {
                match *outcome {
                    Outcome::Estimate(estimate) => last = estimate,
                    Outcome::Overflow => _ = refusal.get_or_insert(Error::Overflow),
                    Outcome::Underflow => _ = refusal.get_or_insert(Error::Underflow),
                }
            }
        });
        refusal.map_or(Ok(last), Err)
    }

    /// An item's estimate.
    pub fn count(&self, item: impl AsRef<[u8]>) -> u64 {
        let mut estimate = 0;
        self.0.query(bytes_of(&[item]), &now, |estimates| estimate = estimates[0]);
        estimate
    }

    /// [`count`](Self::count) for each item.
    pub fn count_many(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u64> {
        self.count_each(items).collect()
    }

    /// The same for a stream of any length. It reads up to 128 items ahead of its answers.
    pub fn count_each<T: AsRef<[u8]>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = u64> {
        answering(items, |block, counts| {
            self.0
                .query(bytes_of(block), &now, |estimates| counts.extend(estimates.iter().copied()));
        })
    }

    /// Adds the counts of a sketch of the same dimensions.
    ///
    /// # Errors
    ///
    /// If the dimensions or cell sizes differ, this one has a window, or a counter would overflow.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&[None, Some(&other.0)].map(|sketch| Weighted { sketch, weight: 1 }), &now)
    }

    /// The sum of all increments.
    pub fn total(&self) -> u64 {
        self.0.total(&now)
    }

    /// The counters in a row.
    pub fn width(&self) -> u32 {
        self.0.width()
    }

    /// The size of a counter.
    pub fn cell_size(&self) -> CellSize {
        self.0.cell_size()
    }

    /// The rows.
    pub fn depth(&self) -> u32 {
        self.0.depth()
    }
}
