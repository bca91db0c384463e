//! What a Bloom filter is created with.

use crate::limits::{MAX_CAPACITY, MAX_EXPANSION};
use crate::{Error, Layout, Result};

/// A higher rate is taken as this one.
pub const MAX_ERROR: f64 = 0.25;
/// Below this, collisions of the 128-bit hash would show in the largest filters.
pub const MIN_NATIVE_ERROR: f64 = 1e-24;
pub const MAX_SUB_FILTERS: usize = 4096;
/// Ten years.
pub const MAX_WINDOW_SECONDS: u32 = 315_360_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BloomOptions<'a> {
    pub layout: Layout,
    pub error: f64,
    pub capacity: u64,
    /// The next sub-filter's capacity over the last one's. 0 also means that there is no next.
    pub expansion: u16,
    pub nonscaling: bool,
    pub window_seconds: Option<u32>,
    pub seed: Option<&'a [u8]>,
    pub tightening: Option<f64>,
}

impl BloomOptions<'_> {
    pub fn new(error: f64, capacity: u64) -> Self {
        Self {
            layout: Layout::Native,
            error,
            capacity,
            expansion: 2,
            nonscaling: false,
            window_seconds: None,
            seed: None,
            tightening: None,
        }
    }

    pub(super) fn scales(&self) -> bool {
        !self.nonscaling && self.expansion > 0
    }

    pub(super) fn checked(mut self) -> Result<Self> {
        let is_ratio = |value: f64| value > 0.0 && value < 1.0;
        let in_range = is_ratio(self.error)
            && (1..=MAX_CAPACITY).contains(&self.capacity)
            && self.expansion <= MAX_EXPANSION
            && self.tightening.is_none_or(is_ratio)
            && self.window_seconds.is_none_or(|window| (1..=MAX_WINDOW_SECONDS).contains(&window));
        let extras =
            self.window_seconds.is_some() || self.seed.is_some() || self.tightening.is_some();
        match self.layout {
            _ if !in_range => Err(Error::invalid("a parameter is out of range")),
            Layout::Native if self.error < MIN_NATIVE_ERROR => {
                Err(Error::invalid(format!("error rate must be at least {MIN_NATIVE_ERROR:e}")))
            }
            Layout::RedisBloom if extras => {
                Err(Error::invalid("WINDOW, SEED and TIGHTENING need the native layout"))
            }
            _ => {
                self.error = self.error.min(MAX_ERROR);
                Ok(self)
            }
        }
    }
}
