//! A Bloom filter's recent changes, for the copies that follow it.
//!
//! A dump taken under writes, and then the changes since before its start, give a filter that has
//! every item of the original. A change is a record of 17 bytes:
//!
//! ```text
//! 'a', u64, u64    an add: the low and the high word of the item's hash
//! 'p', u64, u64    the same, of an item that a window passed over since it does not renew
//! 'r', u64, u64    a window's rotation: its time, and the turn that the window is on after it
//! ```
//!
//! Invariant: an add is logged even if it changed nothing. The original may have taken the item for
//! known by a false positive, which a copy that grew at another moment does not share.

use std::collections::VecDeque;

use crate::bloom::raw::RawBloom;
use crate::kernel::batch::PerItem;
use crate::kernel::hash::Hash;
use crate::memory::Budget;
use crate::persist::chunks::Chunked;
use crate::{Error, Result};

/// The size of one change.
pub const RECORD_BYTES: usize = 17;
const ADD: u8 = b'a';
const PASSED_OVER: u8 = b'p';
const ROTATION: u8 = b'r';
const FIRST_CAPACITY: usize = 64;

type Record = [u8; RECORD_BYTES];

/// One thing that happened to a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It took the item with this hash.
    Add(Hash),
    /// Its window does not renew, and an older generation seemed to have the item.
    PassedOver(Hash),
    /// Its window was brought up to `time`.
    Rotation {
        /// In milliseconds since 1970.
        time: u64,
        /// Tells the newest generation from the others.
        turn: u64,
    },
}

impl Change {
    /// The add that has just given `filter` this item.
    #[inline]
    pub fn add(filter: &RawBloom, item: &[u8]) -> Self {
        let hash = filter.hash(item);
        if filter.has_taken(hash) { Self::Add(hash) } else { Self::PassedOver(hash) }
    }

    /// The rotation that has just brought `filter` up to `time`.
    pub fn rotation(filter: &RawBloom, time: u64) -> Self {
        Self::Rotation { time, turn: filter.stamp() }
    }

    #[inline]
    fn encode(self) -> Record {
        let (kind, first, second) = match self {
            Self::Add(Hash(low, high)) => (ADD, low, high),
            Self::PassedOver(Hash(low, high)) => (PASSED_OVER, low, high),
            Self::Rotation { time, turn } => (ROTATION, time, turn),
        };
        let mut record = [kind; RECORD_BYTES];
        record[1..].copy_from_slice(&(u128::from(second) << 64 | u128::from(first)).to_le_bytes());
        record
    }

    fn decode([kind, words @ ..]: Record) -> Result<Self> {
        match (kind, Hash::from(u128::from_le_bytes(words))) {
            (ADD, hash) => Ok(Self::Add(hash)),
            (PASSED_OVER, hash) => Ok(Self::PassedOver(hash)),
            (ROTATION, Hash(time, turn)) => Ok(Self::Rotation { time, turn }),
            _ => Err(Error::unsupported(format!("a change of kind {kind}"))),
        }
    }
}

/// The latest changes. A position is the number of changes that came before it.
#[derive(Default)]
pub struct ChangeLog {
    records: VecDeque<Record>,
    end: u64,
}

impl ChangeLog {
    /// The position after the latest change.
    pub fn end(&self) -> u64 {
        self.end
    }

    fn start(&self) -> u64 {
        self.end - self.records.len() as u64
    }

    /// The bytes that it has allocated.
    pub fn memory(&self) -> usize {
        self.records.capacity() * RECORD_BYTES
    }

    /// Appends a change. A full log asks `may_take` for more bytes, or else forgets its oldest.
    #[inline]
    pub fn push(&mut self, change: Change, may_take: impl FnOnce(usize) -> bool) {
        self.end += 1;
        if self.records.len() == self.records.capacity() {
            let more = self.records.len().max(FIRST_CAPACITY);
            let has_grown =
                may_take(more * RECORD_BYTES) && self.records.try_reserve_exact(more).is_ok();
            if !has_grown && self.records.pop_front().is_none() {
                return;
            }
        }
        self.records.push_back(change.encode());
    }

    /// Up to `most` records from `position` on, or nothing if the log no longer reaches there.
    pub fn read(&self, position: u64, most: usize) -> Option<Vec<u8>> {
        let held = (self.start()..=self.end).contains(&position);
        let skipped = held.then(|| (position - self.start()) as usize)?;
        let records: Vec<Record> = self.records.range(skipped..).take(most).copied().collect();
        Some(records.into_flattened())
    }

    /// Forgets the changes before `position`, and gives back memory that it is far from needing.
    pub fn forget_before(&mut self, position: u64) {
        self.records.drain(..position.min(self.end).saturating_sub(self.start()) as usize);
        if self.records.len() < self.records.capacity() / 4 {
            self.records.shrink_to(2 * self.records.len());
        }
    }
}

/// Applies records to a copy. Those that it already has do no harm.
///
/// # Errors
///
/// If the copy can no longer follow its original, and must be taken anew.
pub fn replay(copy: &mut RawBloom, records: &[u8], budget: &dyn Budget) -> Result<()> {
    let (records, []) = records.as_chunks() else {
        return Err(Error::Corrupt("a change is cut short"));
    };
    let mut adds = PerItem::new();
    for &record in records {
        match Change::decode(record)? {
            Change::PassedOver(hash) if copy.would_pass_over(hash) => {}
            Change::Add(hash) | Change::PassedOver(hash) => adds.push(hash),
            // No generation began, but an expired one must stop counting as having an item.
            Change::Rotation { time, turn } if turn == copy.stamp() => {
                copy.free_expired(time, budget)?;
            }
            Change::Rotation { time, turn } => {
                copy.add_hashed(&std::mem::take(&mut adds), budget);
                copy.rotate(time, budget)?;
                if copy.stamp() != turn {
                    return Err(Error::invalid("the copy's window has left the original's"));
                }
            }
        }
    }
    copy.add_hashed(&adds, budget);
    Ok(())
}
