//! Typed access to keys.
//!
//! Invariant: a value that is borrowed mutably is borrowed nowhere else. An [`Entry`] borrows
//! [`Keys`] mutably, and reads other keys only through [`Entry::with_sources`].

use std::marker::PhantomData;

use super::api::Context;
use super::arg::Arg;
use super::borrowed::Ref;
use super::entry::Entry;
use super::stored::Stored;
use crate::error::Result;

pub struct Keys<'c>(pub(super) Context, pub(super) PhantomData<&'c ()>);

impl Keys<'_> {
    #[inline(always)]
    pub fn read<T: Stored>(&self, name: &Arg) -> Result<Option<Ref<'_, T>>> {
        Ref::open(self.0, name)
    }

    #[inline(always)]
    pub fn write<'k, T: Stored>(&'k mut self, name: &'k Arg) -> Result<Entry<'k, T>> {
        Entry::open(self.0, name)
    }

    /// The key, if it holds nothing of any type.
    #[inline(always)]
    pub fn vacant<'k, T: Stored>(&'k mut self, name: &'k Arg) -> Option<Entry<'k, T>> {
        self.write(name).ok().filter(Entry::is_vacant)
    }
}
