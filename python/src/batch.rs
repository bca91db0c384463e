//! An iterable, a batch at a time: in constant memory, and with a chance for Ctrl-C after each.

use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::item::{refuse_lone_item, with_bytes};

/// Enough to keep a few nodes busy, and few enough to stay in the processor's cache.
const MOST_ITEMS: usize = 8192;
const MOST_BYTES: usize = 1 << 20;
/// Other threads get a turn every few milliseconds. Taking the GIL back may cost as much again.
const BATCHES_PER_TURN: usize = 16;

/// Copies of items, which stay as they are while the GIL is released.
struct Batch {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Batch {
    /// Growing from nothing would take longer than the lookups of a small batch.
    fn new() -> Self {
        Self { bytes: Vec::with_capacity(1000), ends: Vec::with_capacity(32) }
    }

    #[inline(always)]
    fn push(&mut self, item: &[u8]) {
        self.bytes.extend_from_slice(item);
        self.ends.push(self.bytes.len());
    }

    fn is_full(&self) -> bool {
        self.ends.len() >= MOST_ITEMS || self.bytes.len() >= MOST_BYTES
    }

    fn hand_over(&mut self, work: impl FnOnce(&[&[u8]]) -> PyResult<()>) -> PyResult<()> {
        let mut start = 0;
        let slices =
            self.ends.iter().map(|&end| &self.bytes[std::mem::replace(&mut start, end)..end]);
        work(&slices.collect::<Vec<_>>())?;
        self.bytes.clear();
        self.ends.clear();
        Ok(())
    }
}

/// Gives `work` all of the items, in order.
pub fn for_each_batch(
    items: &Bound<PyAny>,
    work: impl FnMut(&[&[u8]]) -> PyResult<()>,
) -> PyResult<()> {
    refuse_lone_item(items)?;
    match items.cast_exact::<PyList>() {
        Ok(list) => gather(items.py(), list.iter().map(Ok), work),
        Err(_) => gather(items.py(), items.try_iter()?, work),
    }
}

fn gather<'py>(
    py: Python<'py>,
    items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    mut work: impl FnMut(&[&[u8]]) -> PyResult<()>,
) -> PyResult<()> {
    let (mut batch, mut batches) = (Batch::new(), 0);
    for item in items {
        with_bytes(&item?, |bytes| batch.push(bytes))?;
        if batch.is_full() {
            batch.hand_over(&mut work)?;
            batches += 1;
            if batches % BATCHES_PER_TURN == 0 {
                py.detach(|| ());
            }
            py.check_signals()?;
        }
    }
    if batch.ends.is_empty() { Ok(()) } else { batch.hand_over(work) }
}

/// Joins the answers that `ask` gives for each batch.
pub fn answer_each(
    items: &Bound<PyAny>,
    mut ask: impl FnMut(&[&[u8]]) -> PyResult<Vec<bool>>,
) -> PyResult<Vec<bool>> {
    let mut answers = Vec::new();
    for_each_batch(items, |batch| {
        match ask(batch)? {
            first if answers.is_empty() => answers = first,
            later => answers.extend(later),
        }
        Ok(())
    })?;
    Ok(answers)
}
