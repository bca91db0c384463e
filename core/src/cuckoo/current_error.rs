//! How often a cuckoo filter errs with the items that it holds now.

use super::raw::{Kind, RawCuckoo};
use super::table::Table;

/// This many slots give a table's load to within a per cent or two of the whole.
const SAMPLED_SLOTS: usize = 16 << 10;

impl RawCuckoo {
    /// The chance that an absent item is reported present.
    pub fn current_error(&self) -> f64 {
        let log_of_no_error: f64 = match &self.0 {
            Kind::Native(filter) => {
                filter.tables.iter().map(|table| log_of_no_match(table, counted_load(table))).sum()
            }
            Kind::RedisBloom(filter) => {
                filter.tables.iter().map(|table| log_of_no_match(table, sampled_load(table))).sum()
            }
        };
        libm::expm1(log_of_no_error).abs()
    }
}

/// A lookup compares its fingerprint, which is never 0, with those in two buckets.
fn log_of_no_match(table: &Table, load: f64) -> f64 {
    let fingerprints = ((1_u64 << table.geometry.width) - 1) as f64;
    2.0 * load * f64::from(table.geometry.bucket_size) * libm::log1p(-1.0 / fingerprints)
}

fn counted_load(table: &Table) -> f64 {
    table.used as f64 / table.geometry.slot_count() as f64
}

/// RedisBloom's layout keeps no count for a table. Its slots are bytes, and fill evenly.
fn sampled_load(table: &Table) -> f64 {
    let slots = table.array.read(0..table.array.len().min(SAMPLED_SLOTS));
    slots.iter().filter(|&&slot| slot != 0).count() as f64 / slots.len() as f64
}
