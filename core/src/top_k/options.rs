//! What a Top-K sketch is created with.

use crate::{Error, Result};

/// The longest list.
pub const MAX_K: u32 = 10_000_000;

/// What a Top-K sketch is created with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TopKOptions {
    /// The items on its list.
    pub k: u32,
    /// The cells in a row.
    pub width: u64,
    /// The rows.
    pub depth: u64,
    /// How much a higher count resists being worn down. Above 0, and at most 1.
    pub decay: f64,
}

impl TopKOptions {
    /// RedisBloom's defaults, whose 56 cells cannot tell many more than ten leaders apart.
    pub fn redisbloom(k: u32) -> Self {
        Self { k, width: 8, depth: 7, decay: 0.9 }
    }

    /// Wide enough to find the top k of a skewed stream: 21 cells for each of k, and more where k is
    /// so small that they cost little.
    pub fn for_k(k: u32) -> Self {
        let generous = libm::ceil(2.0 * f64::from(k) * libm::log(k.into())) as u64;
        let width = generous.min(3 * u64::from(k.max(100)));
        Self { width: width.max(8), ..Self::redisbloom(k) }
    }
}

pub(super) fn check(options: TopKOptions) -> Result<TopKOptions> {
    if !(1..=MAX_K).contains(&options.k) {
        return Err(Error::invalid(format!("k must be in the range [1, {MAX_K}]")));
    }
    if !(options.decay > 0.0 && options.decay <= 1.0) {
        return Err(Error::invalid("decay must be above 0 and at most 1"));
    }
    Ok(options)
}
