//! What a cuckoo filter is created with.

use crate::limits::{MAX_CAPACITY, MAX_EXPANSION};
use crate::{Error, Layout, Result};

/// A higher rate is taken as this one.
pub const MAX_ERROR: f64 = 0.25;
pub const MIN_ERROR: f64 = 1e-9;
/// RedisBloom's own limit.
pub const MAX_TABLES: usize = 65_535;

/// What is not given is the layout's choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CuckooOptions {
    pub layout: Layout,
    pub capacity: u64,
    pub bucket_size: Option<u8>,
    pub max_iterations: Option<u16>,
    /// The next table's size over the last one's. 0 means that there is no next.
    pub expansion: Option<u16>,
    pub error: Option<f64>,
}

impl CuckooOptions {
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
        let in_range = (1..=MAX_CAPACITY).contains(&self.capacity)
            && self.bucket_size != Some(0)
            && self.max_iterations != Some(0)
            && self.expansion.is_none_or(|expansion| expansion <= MAX_EXPANSION)
            && self.error.is_none_or(|error| (MIN_ERROR..1.0).contains(&error));
        match self.layout {
            _ if !in_range => Err(Error::invalid("a parameter is out of range")),
            Layout::RedisBloom if self.error.is_some() => {
                Err(Error::invalid("ERROR needs the native layout"))
            }
            _ => Ok(()),
        }
    }
}
