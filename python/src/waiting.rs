//! Waiting without the GIL.

use std::cell::Cell;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use ironbloom_client::{Result, interruptible};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::error::exception;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// What a signal's handler raised, until the client has unwound.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Runs Python's signal handlers from inside [`wait`], and tells whether one raised.
pub fn is_interrupted() -> bool {
    let raised = RAISED.take().or_else(|| Python::attach(|py| py.check_signals().err()));
    let has_raised = raised.is_some();
    RAISED.set(raised);
    has_raised
}

/// For round trips, which Ctrl-C ends.
pub fn wait<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let outcome = py.detach(|| interruptible(is_interrupted, work));
    RAISED.take().map_or_else(|| outcome.map_err(exception), Err)
}

/// For long work that changes nothing. After Ctrl-C it runs to its end, and its result is dropped.
pub fn wait_or_abandon<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = channel();
    thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Ok(outcome) => return outcome.map_err(exception),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("ironbloom's thread panicked"));
                }
            }
        }
    })
}
