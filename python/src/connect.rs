//! `open`, `create` and `delete`, and how they reach the server.

use std::path::PathBuf;
use std::time::Duration;

use ironbloom_client::{Client, ConnectOptions, Error, Identity, IfExists, OpenOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::design::{Design, Keywords};
use crate::error::exception;
use crate::filter::Filter;
use crate::item::owned_bytes;
use crate::waiting::{wait, wait_or_abandon};

/// PEM files for a rediss:// URL: the authorities to trust, and the client's certificate and key.
#[pyclass(frozen, module = "ironbloom")]
pub struct Tls(ConnectOptions);

#[pymethods]
impl Tls {
    #[new]
    #[pyo3(signature = (*, authorities=None, certificate=None, key=None))]
    fn new(
        authorities: Option<PathBuf>,
        certificate: Option<PathBuf>,
        key: Option<PathBuf>,
    ) -> PyResult<Self> {
        let read = |path: Option<PathBuf>| path.map(std::fs::read).transpose();
        let identity = match (read(certificate)?, read(key)?) {
            (Some(certificate), Some(key)) => Some(Identity { certificate, key }),
            (None, None) => None,
            _ => return Err(PyValueError::new_err("give both certificate and key, or neither")),
        };
        Ok(Self(ConnectOptions { authorities: read(authorities)?, identity, ..Default::default() }))
    }
}

pub fn connect(py: Python, url: String, timeout: f64, tls: Option<&Tls>) -> PyResult<Client> {
    let usual = tls.map(|tls| tls.0.clone()).unwrap_or_default();
    let options = ConnectOptions { timeout: seconds("timeout", timeout)?, ..usual };
    wait_or_abandon(py, move || Client::connect_with(&url, &options))
}

fn seconds(name: &str, seconds: f64) -> PyResult<Duration> {
    let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
    time.ok_or_else(|| {
        PyValueError::new_err(format!("{name} must be a finite number of seconds above zero"))
    })
}

/// Opens the filter at a key.
///
/// With max_lag, it keeps a mirror that has every add older than so many seconds. With confirmed,
/// lookups raise UnconfirmedError unless the filter was filled and can have lost nothing since.
#[pyfunction]
#[pyo3(signature = (url, key, *, max_lag=None, confirmed=false, timeout=5.0, tls=None))]
pub fn open(
    url: String,
    key: &Bound<PyAny>,
    max_lag: Option<f64>,
    confirmed: bool,
    timeout: f64,
    tls: Option<&Tls>,
) -> PyResult<Filter> {
    let (py, key) = (key.py(), owned_bytes(key)?);
    let max_lag = max_lag.map(|lag| seconds("max_lag", lag)).transpose()?;
    let client = connect(py, url, timeout, tls)?;
    wait_or_abandon(py, move || client.open_with(key, OpenOptions { max_lag, confirmed }))
        .map(Filter)
}

/// Creates an empty filter, and tells whether it did.
///
/// A filter that is there already stays as it is, unless replace is set. The options are shards,
/// expansion, window, norenew, seed and layout.
#[pyfunction]
#[pyo3(signature = (url, key, *, capacity, error, replace=false, timeout=5.0, tls=None, **options))]
#[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn create(
    url: String,
    key: &Bound<PyAny>,
    capacity: u64,
    error: f64,
    replace: bool,
    timeout: f64,
    tls: Option<&Tls>,
    options: Option<&Keywords>,
) -> PyResult<bool> {
    let (py, key, design) = (key.py(), owned_bytes(key)?, Design::new(capacity, error, options)?);
    let blueprint = design.blueprint();
    // A bad option is a ValueError, as it is for a local filter.
    blueprint.memory().map_err(exception)?;
    let client = connect(py, url, timeout, tls)?;
    wait(py, || match replace {
        true => client.create(key, blueprint, IfExists::Replace).map(|()| true),
        false => client.create_if_missing(key, blueprint),
    })
}

/// Deletes a filter with its shards, and tells whether there was one.
#[pyfunction]
#[pyo3(signature = (url, key, *, timeout=5.0, tls=None))]
pub fn delete(url: String, key: &Bound<PyAny>, timeout: f64, tls: Option<&Tls>) -> PyResult<bool> {
    let (py, key) = (key.py(), owned_bytes(key)?);
    let client = connect(py, url, timeout, tls)?;
    wait(py, || match client.placement(&key) {
        // A mistyped key must not cost its owner a value of another type.
        Ok(_) | Err(Error::Missing(_)) => client.delete(key),
        Err(error) => Err(error),
    })
}
