//! The native layout's sizes: how wide a fingerprint is, and how full a table gets.

use super::table::Table;

/// The default rate of the first table, which 12 bits give, and of all of them together.
pub(super) const DEFAULT_ERRORS: (f64, f64) = (0.002, 0.01);
/// With fewer fingerprints, a bucket has too few partners for a large table to fill.
const MIN_WIDTH: u8 = 8;

/// The per cent of its slots at which a table counts as full. Evictions get long soon after.
#[inline(always)]
fn fullest(bucket_size: u8) -> u64 {
    match bucket_size {
        1 => 30,
        2 => 82,
        3 => 90,
        _ => 93,
    }
}

#[inline(always)]
pub(super) fn room(table: &Table) -> u64 {
    let Table { geometry, used, .. } = table;
    (geometry.slot_count() * fullest(geometry.bucket_size) / 100).saturating_sub(*used)
}

/// The width at which a full table errs at most `share` of the time.
pub(super) fn width_for(share: f64, bucket_size: u8) -> u8 {
    (libm::ceil(libm::log2(2.0 * f64::from(bucket_size) / share + 1.0)) as u8).max(MIN_WIDTH)
}

/// The buckets of a first table that holds `capacity` items.
pub(super) fn buckets_for(capacity: u64, bucket_size: u8) -> u64 {
    let (capacity, fullest) = (capacity as f64, fullest(bucket_size) as f64 / 100.0);
    // A large table stops short of its slowest adds. A small one needs room for bad luck.
    let slots =
        (capacity / (fullest - 0.025)).max(capacity / fullest + 2.0 * capacity.sqrt() + 8.0);
    (slots as u64).div_ceil(bucket_size.into()).next_multiple_of(2)
}
