//! The limits that several structures share. Each structure's module has its own.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::{Error, Result};

/// The most items that a filter, or one of its sub-filters, can be sized for.
pub const MAX_CAPACITY: u64 = 1 << 48;

/// The largest factor by which a filter's next sub-filter or table can exceed its last.
pub const MAX_EXPANSION: u16 = 32_768;

pub(crate) const CAPACITIES: RangeInclusive<u64> = 1..=MAX_CAPACITY;
pub(crate) const EXPANSIONS: RangeInclusive<u16> = 0..=MAX_EXPANSION;

/// Holds a caller's parameter to its range.
#[inline]
pub(crate) fn check<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::invalid(format!("{name} must be in the range [{}, {}]", range.start(), range.end())))
}

#[inline]
pub(crate) fn check_ratio(name: &str, value: f64) -> Result<()> {
    if value > 0.0 && value < 1.0 {
        return Ok(());
    }
    Err(Error::invalid(format!("{name} must be above 0 and below 1")))
}
