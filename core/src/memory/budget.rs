//! Memory limits. Every structure asks before it allocates.

use crate::{Error, Result};

/// No value is larger, so sums of sizes cannot overflow and a dump cursor fits in a double.
pub const MAX_VALUE_BYTES: usize = 1 << 43;

/// The most bytes that a value may hold, and the name of what says so.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling {
    pub bytes: usize,
    pub limit: &'static str,
}

impl Ceiling {
    pub const FORMAT: Self = Self { bytes: MAX_VALUE_BYTES, limit: "the format" };

    pub fn lowered_to(self, bytes: usize, limit: &'static str) -> Self {
        if bytes < self.bytes { Self { bytes, limit } } else { self }
    }

    pub fn check(self, needed: usize) -> Result<()> {
        if needed <= self.bytes {
            return Ok(());
        }
        Err(Error::OverLimit { needed, allowed: self.bytes, limit: self.limit })
    }
}

pub trait Budget {
    /// How large a value that now holds `held` bytes may become.
    fn ceiling(&self, held: usize) -> Ceiling;

    /// May a value that holds `held` bytes take `more`?
    fn admit(&self, held: usize, more: usize) -> Result<()> {
        self.ceiling(held).check(held.saturating_add(more))
    }
}

impl Budget for Ceiling {
    fn ceiling(&self, _held: usize) -> Ceiling {
        *self
    }
}
