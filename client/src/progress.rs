//! How far an upload or a download has come.

use std::ops::ControlFlow;

use crate::error::{Error, Result};

/// How far an upload or a download has come, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What has been moved.
    pub done: u64,
    /// About how much there is.
    pub total: u64,
}

/// Is told the progress, and may say to stop.
pub(crate) type Watcher<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

impl Progress {
    pub(crate) fn advance(&mut self, bytes: usize, watcher: Watcher) -> Result<()> {
        self.done += bytes as u64;
        self.total = self.total.max(self.done);
        watcher(*self).continue_value().ok_or(Error::Interrupted)
    }
}
