//! A fill that has begun, and what may be its source.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::waiting::wait;

/// A fill that has begun. Add every item through the filter, and then confirm it.
#[pyclass(frozen, module = "ironbloom")]
pub struct Fill(pub ironbloom_client::Fill);

#[pymethods]
impl Fill {
    /// A token that stays the same for as long as the filter can have lost nothing.
    #[getter]
    fn epoch(&self) -> String {
        self.0.epoch()
    }

    /// Gives your word that the filter has every item. Raises ChangedError if it may have lost one.
    pub fn confirm(&self, py: Python) -> PyResult<()> {
        wait(py, || self.0.clone().confirm())
    }
}

/// A second try with the same generator would confirm a filter that lacks its first items.
pub fn refuse_used_generator(items: &Bound<PyAny>) -> PyResult<()> {
    let inspect = items.py().import("inspect")?;
    if inspect.call_method1("isgenerator", (items,))?.is_truthy()?
        && inspect.call_method1("getgeneratorstate", (items,))?.ne("GEN_CREATED")?
    {
        return Err(PyValueError::new_err("the generator has been used; a fill needs every item"));
    }
    Ok(())
}
