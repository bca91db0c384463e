//! Where a value's arrays come from.

use super::{Segments, allocated_size, zeroed};
use crate::Result;
use crate::error::ensure;
use crate::memory::{Budget, Ceiling};
use crate::persist::Source;

/// Where a value gets its arrays: zeroed when it is created or grown, from a source when it is
/// loaded. Each is checked against the budget first.
pub struct ArraySource<'a> {
    budget: &'a dyn Budget,
    held: usize,
    source: Option<&'a mut dyn Source>,
}

impl<'a> ArraySource<'a> {
    /// For a value that already holds `held` bytes.
    pub fn zeroed(budget: &'a dyn Budget, held: usize) -> Self {
        Self { budget, held, source: None }
    }

    pub(crate) fn stored(source: &'a mut dyn Source, budget: &'a dyn Budget, held: usize) -> Self {
        Self { budget, held, source: Some(source) }
    }

    /// One allocation, for the formats that save an array as one string.
    pub(crate) fn whole(&mut self, len: usize) -> Result<Box<[u8]>> {
        self.budget.admit_string(len)?;
        self.admit(len, allocated_size)?;
        self.next(len)
    }

    pub(crate) fn segments(&mut self, len: usize) -> Result<Segments> {
        self.admit(len, Segments::memory_for)?;
        Segments::collect(len, self.source.is_none(), |len| self.next(len))
    }

    fn admit(&mut self, len: usize, memory_for: fn(usize) -> usize) -> Result<()> {
        Ceiling::FORMAT.check(len)?;
        self.reserve(memory_for(len))
    }

    /// Accounts for memory that the value allocates by itself.
    pub(crate) fn reserve(&mut self, more: usize) -> Result<()> {
        self.budget.admit(self.held, more)?;
        self.held += more;
        Ok(())
    }

    fn next(&mut self, len: usize) -> Result<Box<[u8]>> {
        let Some(source) = &mut self.source else { return zeroed(len) };
        let bytes = source.bytes()?;
        ensure(bytes.len() == len, "an array has the wrong length")?;
        Ok(bytes)
    }
}
