//! Epochs: is this still the value that I was talking to, with nothing lost?
//!
//! A *life* is one value's unbroken time on one server. Writes and `RENAME` keep it. Any load makes
//! a new value, and so a new life, and so does a change of role. A dump lasts as long as the life.
//!
//! An *epoch* is a part of a life in which the value has missed no add. It ends when the filter
//! refuses an item, or when databases are swapped. An application's confirmation lasts as long as
//! the epoch. Neither is saved or replicated.

use std::fmt;

use super::identity::{Identity, Notes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Life(u128);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Epoch(u128);

impl fmt::Display for Epoch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

pub(super) struct Standing {
    life: Life,
    epoch: Epoch,
    is_confirmed: bool,
}

impl Standing {
    fn new() -> Self {
        let bits = random();
        Self { life: Life(bits), epoch: Epoch(bits), is_confirmed: false }
    }

    pub(super) fn end_epoch(&mut self) {
        self.epoch = Epoch(self.epoch.0.wrapping_add(1));
        self.is_confirmed = false;
    }
}

pub(super) static STANDINGS: Notes<Standing> = Notes::new();

/// Random bits, which differ between servers and between runs.
pub fn random() -> u128 {
    let mut bytes = [0; 16];
    // SAFETY: the server fills that many bytes.
    unsafe { api!(RedisModule_GetRandomBytes)(bytes.as_mut_ptr(), bytes.len()) };
    u128::from_le_bytes(bytes)
}

impl Identity {
    pub fn life(self) -> Life {
        STANDINGS.visit_or(self, Standing::new, |standing| standing.life)
    }

    pub fn epoch(self) -> Epoch {
        STANDINGS.visit_or(self, Standing::new, |standing| standing.epoch)
    }

    /// For a filter that was given an item and did not take it.
    #[cold]
    pub fn end_epoch(self) {
        STANDINGS.visit(self, Standing::end_epoch);
    }

    /// Takes the application's word for the present epoch.
    pub fn confirm(self) {
        STANDINGS.visit_or(self, Standing::new, |standing| standing.is_confirmed = true);
    }

    #[inline(always)]
    pub fn is_confirmed(self) -> bool {
        STANDINGS.visit(self, |standing| standing.is_confirmed) == Some(true)
    }
}
