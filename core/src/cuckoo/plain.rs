//! The cuckoo filter that applications use.

use super::options::{CuckooOptions, MAX_TABLES};
use super::raw::RawCuckoo;
use super::tables::{AddOptions, CuckooInfo, Outcome};
use crate::memory::SystemMemory;
use crate::plain::{Blocks, answering, bytes_of, plain_type};
use crate::{Layout, Result};

/// A filter that can also remove items. It keeps a copy for each time that one is inserted.
///
/// It never misses an item that it holds. It grows when it is full, and keeps its error rate.
///
/// ```
/// use ironbloom_core::Cuckoo;
///
/// let mut sessions = Cuckoo::new(100_000, 0.001)?;
/// sessions.insert("a81f")?;
/// assert!(sessions.contains("a81f"));
/// assert!(sessions.remove("a81f") && !sessions.contains("a81f"));
/// # Ok::<(), ironbloom_core::Error>(())
/// ```
pub struct Cuckoo(RawCuckoo);

plain_type!(Cuckoo wraps RawCuckoo);

impl Cuckoo {
    /// A filter sized for `capacity` items, which reports an absent item with a chance of at most
    /// `error`.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range, or the memory cannot be had.
    pub fn new(capacity: u64, error: f64) -> Result<Self> {
        let usual = CuckooOptions::new(Layout::Native, capacity);
        Self::with_options(CuckooOptions { error: Some(error), ..usual })
    }

    /// A filter with other buckets, another rate of growth or RedisBloom's layout.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_options(options: CuckooOptions) -> Result<Self> {
        RawCuckoo::new(options, &SystemMemory).map(Self)
    }

    /// Adds a copy of an item, whether or not it has one already.
    ///
    /// # Errors
    ///
    /// If the filter is full and cannot grow.
    #[inline]
    pub fn insert(&mut self, item: impl AsRef<[u8]>) -> Result<()> {
        self.insert_block(&[item], false, |_| {})
    }

    /// Adds an item unless it seems to be there, and tells whether it did. An item that was not
    /// added must not be removed.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert).
    #[inline]
    pub fn insert_if_absent(&mut self, item: impl AsRef<[u8]>) -> Result<bool> {
        let mut is_added = false;
        self.insert_block(&[item], true, |outcomes| is_added = outcomes == [Outcome::Added])?;
        Ok(is_added)
    }

    /// Adds a copy of each item of a batch or a stream, in constant memory.
    ///
    /// # Errors
    ///
    /// If an item has no room. Those before it are in the filter, and some after it may be.
    pub fn insert_all(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<()> {
        let blocks = &mut Blocks::of(items);
        while let Some(block) = blocks.next() {
            self.insert_block(block, false, |_| {})?;
        }
        Ok(())
    }

    #[inline]
    fn insert_block(
        &mut self,
        block: &[impl AsRef<[u8]>],
        if_absent: bool,
        answer: impl FnMut(&[Outcome]),
    ) -> Result<()> {
        let options = AddOptions {
            if_absent,
            most_tables: MAX_TABLES,
            is_replayed: &|| false,
            budget: &SystemMemory,
        };
        self.0.add(bytes_of(block), options, answer).map_or(Ok(()), Err)
    }

    /// Whether the item may be in the filter. `false` is certain.
    #[inline]
    pub fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        let mut is_found = false;
        self.0.may_contain(bytes_of(&[item]), |answers| is_found = answers[0]);
        is_found
    }

    /// [`contains`](Self::contains) for each item. In a large filter it is several times as fast.
    pub fn contains_many(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<bool> {
        self.contains_each(items).collect()
    }

    /// The same for a stream of any length. It reads up to 128 items ahead of its answers.
    pub fn contains_each<T: AsRef<[u8]>>(
        &self,
        items: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = bool> {
        answering(items, |block, found| {
            self.0.may_contain(bytes_of(block), |answers| found.extend(answers.iter().copied()));
        })
    }

    /// The copies of an item. It is never too few.
    pub fn count(&self, item: impl AsRef<[u8]>) -> u64 {
        self.0.count(item.as_ref())
    }

    /// Removes one copy, and tells whether there was one. Remove only what was inserted: anything
    /// else may take another item's place with it.
    pub fn remove(&mut self, item: impl AsRef<[u8]>) -> bool {
        self.0.delete(item.as_ref())
    }

    /// Frees the tables that removals have made unnecessary.
    pub fn compact(&mut self) {
        self.0.compact();
    }

    /// The copies that it holds.
    pub fn len(&self) -> u64 {
        self.info().items
    }

    /// Whether it holds no item.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its parameters and counts.
    pub fn info(&self) -> CuckooInfo {
        self.0.info()
    }
}
