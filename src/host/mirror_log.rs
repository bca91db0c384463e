//! The logs that mirrors read: one for each Bloom filter that has been asked for its changes lately.
//!
//! A log that is dropped, or has no room, costs its mirrors a download and never an item.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use ironbloom_core::embedding::Budget;
use ironbloom_core::embedding::change_log::{Change, ChangeLog, RECORD_BYTES};

use super::epoch::random;
use super::identity::{Identity, Notes};

/// Five seconds of 50,000 adds a second.
const MOST_BYTES_EACH: usize = (1 << 18) * RECORD_BYTES;
const MOST_BYTES_IN_ALL: usize = 64 << 20;
/// A reply of this many changes takes the server well under a millisecond.
const MOST_CHANGES_READ: usize = 1 << 14;

pub(super) static LOGS: Notes<Arc<Mutex<Log>>> = Notes::new();
pub(super) static LOG_COUNT: AtomicUsize = AtomicUsize::new(0);
pub(super) static LOG_BYTES: AtomicUsize = AtomicUsize::new(0);

pub(super) struct Log {
    name: String,
    changes: ChangeLog,
    /// Its part of `LOG_BYTES`.
    accounted: usize,
    /// Where it ended at the latest sweep.
    swept_at: u64,
    /// These two are since that sweep.
    was_read: bool,
    was_denied_memory: bool,
}

/// What a mirror is told.
pub struct Reading {
    pub log: String,
    /// Where to go on from.
    pub position: u64,
    pub unread: u64,
    /// Nothing if the log does not reach back to where the mirror is.
    pub changes: Option<Vec<u8>>,
}

impl Log {
    fn begin() -> Arc<Mutex<Self>> {
        LOG_COUNT.fetch_add(1, Relaxed);
        Arc::new(Mutex::new(Self {
            name: format!("{:032x}", random()),
            changes: ChangeLog::default(),
            accounted: 0,
            swept_at: 0,
            was_read: false,
            was_denied_memory: false,
        }))
    }

    fn push(&mut self, change: Change, budget: &dyn Budget) {
        let held = self.accounted;
        self.changes.push(change, |more| {
            // The budget is slow to ask, so its refusal stands until the next sweep.
            self.was_denied_memory = self.was_denied_memory
                || held + more > MOST_BYTES_EACH
                || LOG_BYTES.load(Relaxed) + more > MOST_BYTES_IN_ALL
                || budget.admit(held, more).is_err();
            !self.was_denied_memory
        });
        self.account();
    }

    fn account(&mut self) {
        let held = self.changes.memory();
        if held != self.accounted {
            LOG_BYTES.fetch_add(held.wrapping_sub(self.accounted), Relaxed);
            self.accounted = held;
        }
    }

    fn read(&mut self, cursor: Option<(&[u8], u64)>) -> Reading {
        self.was_read = true;
        let start = cursor.filter(|(log, _)| *log == self.name.as_bytes()).map(|(_, start)| start);
        let changes = start.and_then(|start| self.changes.read(start, MOST_CHANGES_READ));
        let position = match (start, &changes) {
            (Some(start), Some(changes)) => start + (changes.len() / RECORD_BYTES) as u64,
            _ => self.changes.end(),
        };
        Reading { log: self.name.clone(), position, unread: self.changes.end() - position, changes }
    }

    /// Forgets what the sweep before found there, and tells whether the log is still wanted.
    fn sweep(&mut self) -> bool {
        self.changes.forget_before(self.swept_at);
        self.account();
        (self.swept_at, self.was_denied_memory) = (self.changes.end(), false);
        std::mem::take(&mut self.was_read)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        LOG_COUNT.fetch_sub(1, Relaxed);
        LOG_BYTES.fetch_sub(self.accounted, Relaxed);
    }
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().expect("a panic ends the server")
}

pub(super) fn sweep() {
    LOGS.retain(|log| lock(log).sweep());
}

impl Identity {
    /// Reads on from a log's name and a position in it. It begins a log if there is none.
    pub fn read_log(self, cursor: Option<(&[u8], u64)>) -> Reading {
        LOGS.visit_or(self, Log::begin, |log| lock(log).read(cursor))
    }

    /// Without a log, `changes` is never run.
    #[inline(always)]
    pub fn log<Changes: IntoIterator<Item = Change>>(
        self,
        budget: &dyn Budget,
        changes: impl FnOnce() -> Changes,
    ) {
        // A handle of its own, since the budget asks the server.
        if let Some(log) = LOGS.visit(self, |log| log.clone()) {
            let mut log = lock(&log);
            changes().into_iter().for_each(|change| log.push(change, budget));
        }
    }

    /// For a change that a log cannot describe. Its mirrors download the filter again.
    pub fn drop_log(self) {
        LOGS.remove(self);
    }
}
