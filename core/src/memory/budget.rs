//! Memory limits. Every structure asks before it allocates.

use crate::{Error, Result};

/// No value is larger, so sums of sizes cannot overflow and a dump cursor fits in a double.
pub const MAX_VALUE_BYTES: usize = 1 << 43;

/// The most bytes that a value may hold, and the name of what says so.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling {
    /// The limit.
    pub bytes: usize,
    /// Its name, for an error.
    pub limit: &'static str,
}

impl Ceiling {
    /// What no value may pass, whatever else allows it.
    pub const FORMAT: Self = Self { bytes: MAX_VALUE_BYTES, limit: "the format" };

    /// The lower of this ceiling and another.
    pub fn lowered_to(self, bytes: usize, limit: &'static str) -> Self {
        if bytes < self.bytes { Self { bytes, limit } } else { self }
    }

    /// Fails if `needed` bytes are too many.
    pub fn check(self, needed: usize) -> Result<()> {
        if needed <= self.bytes {
            return Ok(());
        }
        Err(Error::OverLimit { needed, allowed: self.bytes, limit: self.limit })
    }
}

/// What a structure asks before it allocates.
pub trait Budget {
    /// How large a value that now holds `held` bytes may become.
    fn ceiling(&self, held: usize) -> Ceiling;

    /// May a value that holds `held` bytes take `more`?
    fn admit(&self, held: usize, more: usize) -> Result<()> {
        self.ceiling(held).check(held.saturating_add(more))
    }

    /// Can an array of `len` bytes be stored, if its format saves it as one string?
    fn admit_string(&self, _len: usize) -> Result<()> {
        Ok(())
    }
}

impl Budget for Ceiling {
    fn ceiling(&self, _held: usize) -> Ceiling {
        *self
    }
}

/// A budget for an allocation that takes the place of `freed` bytes.
pub(crate) struct Replacing<'a> {
    pub budget: &'a dyn Budget,
    pub freed: usize,
}

impl Budget for Replacing<'_> {
    fn ceiling(&self, held: usize) -> Ceiling {
        self.budget.ceiling(held)
    }

    fn admit(&self, held: usize, more: usize) -> Result<()> {
        match more.checked_sub(self.freed) {
            Some(more @ 1..) => self.budget.admit(held, more),
            _ => Ok(()),
        }
    }
}

/// A budget for one part of a value, whose other parts hold `held` bytes.
pub(crate) struct Beside<'a> {
    pub budget: &'a dyn Budget,
    pub held: usize,
}

impl Budget for Beside<'_> {
    fn ceiling(&self, held: usize) -> Ceiling {
        self.budget.ceiling(self.held + held)
    }

    fn admit(&self, held: usize, more: usize) -> Result<()> {
        self.budget.admit(self.held + held, more)
    }

    fn admit_string(&self, len: usize) -> Result<()> {
        self.budget.admit_string(len)
    }
}

/// The budget of an application's own structures: whatever the system will give.
pub struct SystemMemory;

impl Budget for SystemMemory {
    fn ceiling(&self, _held: usize) -> Ceiling {
        Ceiling::FORMAT
    }

    /// An array comes in segments, and the system would promise any number of those. Asked for all
    /// of it at once, it refuses what it could never provide.
    fn admit(&self, held: usize, more: usize) -> Result<()> {
        const WORTH_ASKING: usize = 64 << 20;
        Ceiling::FORMAT.admit(held, more)?;
        if more >= WORTH_ASKING {
            let mut trial = Vec::<u8>::new();
            trial.try_reserve_exact(more).map_err(|_| Error::OutOfMemory)?;
            std::hint::black_box(&trial);
        }
        Ok(())
    }
}
