//! Rotation, for any structure that can have a window.

use std::ffi::CStr;

use ironbloom_core::embedding::Budget;

use crate::error::Result;
use crate::host::{Call, Replicator, Stored};
use crate::requests::lifetime::Rotation;
use crate::requests::sender::Sender;

/// What a family calls its rotation.
pub struct RotationNames {
    pub command: &'static CStr,
    pub event: &'static CStr,
    /// The error for a key that does not exist.
    pub missing: &'static str,
}

impl RotationNames {
    #[cold]
    pub fn replicate(&self, replicator: Replicator, rotation: Rotation) {
        replicator.send(self.command, |command| rotation.write(command));
    }
}

/// A structure whose keys may have a window. Times are in milliseconds since 1970.
pub trait Windowed: Stored {
    const NAMES: &RotationNames;

    fn has_window(&self) -> bool;

    /// Brings the window up to `now`, and tells whether that changed it.
    fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool>;

    /// Frees what the window no longer needs at `now`, and tells whether there was any.
    fn free_expired(&mut self, now: u64, budget: &dyn Budget) -> Result<bool>;
}

/// A wrong time would erase items, so a client's is not used. It is still accepted, because tools
/// that copy a primary's stream connect as clients.
pub fn rotate<T: Windowed>(Call { key, args, mut keys, reply, server }: Call) -> Result {
    let asked = Rotation::parse(args)?;
    let is_obeyed = server.must_be_obeyed();
    let now = asked.time.filter(|_| is_obeyed).unwrap_or_else(|| server.now());
    let mut entry = keys.write::<T>(key)?;
    let value = entry.get().ok_or(T::NAMES.missing)?;
    if is_obeyed && !asked.only_frees {
        let changed = value.rotate(now, &server)?;
        entry.commit_if(changed, T::NAMES.event, Replicator::verbatim);
    } else {
        let changed = value.free_expired(now, &server)?;
        let applied = Rotation { time: Some(now), only_frees: true };
        entry.commit_if(changed, T::NAMES.event, |replicator| {
            T::NAMES.replicate(replicator, applied)
        });
    }
    reply.ok()
}
