//! The snapshot formats of a count-min sketch without a window. docs/formats.md describes them.

use super::counters::{CellSize, Counters};
use crate::kernel::grid::Grid;
use crate::memory::{ArraySource, Budget, Defragmenter};
use crate::persist::{Format, Sink, Source, Value};
use crate::{Error, Result};

const REDISBLOOM: usize = 0;
/// Our type for other cell sizes. It has the fields of RedisBloom's version 1.
pub(super) const WITH_CELL_SIZE: usize = 1;
/// A server keeps a key under the type that it was loaded by, and writes that type at one version.
/// So a key from version 1 is saved as version 0 with this for a width, and then its own fields.
const ESCAPE: u64 = 0;

impl Value for Counters {
    const FORMATS: &'static [Format] =
        &[Format { name: "CMSk-TYPE", version: 0 }, Format { name: "IBcms----", version: 1 }];

    #[inline]
    fn format(&self) -> usize {
        if self.cell_size == CellSize::Four { REDISBLOOM } else { WITH_CELL_SIZE }
    }

    fn save(&self, sink: &mut dyn Sink) {
        self.save_as(self.format(), sink);
    }

    fn save_as(&self, format: usize, sink: &mut dyn Sink) {
        let is_escaped = format == REDISBLOOM && self.format() != REDISBLOOM;
        if is_escaped {
            sink.unsigned(ESCAPE);
        }
        for field in [self.grid.width().into(), self.grid.depth().into(), self.total] {
            sink.unsigned(field);
        }
        if is_escaped || format == WITH_CELL_SIZE {
            sink.unsigned(self.cell_size.bytes().into());
        }
        sink.bytes(self.grid.bytes());
    }

    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let width = source.unsigned()?;
        if format == REDISBLOOM && width == ESCAPE {
            return Self::load(WITH_CELL_SIZE, source, budget);
        }
        let (depth, total) = (source.unsigned()?, source.unsigned()?);
        let cell_size = match format {
            REDISBLOOM => CellSize::Four,
            _ => CellSize::from_bytes(source.unsigned()?)
                .ok_or(Error::Corrupt("the cell size is not 1, 2, 4 or 8"))?,
        };
        let arrays = &mut ArraySource::stored(source, budget, 0);
        Ok(Self { grid: Grid::new(width, depth, cell_size.bytes(), arrays)?, cell_size, total })
    }

    fn format_with_fields_of(format: usize, version: u16) -> Option<usize> {
        match (format, version) {
            (REDISBLOOM, 0) => Some(REDISBLOOM),
            (_, 1) => Some(WITH_CELL_SIZE),
            _ => None,
        }
    }

    #[inline]
    fn memory(&self) -> usize {
        Self::BOXED + self.grid.memory()
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.grid.relocate(defragmenter);
    }
}
