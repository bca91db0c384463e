//! The Bloom filter that applications use.

use super::options::BloomOptions;
use super::raw::RawBloom;
use crate::Result;
use crate::memory::SystemMemory;
use crate::plain::{Blocks, answering, bytes_of, now, plain_type};

/// A set that answers "certainly not" or "probably", in a few bits an item.
///
/// It never misses an item that was inserted. It grows when it is full, and keeps its error rate.
///
/// ```
/// use ironbloom_core::Bloom;
///
/// let mut users = Bloom::new(1_000_000, 0.001)?;
/// assert!(users.insert("ada")?);
/// assert!(users.contains("ada") && !users.contains("grace"));
///
/// // Batches overlap their cache misses, and are several times as fast in a large filter.
/// users.insert_all((0..1000).map(|number| format!("user:{number}")))?;
/// assert_eq!(users.contains_many(["user:7", "nobody"]), [true, false]);
///
/// let copy = Bloom::from_bytes(&users.to_bytes())?;
/// assert!(copy.contains("ada"));
/// # Ok::<(), ironbloom_core::Error>(())
/// ```
pub struct Bloom(RawBloom);

plain_type!(Bloom wraps RawBloom);

impl Bloom {
    /// A filter sized for `capacity` items, which reports an absent item with a chance of at most
    /// `error`.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range, or the memory cannot be had.
    pub fn new(capacity: u64, error: f64) -> Result<Self> {
        Self::with_options(BloomOptions::new(capacity, error))
    }

    /// A filter with a window, a seed, another rate of growth or RedisBloom's layout.
    ///
    /// ```
    /// use ironbloom_core::bloom::{Bloom, BloomOptions};
    ///
    /// let usual = BloomOptions::new(10_000, 0.01);
    /// let mut lately = Bloom::with_options(BloomOptions { window_seconds: Some(600), ..usual })?;
    /// assert_eq!(lately.insert_many(["a", "b", "a"])?, [true, true, false]);
    /// # Ok::<(), ironbloom_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_options(options: BloomOptions) -> Result<Self> {
        RawBloom::new(options, &SystemMemory).map(Self)
    }

    /// Adds an item, and tells whether it was new. A false positive makes a new item seem known.
    ///
    /// # Errors
    ///
    /// If the filter is full and cannot grow.
    #[inline]
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> Result<bool> {
        let mut is_new = false;
        self.insert_block(&[item], |answers| is_new = answers == [true])?;
        Ok(is_new)
    }

    /// Adds items in order, and tells whether each was new.
    ///
    /// # Errors
    ///
    /// At the first item that has no room. Those before it stay in the filter.
    pub fn insert_many(
        &mut self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<Vec<bool>> {
        let mut are_new = Vec::new();
        let blocks = &mut Blocks::of(items);
        while let Some(block) = blocks.next() {
            self.insert_block(block, |answers| are_new.extend_from_slice(answers))?;
        }
        Ok(are_new)
    }

    /// Adds a stream of any length in constant memory, and tells how many items were new.
    ///
    /// # Errors
    ///
    /// As [`insert_many`](Self::insert_many).
    pub fn insert_all(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<u64> {
        let mut new = 0;
        let blocks = &mut Blocks::of(items);
        while let Some(block) = blocks.next() {
            self.insert_block(block, |answers| {
                new += answers.iter().map(|&is_new| u64::from(is_new)).sum::<u64>();
            })?;
        }
        Ok(new)
    }

    #[inline]
    fn insert_block(
        &mut self,
        block: &[impl AsRef<[u8]>],
        answer: impl FnMut(&[bool]),
    ) -> Result<()> {
        if self.0.window_seconds().is_some() {
            self.0.rotate(now(), &SystemMemory)?;
        }
        self.0.add(bytes_of(block), &SystemMemory, answer).error.map_or(Ok(()), Err)
    }

    /// Whether the item may have been inserted. `false` is certain.
    #[inline]
    pub fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        let mut is_found = false;
        self.0.may_contain(bytes_of(&[item]), &now, |answers| is_found = answers[0]);
        is_found
    }

    /// [`contains`](Self::contains) for each item.
    pub fn contains_many(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<bool> {
        let mut found = Vec::new();
        let blocks = &mut Blocks::of(items);
        while let Some(block) = blocks.next() {
            self.0.may_contain(bytes_of(block), &now, |answers| found.extend_from_slice(answers));
        }
        found
    }

    /// The same for a stream of any length. It reads up to 128 items ahead of its answers.
    pub fn contains_each<T: AsRef<[u8]>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = bool> {
        answering(items, |block, found| {
            self.0.may_contain(bytes_of(block), &now, |answers| {
                found.extend(answers.iter().copied())
            });
        })
    }

    /// Adds every item of a filter that was created alike. Size both for the total.
    ///
    /// # Errors
    ///
    /// If they differ, have a window or RedisBloom's layout, or the union would break the rate.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.0.merge(&[&other.0], &SystemMemory)
    }

    /// The inserts that answered "new", less those that have expired.
    pub fn len(&self) -> u64 {
        self.0.items(&now)
    }

    /// Whether it holds no item.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items that fit before it next grows.
    pub fn capacity(&self) -> u64 {
        self.0.capacity()
    }

    /// The error rate that was asked for.
    pub fn error_rate(&self) -> f64 {
        self.0.error()
    }

    /// The error rate with the items that it holds now.
    pub fn current_error_rate(&self) -> f64 {
        self.0.current_error(&now)
    }
}
