//! Moving a filter in chunks, as `SCANDUMP` and `LOADCHUNK` do.
//!
//! Cursor 0 gives the header, with cursor 1. Each later chunk comes with 1 + the bytes given so
//! far. A filter whose bytes move about as it changes also puts a stamp of its state in the
//! cursor's high bits, so that a dump taken across such a change fails instead of losing items.

use std::borrow::Cow;

use crate::budget::Budget;
use crate::codec::{Sink, Source};
use crate::error::ensure;
use crate::storage::{Mover, Supply};
use crate::{Error, Format, Layout, Result, Value};

/// RedisBloom's chunk size.
const LARGEST_CHUNK: usize = 16 << 20;
/// Small native segments travel together, up to this size.
const GATHERED_CHUNK: usize = 1 << 20;
/// With the stamp's bits above them, cursors stay exact in clients that read them as doubles.
const OFFSET_BITS: u32 = 44;
const STAMP_BITS: u32 = 9;

/// A value that is a header and some arrays, whose every content is valid.
pub trait Chunked: Value {
    /// How a half-loaded one is saved.
    const PARTIAL: Format;

    fn layout(&self) -> Layout;
    fn header(&self) -> Vec<u8>;
    fn from_header(header: &[u8], supply: &mut Supply) -> Result<Self>;
    fn parts(&self) -> Vec<&[u8]>;
    fn parts_mut(&mut self) -> Vec<&mut [u8]>;

    /// Changes when chunks given earlier no longer fit the later ones. Only the low bits count.
    fn stamp(&self) -> u64;
}

/// The native snapshot of a chunked value: its header, then each segment.
pub(crate) fn save_parts(value: &impl Chunked, sink: &mut dyn Sink) {
    sink.bytes(&value.header());
    value.parts().into_iter().for_each(|part| sink.bytes(part));
}

fn stamp(value: &impl Chunked) -> u64 {
    value.stamp() % (1 << STAMP_BITS)
}

/// A cursor's stamp and the number of bytes before it.
fn split(cursor: u64) -> (u64, usize) {
    (cursor >> OFFSET_BITS, (cursor % (1 << OFFSET_BITS)).saturating_sub(1) as usize)
}

fn total(value: &impl Chunked) -> usize {
    value.parts().iter().map(|part| part.len()).sum()
}

fn changed() -> Error {
    Error::invalid("the filter changed while it was being dumped; dump it again from cursor 0")
}

/// The chunk after `cursor`, with its own cursor, or nothing at the end.
pub fn dump<T: Chunked>(value: &T, cursor: u64) -> Result<Option<(u64, Cow<'_, [u8]>)>> {
    if cursor == 0 {
        return Ok(Some((1, value.header().into())));
    }
    let (stamped, offset) = split(cursor);
    if offset > 0 && stamped != stamp(value) {
        return Err(changed());
    }
    let mut skipped = offset;
    let mut rest = value.parts().into_iter().filter_map(|part| {
        let rest = part.get(skipped..).filter(|rest| !rest.is_empty());
        skipped = skipped.saturating_sub(part.len());
        rest
    });
    let Some(first) = rest.next() else { return Ok(None) };
    let mut chunk = Cow::from(&first[..first.len().min(LARGEST_CHUNK)]);
    if value.layout() == Layout::Native {
        while let Some(next) = rest.next().filter(|next| chunk.len() + next.len() <= GATHERED_CHUNK)
        {
            chunk.to_mut().extend_from_slice(next);
        }
    }
    Ok(Some(((stamp(value) << OFFSET_BITS) + 1 + (offset + chunk.len()) as u64, chunk)))
}

/// Hands the header and the chunks that cover the first `len` bytes to `each`.
pub fn dump_all(value: &impl Chunked, len: usize, mut each: impl FnMut(u64, &[u8])) {
    let mut cursor = 0;
    while let Ok(Some((next, chunk))) = dump(value, cursor) {
        let beyond = split(next).1.saturating_sub(len);
        if beyond >= chunk.len() {
            return;
        }
        each(next - beyond as u64, &chunk[..chunk.len() - beyond]);
        cursor = next;
    }
}

/// Where a chunk starts, if it belongs to this value.
fn place(value: &impl Chunked, cursor: u64, chunk: &[u8]) -> Result<usize> {
    let (stamped, end) = split(cursor);
    if stamped != stamp(value) {
        return Err(changed());
    }
    if end > total(value) {
        return Err(Error::invalid("the cursor lies past the end of the filter in the header"));
    }
    end.checked_sub(chunk.len()).ok_or_else(|| misplaced(chunk, end))
}

fn misplaced(chunk: &[u8], expected: usize) -> Error {
    Error::invalid(format!(
        "the chunk has {} bytes where its cursor calls for {expected}; send every chunk in order, \
         as raw bytes, with the cursor that came with it",
        chunk.len()
    ))
}

fn write(value: &mut impl Chunked, mut offset: usize, mut chunk: &[u8]) {
    for part in value.parts_mut() {
        let skipped = offset.min(part.len());
        let (now, later) = chunk.split_at(chunk.len().min(part.len() - skipped));
        part[skipped..][..now.len()].copy_from_slice(now);
        (offset, chunk) = (offset - skipped, later);
    }
}

/// Writes a chunk into a filter that is in use, as a RedisBloom primary may.
pub fn overwrite(value: &mut impl Chunked, cursor: u64, chunk: &[u8]) -> Result<()> {
    let start = place(value, cursor, chunk)?;
    write(value, start, chunk);
    Ok(())
}

/// A filter whose chunks have not all arrived. It answers nothing, since it would answer wrongly.
pub struct Partial<T> {
    value: T,
    received: usize,
}

impl<T: Chunked> Partial<T> {
    pub fn begin(header: &[u8], budget: &dyn Budget) -> Result<Self> {
        Ok(Self { value: T::from_header(header, &mut Supply::zeroed(budget, 0))?, received: 0 })
    }

    /// Takes the next chunk, or the last one again. With `any_order`, gaps are the sender's affair.
    pub fn receive(&mut self, cursor: u64, chunk: &[u8], any_order: bool) -> Result<()> {
        let start = place(&self.value, cursor, chunk)?;
        let end = start + chunk.len();
        let is_next = start == self.received;
        if !(is_next || any_order || (end == self.received && self.ends_with(chunk))) {
            return Err(misplaced(chunk, end.saturating_sub(self.received)));
        }
        write(&mut self.value, start, chunk);
        self.received = self.received.max(end);
        Ok(())
    }

    fn ends_with(&self, chunk: &[u8]) -> bool {
        let cursor = (stamp(&self.value) << OFFSET_BITS) + 1 + (self.received - chunk.len()) as u64;
        matches!(dump(&self.value, cursor), Ok(Some((_, stored))) if stored.starts_with(chunk))
    }

    pub fn is_complete(&self) -> bool {
        self.received == total(&self.value)
    }

    pub fn finish(self) -> T {
        self.value
    }

    /// The commands' arguments that would load this much again.
    pub fn dump_all(&self, each: impl FnMut(u64, &[u8])) {
        dump_all(&self.value, self.received, each);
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
        self.value.memory()
    }

    fn relocate(&mut self, mover: &mut Mover) {
        self.value.relocate(mover);
    }
}
