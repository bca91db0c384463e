//! Every setting, and the defaults that they give new keys.

use ironbloom_core::Layout;
use ironbloom_core::bloom::MIN_NATIVE_ERROR;
use ironbloom_core::cuckoo::CuckooOptions;
use ironbloom_core::limits::MAX_CAPACITY;

use super::setting::{AUTO, Kind, Setting};
use crate::requests::bloom::{self, BloomDefaults};
use crate::requests::cuckoo;

/// The range of the option that a setting is the default of.
macro_rules! range_of {
    ($range:expr) => {
        *$range.start() as u64..=*$range.end() as u64
    };
}

static BF_ERROR_RATE: Setting = Setting::new("bf-error-rate", Kind::Rate, 0.01_f64.to_bits());
static BF_INITIAL_SIZE: Setting = Setting::number("bf-initial-size", bloom::CAPACITIES, 100);
static BF_EXPANSION: Setting =
    Setting::number("bf-expansion-factor", range_of!(bloom::EXPANSIONS), 2);
static CF_BUCKET_SIZE: Setting =
    Setting::number("cf-bucket-size", range_of!(cuckoo::BUCKET_SIZES), AUTO);
static CF_INITIAL_SIZE: Setting = Setting::number("cf-initial-size", 2..=MAX_CAPACITY, 1024);
static CF_MAX_ITERATIONS: Setting =
    Setting::number("cf-max-iterations", range_of!(cuckoo::ITERATIONS), AUTO);
static CF_EXPANSION: Setting =
    Setting::number("cf-expansion-factor", range_of!(cuckoo::EXPANSIONS), AUTO);
pub static CF_MAX_EXPANSIONS: Setting = Setting::number("cf-max-expansions", 1..=65_536, 32);
pub static MAX_KEY_BYTES: Setting = Setting::new("bf-max-key-bytes", Kind::Bytes, 0);
pub static LOAD_SNAPSHOT: Setting = Setting::new("bf-load-snapshot", Kind::Switch, 0);
static LAYOUT: Setting = Setting::new("bf-layout", Kind::Layout, Layout::Native as u64);
static VECTOR_PATH: Setting = Setting::new("bf-vector-path", Kind::VectorPath, AUTO);

pub static ALL: [&Setting; 12] = [
    &BF_ERROR_RATE,
    &BF_INITIAL_SIZE,
    &BF_EXPANSION,
    &CF_BUCKET_SIZE,
    &CF_INITIAL_SIZE,
    &CF_MAX_ITERATIONS,
    &CF_EXPANSION,
    &CF_MAX_EXPANSIONS,
    &MAX_KEY_BYTES,
    &LOAD_SNAPSHOT,
    &LAYOUT,
    &VECTOR_PATH,
];

/// RedisBloom's other spellings, for the `loadmodule` line.
static ALIASES: [(&str, &Setting); 3] = [
    ("ERROR_RATE", &BF_ERROR_RATE),
    ("INITIAL_SIZE", &BF_INITIAL_SIZE),
    ("CF_MAX_EXPANSIONS", &CF_MAX_EXPANSIONS),
];

pub fn named(name: &[u8]) -> Option<&'static Setting> {
    let mut names = ALL.into_iter().map(|setting| (setting.name, setting)).chain(ALIASES);
    names.find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name)).map(|(_, setting)| setting)
}

#[inline]
fn layout() -> Layout {
    Layout::ALL[LAYOUT.get() as usize]
}

#[inline]
pub fn bloom_defaults() -> BloomDefaults {
    let layout = layout();
    // RedisBloom starts with any rate above 0, so one that is too low is raised, not refused.
    let least_error = if layout == Layout::Native { MIN_NATIVE_ERROR } else { 0.0 };
    BloomDefaults {
        error: f64::from_bits(BF_ERROR_RATE.get()).max(least_error),
        capacity: BF_INITIAL_SIZE.get(),
        expansion: BF_EXPANSION.get() as u16,
        layout,
    }
}

#[inline]
pub fn cuckoo_defaults() -> CuckooOptions {
    CuckooOptions {
        bucket_size: CF_BUCKET_SIZE.given(),
        max_iterations: CF_MAX_ITERATIONS.given(),
        expansion: CF_EXPANSION.given(),
        ..CuckooOptions::new(layout(), CF_INITIAL_SIZE.get())
    }
}
