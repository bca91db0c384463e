//! The keywords that describe a new filter.

use ironbloom_client::{BloomOptions, Blueprint, Layout};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::item::owned_bytes;

/// What a function takes as `**options`.
pub type Keywords<'py> = Bound<'py, PyDict>;

/// A blueprint that owns its seed.
pub struct Design {
    unseeded: Blueprint<'static>,
    seed: Option<Vec<u8>>,
}

impl Design {
    pub fn new(capacity: u64, error: f64, keywords: Option<&Keywords>) -> PyResult<Self> {
        let (mut unseeded, mut seed) = (Blueprint::new(capacity, error), None);
        for (name, value) in keywords.into_iter().flatten() {
            match name.extract()? {
                "shards" => unseeded.shards = value.extract()?,
                "expansion" => unseeded.options.expansion = value.extract()?,
                "window" => unseeded.options.window_seconds = value.extract()?,
                "norenew" => unseeded.options.norenew = value.extract()?,
                "layout" => unseeded.options.layout = layout(value.extract()?)?,
                "seed" => seed = (!value.is_none()).then(|| owned_bytes(&value)).transpose()?,
                other => {
                    return Err(PyTypeError::new_err(format!("unexpected keyword {other:?}")));
                }
            }
        }
        Ok(Self { unseeded, seed })
    }

    /// For a fill, which creates a missing filter only if it is told how.
    pub fn if_given(
        capacity: Option<u64>,
        error: Option<f64>,
        keywords: Option<&Keywords>,
    ) -> PyResult<Option<Self>> {
        match (capacity, error, keywords) {
            (Some(capacity), Some(error), _) => Self::new(capacity, error, keywords).map(Some),
            (None, None, None) => Ok(None),
            _ => Err(PyValueError::new_err("creating a filter needs both capacity and error")),
        }
    }

    pub fn blueprint(&self) -> Blueprint<'_> {
        let options = BloomOptions { seed: self.seed.as_deref(), ..self.unseeded.options };
        Blueprint { options, ..self.unseeded }
    }
}

fn layout(name: &str) -> PyResult<Layout> {
    Layout::named(name)
        .ok_or_else(|| PyValueError::new_err(r#"the layout must be "native" or "redisbloom""#))
}
