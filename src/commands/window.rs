//! Rotation and `INFO`, for any structure that can have a window.

use std::ffi::CStr;

use ironbloom_core::Window;
use ironbloom_core::embedding::Budget;

use crate::error::Result;
use crate::host::{Call, Entry, Replicator, Reply, Server, Stored};
use crate::requests::lifetime::{Rotation, WindowField};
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

/// Implements [`Windowed`] for one of the core's sketches.
macro_rules! windowed {
    ($type:ty, $names:expr) => {
        impl $crate::commands::window::Windowed for $type {
            const NAMES: &$crate::commands::window::RotationNames = &$names;

            #[inline(always)]
            fn has_window(&self) -> bool {
                self.window().is_some()
            }

            fn rotate(
                &mut self,
                now: u64,
                budget: &dyn ironbloom_core::embedding::Budget,
            ) -> $crate::error::Result<bool> {
                Ok(<$type>::rotate(self, now, budget)?)
            }

            fn free_expired(
                &mut self,
                now: u64,
                budget: &dyn ironbloom_core::embedding::Budget,
            ) -> $crate::error::Result<bool> {
                Ok(<$type>::free_expired(self, now, budget)?)
            }
        }
    };
}
pub(super) use windowed;

/// Ends a merge. What a window gave depends on our clock, so then replicas are sent the result.
pub fn commit_merge<T: Stored>(entry: Entry<T>, event: &CStr, has_read_a_window: bool) {
    match has_read_a_window {
        true => entry.commit_value(event),
        false => entry.commit(event, Replicator::verbatim),
    }
}

/// Answers a sketch's `INFO` that named a field.
pub fn describe(
    window: Option<Window>,
    field: WindowField,
    reply: Reply,
    server: Server,
) -> Result {
    let (name, value) = match field {
        WindowField::Seconds => (c"window", window.map(|window| window.seconds)),
        WindowField::Slices => (c"slices", window.map(|window| window.slices.into())),
    };
    reply.only_field(name, server).optional(value, Reply::integer);
    Ok(())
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
