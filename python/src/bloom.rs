//! A filter in local memory.
//!
//! Invariant: its lock is only held with the GIL, and never around Python's code. So no thread
//! waits for it, and no fork finds it locked. Slow work takes a snapshot, which an add then copies.

use std::fs::File;
use std::io::BufReader;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ironbloom_client::{Bloom as LocalBloom, Draft, IfExists};
use ironbloom_core::Error as CoreError;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::answer_each;
use crate::connect::{Tls, connect};
use crate::design::{Design, Keywords};
use crate::error::exception;
use crate::item::{owned_bytes, with_bytes};
use crate::waiting::{is_interrupted, wait, wait_or_abandon};

/// A Bloom filter in local memory. It grows past its capacity, and keeps its error rate.
///
/// The options are expansion, window, norenew, seed and layout.
#[pyclass(frozen, module = "ironbloom")]
pub struct Bloom(Mutex<Arc<LocalBloom>>);

impl Bloom {
    fn wrap(filter: LocalBloom) -> Self {
        Self(Mutex::new(Arc::new(filter)))
    }

    fn lock(&self) -> MutexGuard<'_, Arc<LocalBloom>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(
        &self,
        work: impl FnOnce(&mut LocalBloom) -> ironbloom_core::Result<T>,
    ) -> PyResult<T> {
        let outcome = work(Arc::make_mut(&mut self.lock()));
        outcome.map_err(exception)
    }

    fn snapshot(&self) -> Arc<LocalBloom> {
        self.lock().clone()
    }
}

#[pymethods]
impl Bloom {
    #[new]
    #[pyo3(signature = (capacity, error, **options))]
    fn new(py: Python, capacity: u64, error: f64, options: Option<&Keywords>) -> PyResult<Self> {
        let design = Design::new(capacity, error, options)?;
        if design.blueprint().shards != 1 {
            return Err(PyValueError::new_err("only a filter on a server has shards"));
        }
        wait(py, || Ok(LocalBloom::with_options(design.blueprint().options)?)).map(Self::wrap)
    }

    fn __contains__(&self, item: &Bound<PyAny>) -> PyResult<bool> {
        with_bytes(item, |bytes| self.lock().contains(bytes))
    }

    /// Whether each item may have been added. False is certain.
    fn contains_many(&self, items: &Bound<PyAny>) -> PyResult<Vec<bool>> {
        answer_each(items, |batch| Ok(self.lock().contains_many(batch)))
    }

    /// Adds an item, and tells whether it was new.
    fn add(&self, item: &Bound<PyAny>) -> PyResult<bool> {
        with_bytes(item, |bytes| self.change(|filter| filter.insert(bytes)))?
    }

    /// Adds items, and tells whether each was new. After an error, any of them may have gone in.
    fn add_many(&self, items: &Bound<PyAny>) -> PyResult<Vec<bool>> {
        answer_each(items, |batch| self.change(|filter| filter.insert_many(batch)))
    }

    /// How many adds were of new items.
    fn count(&self) -> u64 {
        self.lock().len()
    }

    /// Writes a file, which appears whole or not at all.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let filter = self.snapshot();
        let write = || {
            let mut draft = Draft::new(&path, IfExists::Replace)?;
            filter.write_to(&mut draft)?;
            Ok(draft.publish()?)
        };
        wait(py, || naming(&path, write()))
    }

    /// Reads a file that save wrote.
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let read = |path: &Path| LocalBloom::read_from(BufReader::new(File::open(path)?));
        wait_or_abandon(py, move || naming(&path, read(&path))).map(Self::wrap)
    }

    /// Puts the filter on the server, where it appears whole or not at all.
    #[pyo3(signature = (url, key, *, replace=false, timeout=5.0, tls=None))]
    fn upload(
        &self,
        url: String,
        key: &Bound<PyAny>,
        replace: bool,
        timeout: f64,
        tls: Option<&Tls>,
    ) -> PyResult<()> {
        let (py, key) = (key.py(), owned_bytes(key)?);
        let (client, filter) = (connect(py, url, timeout, tls)?, self.snapshot());
        let watcher = |_| match is_interrupted() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        wait(py, || client.upload_with(key, &[filter], IfExists::replace_if(replace), watcher))
    }

    fn __repr__(&self) -> String {
        let filter = self.lock();
        format!("<ironbloom.Bloom capacity={} error={}>", filter.capacity(), filter.error_rate())
    }
}

/// Puts the path in an error of the system's.
fn naming<T>(path: &Path, outcome: Result<T, CoreError>) -> ironbloom_client::Result<T> {
    Ok(outcome.map_err(|error| match error {
        CoreError::Io(kind, reason) => CoreError::Io(kind, format!("{path:?}: {reason}").into()),
        other => other,
    })?)
}
