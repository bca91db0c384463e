//! The steps before a write, for any structure: creating the key, its TTL, and a window's rotation.
//!
//! Each may rest on a setting or the clock, so each is replicated as what came of it, in that
//! order, ahead of the write itself.

use std::ffi::CStr;

use super::window::{RotationNames, Windowed};
use crate::error::Result;
use crate::host::{Entry, Replicator, Server, Stored};
use crate::requests::lifetime::Rotation;
use crate::requests::replicated::Creation;
use crate::requests::sender::Sender;

/// A creation that happened.
pub struct Created<'k, C> {
    pub creation: &'k C,
    /// When the key expires, in milliseconds since 1970.
    deadline: Option<u64>,
}

impl<C: Creation> Created<'_, C> {
    #[inline(never)]
    fn replicate(&self, replicator: Replicator) {
        replicator.send(C::COMMAND, |command| self.creation.write(command));
        self.replicate_deadline(replicator);
    }

    pub fn replicate_deadline(&self, replicator: Replicator) {
        if let Some(deadline) = self.deadline {
            replicator.deadline(deadline);
        }
    }
}

/// A rotation that changed a window.
struct Rotated {
    names: &'static RotationNames,
    time: u64,
}

/// A key that is open for a write, and what it took to make it ready.
pub struct OpenValue<'k, T: Stored, C> {
    entry: Entry<'k, T>,
    created: Option<Created<'k, C>>,
    rotated: Option<Rotated>,
}

impl<'k, T: Stored, C: Creation> OpenValue<'k, T, C> {
    /// For a key that exists.
    #[inline(always)]
    pub fn existing(entry: Entry<'k, T>) -> Self {
        debug_assert!(!entry.is_vacant());
        Self { entry, created: None, rotated: None }
    }

    /// For a write to a key that must exist, which it brings up to the present. The write's
    /// arguments are checked first, so that a bad one changes nothing.
    #[inline(always)]
    pub fn rotated(entry: Entry<'k, T>, server: Server) -> Result<Self>
    where
        T: Windowed,
    {
        let mut open = Self::existing(entry);
        open.rotate(server).map(|()| open)
    }

    /// Puts `value`, which was built from `creation`, in a vacant key.
    #[inline(always)]
    pub fn create(mut entry: Entry<'k, T>, value: T, creation: &'k C, server: Server) -> Self {
        entry.create(value);
        let deadline = creation.ttl_seconds().map(|seconds| server.now() + seconds * 1000);
        if let Some(deadline) = deadline {
            entry.expire_at(deadline);
        }
        Self { entry, created: Some(Created { creation, deadline }), rotated: None }
    }

    #[inline(always)]
    pub fn value(&mut self) -> &mut T {
        self.entry.get().expect("it was found or created")
    }

    #[inline(always)]
    pub fn is_new(&self) -> bool {
        self.created.is_some()
    }

    /// Brings a window up to the present. A replica waits to be told the time.
    #[inline(always)]
    pub fn rotate(&mut self, server: Server) -> Result
    where
        T: Windowed,
    {
        if self.value().has_window() && !server.must_be_obeyed() {
            let time = server.now();
            if self.value().rotate(time, &server)? {
                self.rotated = Some(Rotated { names: T::NAMES, time });
            }
        }
        Ok(())
    }

    /// For a caller that replicates the creation and its write as one command. It gets nothing if
    /// a rotation must come between them.
    #[inline(always)]
    pub fn take_creation(&mut self) -> Option<Created<'k, C>> {
        if self.rotated.is_some() { None } else { self.created.take() }
    }

    /// Ends a command that only creates the key.
    #[inline(always)]
    pub fn commit_creation(self) {
        let event = T::family().created;
        let is_spelled_out = self
            .created
            .as_ref()
            .is_some_and(|created| created.creation.is_spelled_out() && created.deadline.is_none());
        if is_spelled_out && self.rotated.is_none() {
            self.entry.commit(event, Replicator::verbatim);
        } else {
            self.commit(false, event, |_| {});
        }
    }

    /// Ends a write. `changed`, `event` and `replicate` are about the write itself.
    #[inline(always)]
    pub fn commit(self, changed: bool, event: &CStr, replicate: impl FnOnce(Replicator<'k>)) {
        let Self { entry, created, rotated } = self;
        let event = match (&created, &rotated) {
            _ if changed => event,
            (Some(_), _) => T::family().created,
            (None, Some(rotated)) => rotated.names.event,
            (None, None) => event,
        };
        let changed = changed || created.is_some() || rotated.is_some();
        entry.commit_if(
            changed,
            event,
            #[inline(always)]
            |replicator| {
                if let Some(created) = created {
                    created.replicate(replicator);
                }
                if let Some(Rotated { names, time }) = rotated {
                    names.replicate(replicator, Rotation { time: Some(time), only_frees: false });
                }
                replicate(replicator);
            },
        );
    }
}
