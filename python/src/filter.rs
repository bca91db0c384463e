//! A filter on the server. A mirror answers with the GIL held, and every wait is without it.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::batch::{answer_each, for_each_batch};
use crate::design::{Design, Keywords};
use crate::fill::{Fill, refuse_used_generator};
use crate::item::{refuse_lone_item, with_bytes};
use crate::waiting::wait;

/// A Bloom filter on the server, from ironbloom.open. Threads and forked workers may share it.
#[pyclass(frozen, module = "ironbloom")]
pub struct Filter(pub ironbloom_client::Filter);

#[pymethods]
impl Filter {
    fn __contains__(&self, item: &Bound<PyAny>) -> PyResult<bool> {
        with_bytes(item, |bytes| match self.0.try_contains(bytes) {
            Some(answer) => Ok(answer),
            None => wait(item.py(), || self.0.contains(bytes)),
        })?
    }

    /// The mirror's answer, or None if there is none without waiting.
    fn try_contains(&self, item: &Bound<PyAny>) -> PyResult<Option<bool>> {
        with_bytes(item, |bytes| self.0.try_contains(bytes))
    }

    /// The mirror's answers, or None if it would have to wait for any of them.
    fn try_contains_many(&self, items: &Bound<PyAny>) -> PyResult<Option<Vec<bool>>> {
        let mut is_whole = true;
        let answers = answer_each(items, |batch| {
            let answers = self.0.try_contains_many(batch);
            is_whole &= answers.is_some();
            Ok(answers.unwrap_or_default())
        })?;
        Ok(is_whole.then_some(answers))
    }

    /// Whether each item may have been added. False is certain.
    fn contains_many(&self, items: &Bound<PyAny>) -> PyResult<Vec<bool>> {
        answer_each(items, |batch| match self.0.try_contains_many(batch) {
            Some(answers) => Ok(answers),
            None => wait(items.py(), || self.0.contains_many(batch)),
        })
    }

    /// Adds an item, and tells whether it was new.
    fn add(&self, item: &Bound<PyAny>) -> PyResult<bool> {
        with_bytes(item, |bytes| wait(item.py(), || self.0.add(bytes)))?
    }

    /// Adds items, and tells whether each was new. After an error, any of them may have gone in.
    fn add_many(&self, items: &Bound<PyAny>) -> PyResult<Vec<bool>> {
        answer_each(items, |batch| wait(items.py(), || self.0.add_many(batch)))
    }

    /// Adds every item of the source, confirms the filter, and tells how many items were new.
    ///
    /// The source is an iterable, or a function that gives one. If writers are active, it must not
    /// start reading before this call. With capacity and error, a missing filter is created, with
    /// the options of create.
    #[pyo3(signature = (source, *, capacity=None, error=None, **options))]
    fn fill(
        &self,
        source: &Bound<PyAny>,
        capacity: Option<u64>,
        error: Option<f64>,
        options: Option<&Keywords>,
    ) -> PyResult<u64> {
        let py = source.py();
        refuse_lone_item(source)?;
        let fill = self.begin_fill(py, capacity, error, options)?;
        // An enumeration's class is both, and stands for its members.
        let is_function = source.is_callable() && !source.get_type().hasattr("__iter__")?;
        let items = if is_function { source.call0()? } else { source.clone() };
        refuse_used_generator(&items)?;
        let mut new = 0;
        for_each_batch(&items, |batch| wait(py, || self.0.add_all(batch)).map(|part| new += part))?;
        py.check_signals()?;
        fill.confirm(py).map(|()| new)
    }

    /// The first step of fill, for those who add the items themselves.
    #[pyo3(signature = (*, capacity=None, error=None, **options))]
    fn begin_fill(
        &self,
        py: Python,
        capacity: Option<u64>,
        error: Option<f64>,
        options: Option<&Keywords>,
    ) -> PyResult<Fill> {
        let if_missing = Design::if_given(capacity, error, options)?;
        wait(py, || self.0.begin_fill(if_missing.as_ref().map(Design::blueprint))).map(Fill)
    }

    /// Asks the server how many adds were of new items.
    fn count(&self, py: Python) -> PyResult<u64> {
        wait(py, || self.0.count())
    }

    /// Whether a mirror is answering its lookups just now.
    #[getter]
    fn is_mirrored(&self, py: Python) -> bool {
        py.detach(|| self.0.is_mirrored())
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let key = PyBytes::new(py, self.0.key()).repr()?;
        Ok(format!("<ironbloom.Filter {key} at {}>", self.0.client().address()))
    }
}
