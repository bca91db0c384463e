//! A young digest, which keeps every value.

use std::sync::OnceLock;

use crate::memory::{Defragmenter, allocated_size};

/// Invariant: `sorted`, once a query has set it, holds the same values as `values`.
#[derive(Clone, Debug, Default)]
pub(super) struct Exact {
    values: Vec<f64>,
    sorted: OnceLock<Vec<f64>>,
    /// Whether `values` are in order for good, and so need no sorted copy.
    is_closed: bool,
}

impl Exact {
    pub fn new(values: Vec<f64>) -> Self {
        Self { values, sorted: OnceLock::new(), is_closed: false }
    }

    pub fn close(&mut self) {
        self.values.sort_unstable_by(f64::total_cmp);
        self.values.shrink_to_fit();
        (self.sorted, self.is_closed) = (OnceLock::new(), true);
    }

    /// In no particular order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    #[inline]
    pub fn sorted(&self) -> &[f64] {
        if self.is_closed {
            return &self.values;
        }
        self.sorted.get_or_init(|| {
            let mut sorted = Vec::with_capacity(self.values.capacity());
            sorted.extend_from_slice(&self.values);
            sorted.sort_unstable_by(f64::total_cmp);
            sorted
        })
    }

    /// Takes values that bring it to `most` at the most.
    pub fn extend(&mut self, values: &[f64], most: usize) {
        debug_assert!(!self.is_closed);
        let held = self.values.len();
        if held + values.len() > self.values.capacity() {
            // Doubles as a vector does, but never beyond what it may hold.
            self.values.reserve_exact(held.max(4).min(most - held).max(values.len()));
        }
        // Adding zero turns -0 into 0, so that equal values are identical.
        self.values.extend(values.iter().map(|value| value + 0.0));
        match (&self.values[held..], self.sorted.get_mut()) {
            // Adds and queries in turn should not pay for a whole sort each time.
            (&[value], Some(sorted)) if sorted.len() < sorted.capacity() => {
                sorted.insert(sorted.partition_point(|&other| other < value), value);
            }
            _ => _ = self.sorted.take(),
        }
    }

    /// The values below `value`, and half of those that equal it.
    #[inline]
    pub fn rank_of(&self, value: f64) -> f64 {
        let sorted = self.sorted();
        let below = sorted.partition_point(|&other| other < value);
        (below + sorted.partition_point(|&other| other <= value)) as f64 / 2.0
    }

    /// The mean of the values from one rank up to a higher one.
    pub fn mean_between(&self, from: usize, to: usize) -> f64 {
        let (groups, rest) = self.sorted()[from..to].as_chunks::<8>();
        let sum = |unit: f64| {
            // A sum for each lane, so that no addition waits for the last.
            let mut sums = [0.0; 8];
            for group in groups {
                sums.iter_mut().zip(group).for_each(|(sum, value)| *sum += value * unit);
            }
            rest.iter().map(|value| value * unit).chain(sums).sum::<f64>()
        };
        let count = (to - from) as f64;
        Some(sum(1.0) / count).filter(|mean| mean.is_finite()).unwrap_or_else(|| sum(1.0 / count))
    }

    /// With room for `values`. It counts the sorted copy, so that a query does not change it.
    pub fn memory_for(values: usize) -> usize {
        2 * allocated_size(values * size_of::<f64>())
    }

    pub fn memory(&self) -> usize {
        Self::memory_for(self.values.capacity()) / if self.is_closed { 2 } else { 1 }
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.vec(&mut self.values);
        self.sorted.get_mut().into_iter().for_each(|sorted| defragmenter.vec(sorted));
    }
}
