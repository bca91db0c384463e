//! What a cuckoo filter is created with.

use crate::limits::{CAPACITIES, EXPANSIONS, check, check_ratio};
use crate::{Error, Layout, Result};

/// A higher error rate is taken as this one.
pub const MAX_ERROR: f64 = 0.25;
/// A lower error rate would need wider fingerprints than a table can have.
pub const MIN_ERROR: f64 = 1e-9;
/// A filter grows no further than this, which is RedisBloom's own limit.
pub const MAX_TABLES: usize = 65_535;

/// What a cuckoo filter is created with. What is not given is the layout's choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CuckooOptions {
    /// RedisBloom's errs more as it grows, and is only for filters that RedisBloom must read.
    pub layout: Layout,
    /// The items that it is sized for.
    pub capacity: u64,
    /// The slots of a bucket.
    pub bucket_size: Option<u8>,
    /// The most fingerprints that are moved to make room for one.
    pub max_iterations: Option<u16>,
    /// The next table's size over the last one's. 0 means that there is no next.
    pub expansion: Option<u16>,
    /// The chance that an absent item is reported present, however far the filter grows.
    pub error: Option<f64>,
}

impl CuckooOptions {
    /// Leaves all else to the layout.
    pub fn new(layout: Layout, capacity: u64) -> Self {
        Self {
            layout,
            capacity,
            bucket_size: None,
            max_iterations: None,
            expansion: None,
            error: None,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        check("the capacity", self.capacity, CAPACITIES)?;
        check("the bucket size", self.bucket_size.unwrap_or(1), 1..=u8::MAX)?;
        check("the iterations", self.max_iterations.unwrap_or(1), 1..=u16::MAX)?;
        check("the expansion", self.expansion.unwrap_or(0), EXPANSIONS)?;
        let Some(error) = self.error else { return Ok(()) };
        check_ratio("the error rate", error)?;
        match self.layout {
            _ if error < MIN_ERROR => {
                Err(Error::invalid(format!("the error rate must be at least {MIN_ERROR:e}")))
            }
            Layout::RedisBloom => Err(Error::invalid("ERROR needs the native layout")),
            Layout::Native => Ok(()),
        }
    }
}
