//! RedisBloom's snapshot format for count-min. docs/formats.md describes it.

use super::raw::RawCountMin;
use crate::Result;
use crate::kernel::grid::Grid;
use crate::memory::{ArraySource, Budget, Defragmenter};
use crate::persist::{Format, Sink, Source, Value};

impl Value for RawCountMin {
    const FORMATS: &'static [Format] = &[Format { name: "CMSk-TYPE", version: 0 }];

    fn save(&self, sink: &mut dyn Sink) {
        for field in [self.width().into(), self.depth().into(), self.total] {
            sink.unsigned(field);
        }
        sink.bytes(self.grid.bytes());
    }

    fn load(_format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let (width, depth, total) = (source.unsigned()?, source.unsigned()?, source.unsigned()?);
        Ok(Self {
            grid: Grid::new(width, depth, &mut ArraySource::stored(source, budget, 0))?,
            total,
        })
    }

    #[inline]
    fn memory(&self) -> usize {
        Self::BOXED + self.grid.memory()
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.grid.relocate(defragmenter);
    }
}
