//! Building a filter from its chunks.

use super::chunked::Chunked;
use super::dump::Dump;
use super::position::{Chunk, Position, changed, misplaced};
use crate::error::ensure;
use crate::memory::{ArraySource, Budget, Defragmenter, allocated_size};
use crate::persist::{Format, Sink, Source, Value};
use crate::{Error, Result};

/// Where a chunk starts, if it belongs to this dump.
fn start_of(dump: &Dump, chunk: &Chunk) -> Result<usize> {
    let Position { stamp, end } = chunk.position;
    if stamp != Position::new(dump.stamp, 0).stamp {
        return Err(changed());
    }
    if end > dump.total() {
        return Err(Error::invalid("the cursor lies past the end of the filter in the header"));
    }
    end.checked_sub(chunk.bytes.len()).ok_or_else(|| misplaced(chunk.bytes, end))
}

fn write(value: &mut impl Chunked, dump: &Dump, mut offset: usize, mut bytes: &[u8]) -> Result<()> {
    for array in &dump.arrays {
        let skipped = offset.min(array.len);
        let (now, later) = bytes.split_at(bytes.len().min(array.len - skipped));
        if !now.is_empty() {
            value.write(array.id, skipped, now)?;
        }
        (offset, bytes) = (offset - skipped, later);
    }
    Ok(())
}

/// Writes a chunk into a filter that is in use, as a RedisBloom primary may.
pub fn overwrite(value: &mut impl Chunked, cursor: u64, data: &[u8]) -> Result<()> {
    let (dump, chunk) = (Dump::begin(value), Chunk::parse(cursor, data)?);
    write(value, &dump, start_of(&dump, &chunk)?, chunk.bytes)
}

/// Whether a chunk is of a sub-filter that the original gained during its dump. It holds only
/// items that came later, so the copy is whole without it.
pub fn is_surplus(value: &impl Chunked, cursor: u64, data: &[u8]) -> bool {
    let start = Position::from_cursor(cursor).end.checked_sub(data.len());
    value.rearrangements().is_none() && start >= Some(Dump::begin(value).total())
}

/// A filter whose chunks have not all arrived. It answers nothing, since it would answer wrongly.
pub struct Partial<T> {
    value: T,
    header: Box<[u8]>,
    dump: Dump,
    received: usize,
}

impl<T: Chunked> Partial<T> {
    /// Allocates the filter that a header describes.
    pub fn begin(header: &[u8], budget: &dyn Budget) -> Result<Self> {
        let (value, arrays) = T::from_header(header, &mut ArraySource::zeroed(budget, 0))?;
        Ok(Self { dump: Dump::of(&value, arrays), value, header: header.into(), received: 0 })
    }

    /// Takes the next chunk, or the last one again. With `any_order`, gaps are the sender's affair.
    pub fn receive(&mut self, cursor: u64, data: &[u8], any_order: bool) -> Result<()> {
        let chunk = Chunk::parse(cursor, data)?;
        let (start, end) = (start_of(&self.dump, &chunk)?, chunk.position.end);
        if end == self.received && *self.dump.read(&self.value, start, end) == *chunk.bytes {
            return Ok(());
        }
        if start != self.received && !any_order {
            return Err(misplaced(chunk.bytes, end.saturating_sub(self.received)));
        }
        let (counts, rest) = chunk.counts.as_chunks();
        let has_counts = counts.len() == self.dump.arrays.len() && end == self.dump.total();
        ensure(
            rest.is_empty() && (counts.is_empty() || has_counts),
            "a chunk has bytes left over",
        )?;
        write(&mut self.value, &self.dump, start, chunk.bytes)?;
        for (array, items) in self.dump.arrays.iter().zip(counts) {
            self.value.raise_items(array.id, u64::from_le_bytes(*items));
        }
        self.received = self.received.max(end);
        Ok(())
    }

    /// Whether the last chunk has arrived.
    pub fn is_complete(&self) -> bool {
        self.received == self.dump.total()
    }

    /// The filter, once it is complete.
    pub fn finish(self) -> T {
        self.value
    }

    /// The commands' arguments that would load this much again.
    pub fn dump_all(&self, mut each: impl FnMut(u64, &[u8])) {
        each(1, &self.header);
        self.dump.plain_chunks(&self.value, self.received, each);
    }
}

impl<T: Chunked> Value for Partial<T> {
    const FORMATS: &'static [Format] = &[T::PARTIAL];

    fn save(&self, sink: &mut dyn Sink) {
        self.dump_all(|cursor, chunk| {
            sink.unsigned(cursor);
            sink.bytes(chunk);
        });
        sink.unsigned(0);
    }

    fn load(_format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        ensure(source.unsigned()? == 1, "the header is missing")?;
        let mut partial = Self::begin(&source.bytes()?, budget)?;
        while let cursor @ 1.. = source.unsigned()? {
            partial.receive(cursor, &source.bytes()?, false)?;
        }
        Ok(partial)
    }

    fn memory(&self) -> usize {
        self.value.memory() + allocated_size(self.header.len()) + allocated_size(self.dump.memory())
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.value.relocate(defragmenter);
    }
}
