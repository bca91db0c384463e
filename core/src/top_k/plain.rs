//! The Top-K sketch that applications use.

use super::options::TopKOptions;
use super::raw::RawTopK;
use crate::Result;
use crate::memory::SystemMemory;
use crate::plain::{Block, Blocks, answering, bytes_of, now, plain_sketch, plain_type};

/// The k most frequent items of a stream, in memory that depends only on k.
///
/// ```
/// use ironbloom_core::TopK;
///
/// let mut pages = TopK::new(2)?;
/// pages.insert_all(["/home", "/shop", "/home", "/news", "/home", "/shop"]);
/// assert_eq!(pages.leaders(), [(&b"/home"[..], 3), (&b"/shop"[..], 2)]);
/// assert!(!pages.contains("/news"));
/// # Ok::<(), ironbloom_core::Error>(())
/// ```
pub struct TopK(RawTopK);

plain_type!(TopK wraps RawTopK);
plain_sketch!(TopK);

impl TopK {
    /// A sketch that lists `k` items. One with over 2/k of all weight is always among them.
    ///
    /// # Errors
    ///
    /// If `k` is out of range, or the memory cannot be had.
    pub fn new(k: u32) -> Result<Self> {
        Self::with_options(TopKOptions::for_k(k))
    }

    /// A sketch of other dimensions.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_options(options: TopKOptions) -> Result<Self> {
        RawTopK::new(options, &SystemMemory).map(Self)
    }

    /// Counts an item once, and gives the one that it pushed off the list.
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> Option<Vec<u8>> {
        self.increment(item, 1)
    }

    /// Counts an item `weight` times, and gives the one that it pushed off the list.
    pub fn increment(&mut self, item: impl AsRef<[u8]>, weight: u32) -> Option<Vec<u8>> {
        self.rotate().expect("the memory for a slice");
        let mut pushed_off = None;
        self.0
            .add(&[(item.as_ref(), weight)], &mut |expelled| pushed_off = expelled.map(Vec::from));
        pushed_off
    }

    /// Counts each item of a batch or a stream once, in constant memory.
    pub fn insert_all(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.increment_all(items.into_iter().map(|item| (item, 1)));
    }

    /// Counts each item of a batch or a stream with its weight.
    pub fn increment_all<T: AsRef<[u8]>>(&mut self, pairs: impl IntoIterator<Item = (T, u32)>) {
        let blocks = &mut Blocks::of(pairs);
        while let Some(block) = blocks.next() {
            let pairs: Block<_> =
                block.iter().map(|(item, weight)| (item.as_ref(), *weight)).collect();
            self.rotate().expect("the memory for a slice");
            self.0.add(&pairs, &mut |_| {});
        }
    }

    /// Whether the item is on the list.
    pub fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        let mut is_listed = false;
        self.0.lists(bytes_of(&[item]), &now, |answers| is_listed = answers[0]);
        is_listed
    }

    /// An item's estimate, which errs low.
    pub fn count(&self, item: impl AsRef<[u8]>) -> u32 {
        let mut estimate = 0;
        self.0.count(bytes_of(&[item]), &now, |estimates| estimate = estimates[0]);
        estimate
    }

    /// [`count`](Self::count) for each item.
    pub fn count_many(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u32> {
        self.count_each(items).collect()
    }

    /// The same for a stream of any length. It reads up to 128 items ahead of its answers.
    pub fn count_each<T: AsRef<[u8]>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = u32> {
        answering(items, |block, counts| {
            self.0
                .count(bytes_of(block), &now, |estimates| counts.extend(estimates.iter().copied()));
        })
    }

    /// The listed items and their counts, highest first.
    pub fn leaders(&self) -> Vec<(&[u8], u32)> {
        self.0.leaders(&now)
    }

    /// Adds the counts of the items that either sketch lists, and takes the parameters of `other`
    /// if its k is higher.
    ///
    /// # Errors
    ///
    /// If this one has a window, or the memory cannot be had.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.as_destination()?;
        self.0 = RawTopK::merged(&[&self.0, &other.0], &now, &SystemMemory)?;
        Ok(())
    }

    /// What it was created with.
    pub fn options(&self) -> TopKOptions {
        self.0.options()
    }
}
