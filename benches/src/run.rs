//! One run of the benchmark: its options, its seeded sizes and its rows so far.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use crate::machine::Machine;
use crate::options::Options;
use crate::row::Row;

pub struct Run {
    pub options: Options,
    pub machine: Machine,
    /// The group that is running.
    pub group: Cell<&'static str>,
    pub rows: RefCell<Vec<Row>>,
}

impl Run {
    pub fn new(options: Options) -> Self {
        let machine = Machine::examine(&options.vector_path);
        Self { options, machine, group: Cell::new(""), rows: RefCell::default() }
    }

    /// Depends on the seed, the group and `purpose`, but not on what else has run.
    pub fn random(&self, purpose: &str) -> fastrand::Rng {
        let mix = |seed, byte| fastrand::Rng::with_seed(seed ^ u64::from(byte)).u64(..);
        let bytes = self.group.get().bytes().chain(purpose.bytes());
        fastrand::Rng::with_seed(bytes.fold(self.options.seed, mix))
    }

    /// A size in `range`, with each doubling as likely as any other.
    pub fn size(&self, purpose: &str, range: Range<u64>) -> u64 {
        let part = self.random(&format!("{purpose} {range:?}")).f64();
        (range.start as f64 * (range.end as f64 / range.start as f64).powf(part)) as u64
    }
}
