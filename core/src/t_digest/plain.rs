//! The t-digest that applications use.

use super::raw::RawTDigest;
use crate::Result;
use crate::memory::SystemMemory;
use crate::plain::{Blocks, now, plain_sketch, plain_type};

/// Estimates the quantiles and ranks of a stream of numbers, in a few kilobytes.
///
/// Every query of an empty digest gives `None`.
///
/// ```
/// use ironbloom_core::TDigest;
///
/// let mut latencies = TDigest::new(100)?;
/// latencies.insert_many(&[12.0, 15.0, 11.0, 14.0])?;
/// latencies.insert(250.0)?;
/// assert_eq!(latencies.quantile(0.5), Some(14.0));
/// assert_eq!(latencies.rank(100.0), Some(4));
/// # Ok::<(), ironbloom_core::Error>(())
/// ```
pub struct TDigest(RawTDigest);

plain_type!(TDigest wraps RawTDigest);
plain_sketch!(TDigest);

impl TDigest {
    /// An empty digest. A `compression` of 100 suits most uses; a higher one takes more memory,
    /// and errs less.
    ///
    /// # Errors
    ///
    /// If it is 0, or above [`MAX_COMPRESSION`](super::MAX_COMPRESSION).
    pub fn new(compression: u32) -> Result<Self> {
        RawTDigest::new(compression, &SystemMemory).map(Self)
    }

    /// Adds a value.
    ///
    /// # Errors
    ///
    /// If it is not finite, or the digest holds 2^53 values.
    pub fn insert(&mut self, value: f64) -> Result<()> {
        self.insert_many(&[value])
    }

    /// Adds values, with the same result as one at a time, but faster.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). It then adds none.
    pub fn insert_many(&mut self, values: &[f64]) -> Result<()> {
        self.rotate()?;
        self.0.insert_many(values)
    }

    /// Adds a stream of any length in constant memory.
    ///
    /// # Errors
    ///
    /// As [`insert`](Self::insert). Some of the earlier values then stay in the digest.
    pub fn insert_all(&mut self, values: impl IntoIterator<Item = f64>) -> Result<()> {
        let blocks = &mut Blocks::of(values);
        while let Some(block) = blocks.next() {
            self.insert_many(block)?;
        }
        Ok(())
    }

    /// Adds the values of another digest.
    ///
    /// # Errors
    ///
    /// If this one has a window, or that would make more than 2^53.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let compression = self.0.as_destination()?.compression();
        self.0 = RawTDigest::merged(compression, &[&self.0, &other.0], &now, &SystemMemory)?;
        Ok(())
    }

    /// The value that `part` of all the values lie below. `None` unless that is from 0 to 1.
    pub fn quantile(&self, part: f64) -> Option<f64> {
        self.0.at(&now).quantile(part)
    }

    /// The part of the values that lie below `value`, with half of its equals.
    pub fn cdf(&self, value: f64) -> Option<f64> {
        self.0.at(&now).cdf(value)
    }

    /// How many values lie below `value`, with half of its equals.
    pub fn rank(&self, value: f64) -> Option<u64> {
        self.0.at(&now).rank(value)
    }

    /// The value with `rank` values below it. `None` if there are not that many others.
    pub fn by_rank(&self, rank: u64) -> Option<f64> {
        self.0.at(&now).by_rank(rank)
    }

    /// The mean of the values between two quantiles. `None` unless 0 ≤ `low` < `high` ≤ 1.
    pub fn trimmed_mean(&self, low: f64, high: f64) -> Option<f64> {
        self.0.at(&now).trimmed_mean(low, high)
    }

    /// The least value, exactly.
    pub fn min(&self) -> Option<f64> {
        self.0.at(&now).min()
    }

    /// The greatest value, exactly.
    pub fn max(&self) -> Option<f64> {
        self.0.at(&now).max()
    }

    /// How many values it has been given.
    pub fn len(&self) -> u64 {
        self.0.at(&now).observations()
    }

    /// Whether it has been given none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
