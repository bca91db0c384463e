//! What the module notes about a value outside of it, so that other keys pay nothing.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

/// Tells a value from every other that exists now. It is the value's address, which `RENAME` keeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity(usize);

impl Identity {
    /// For a value where its key holds it, not for a copy or one that has yet to be stored.
    #[inline(always)]
    pub fn of<T>(value: *const T) -> Self {
        Self(value.addr())
    }

    /// One of 64 bits. The multiplier spreads addresses that are a constant step apart.
    #[inline(always)]
    fn bit(self) -> u64 {
        1 << ((self.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
    }
}

/// A note for each of a few values.
pub(super) struct Notes<T> {
    /// Locked, because values may be freed on another thread. Nothing calls the server under the
    /// lock, since the server might then free a value.
    notes: Mutex<BTreeMap<Identity, T>>,
    /// A Bloom filter of the values that have a note, which spares the others that lock.
    bits: AtomicU64,
}

impl<T> Notes<T> {
    pub const fn new() -> Self {
        Self { notes: Mutex::new(BTreeMap::new()), bits: AtomicU64::new(0) }
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Identity, T>> {
        self.notes.lock().expect("a panic ends the server")
    }

    #[inline(always)]
    pub fn may_have(&self, value: Identity) -> bool {
        self.bits.load(Relaxed) & value.bit() != 0
    }

    /// Lends `visit` the value's note, if it has one.
    #[inline(always)]
    pub fn visit<R>(&self, value: Identity, visit: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.may_have(value).then(|| self.lock().get_mut(&value).map(visit))?
    }

    /// The same, but a missing note is made.
    pub fn visit_or<R>(
        &self,
        value: Identity,
        make: impl FnOnce() -> T,
        visit: impl FnOnce(&mut T) -> R,
    ) -> R {
        self.bits.fetch_or(value.bit(), Relaxed);
        visit(self.lock().entry(value).or_insert_with(make))
    }

    pub fn remove(&self, value: Identity) -> Option<T> {
        self.may_have(value).then(|| self.lock().remove(&value))?
    }

    /// For a value that has moved.
    pub fn transfer(&self, from: Identity, to: Identity) {
        if let Some(note) = self.remove(from) {
            self.visit_or(to, || note, |_| ());
        }
    }

    pub fn retain(&self, mut keep: impl FnMut(&mut T) -> bool) {
        let mut notes = self.lock();
        notes.retain(|_, note| keep(note));
        self.bits.store(notes.keys().fold(0, |bits, value| bits | value.bit()), Relaxed);
    }
}
