//! What a Bloom filter is created with.

use crate::limits::{CAPACITIES, EXPANSIONS, check, check_ratio};
use crate::window::WINDOWS;
use crate::{Error, Layout, Result};

/// A higher error rate is taken as this one.
pub const MAX_ERROR: f64 = 0.25;
/// Below this, collisions of the 128-bit hash would show in the largest filters.
pub const MIN_NATIVE_ERROR: f64 = 1e-24;
/// A filter grows no further than this.
pub const MAX_SUB_FILTERS: usize = 4096;

/// What a Bloom filter is created with. Start from [`new`](Self::new), and change what differs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BloomOptions<'a> {
    /// RedisBloom's is slower, and only for filters that RedisBloom must read.
    pub layout: Layout,
    /// The chance that an absent item is reported present, however far the filter grows.
    pub error: f64,
    /// The items that it is sized for. With a window, those that arrive in one window.
    pub capacity: u64,
    /// The next sub-filter's capacity over the last one's. 0 also means that there is no next.
    pub expansion: u16,
    /// Refuse items when it is full, which takes a little less memory than being ready to grow.
    pub nonscaling: bool,
    /// Find an item for this long after its latest add, and forget it by 4/3 of that.
    pub window_seconds: Option<u32>,
    /// In a window, do not add an item again while it is found, so that it does come to expire.
    pub norenew: bool,
    /// A secret to hash with, for items that an adversary picks. It is saved with the filter.
    pub seed: Option<&'a [u8]>,
    /// Each sub-filter's part of the last one's error.
    pub tightening: Option<f64>,
}

impl BloomOptions<'_> {
    /// A native filter that doubles when it is full.
    pub fn new(capacity: u64, error: f64) -> Self {
        Self {
            layout: Layout::Native,
            error,
            capacity,
            expansion: 2,
            nonscaling: false,
            window_seconds: None,
            norenew: false,
            seed: None,
            tightening: None,
        }
    }

    pub(super) fn scales(&self) -> bool {
        !self.nonscaling && self.expansion > 0
    }

    pub(super) fn checked(self) -> Result<Self> {
        check_ratio("the error rate", self.error)?;
        check("the capacity", self.capacity, CAPACITIES)?;
        check("the expansion", self.expansion, EXPANSIONS)?;
        self.tightening.map_or(Ok(()), |ratio| check_ratio("the tightening ratio", ratio))?;
        self.window_seconds.map_or(Ok(()), |seconds| check("the window", seconds, WINDOWS))?;
        if self.norenew && self.window_seconds.is_none() {
            return Err(Error::invalid("NORENEW needs a WINDOW"));
        }
        let has_native_options =
            self.window_seconds.is_some() || self.seed.is_some() || self.tightening.is_some();
        match self.layout {
            Layout::Native if self.error < MIN_NATIVE_ERROR => {
                Err(Error::invalid(format!("error rate must be at least {MIN_NATIVE_ERROR:e}")))
            }
            Layout::RedisBloom if has_native_options => {
                Err(Error::invalid("WINDOW, SEED and TIGHTENING need the native layout"))
            }
            _ => Ok(Self { error: self.error.min(MAX_ERROR), ..self }),
        }
    }
}
