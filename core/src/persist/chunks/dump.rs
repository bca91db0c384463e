//! Reading a filter chunk by chunk, while it may be taking writes.

use std::borrow::Cow;

use super::chunked::{ArrayInfo, Chunked};
use super::position::{Chunk, Position, changed};
use crate::{Layout, Result};

const NATIVE_CHUNK: usize = 1 << 20;
const REDISBLOOM_CHUNK: usize = 16 << 20;

/// The arrays that a filter had when its header was read. Any that it gains later hold only later
/// items, and are left out. The caller must make sure that it goes on with the same filter.
#[derive(Clone, Debug)]
pub struct Dump {
    pub(super) arrays: Vec<ArrayInfo>,
    pub(super) stamp: u64,
    rearrangements: Option<u64>,
}

/// One step of a dump.
pub struct Step<'a> {
    /// The bytes of the arrays up to the end of this step.
    pub end: usize,
    /// The chunk.
    pub data: Cow<'a, [u8]>,
}

impl Dump {
    /// Call it at the same moment as the value's `header`.
    pub fn begin(value: &impl Chunked) -> Self {
        Self::of(value, value.arrays())
    }

    pub(super) fn of(value: &impl Chunked, arrays: Vec<ArrayInfo>) -> Self {
        Self { arrays, stamp: value.stamp(), rearrangements: value.rearrangements() }
    }

    /// The bytes of all of its arrays.
    pub fn total(&self) -> usize {
        self.arrays.iter().map(|array| array.len).sum()
    }

    /// The bytes that it has allocated.
    pub fn memory(&self) -> usize {
        size_of_val(&*self.arrays)
    }

    /// Whether the chunks given so far still fit those to come.
    pub fn is_valid(&self, value: &impl Chunked) -> bool {
        value.rearrangements() == self.rearrangements
    }

    /// The chunk that begins at `offset`, or nothing at the end. A native one is sealed.
    pub fn step<'a>(&self, value: &'a impl Chunked, offset: usize) -> Result<Option<Step<'a>>> {
        if offset >= self.total() {
            return Ok(None);
        }
        if !self.is_valid(value) {
            return Err(changed());
        }
        let bytes = self.read(value, offset, usize::MAX);
        let end = offset + bytes.len();
        if value.layout() == Layout::RedisBloom {
            return Ok(Some(Step { end, data: bytes }));
        }
        // The bits of later adds are in the chunks, so the copy must count those adds too.
        let mut counts = Vec::new();
        if end == self.total() && self.rearrangements.is_none() {
            let items = self.arrays.iter().map(|array| value.items_in(array.id).unwrap_or(0));
            counts.extend(items.flat_map(u64::to_le_bytes));
        }
        let chunk =
            Chunk { position: Position::new(self.stamp, end), bytes: &bytes, counts: &counts };
        Ok(Some(Step { end, data: chunk.sealed().into() }))
    }

    /// One chunk's bytes, from `offset` up to `limit` at most. RedisBloom's never span two arrays.
    pub(super) fn read<'a>(
        &self,
        value: &'a impl Chunked,
        mut offset: usize,
        limit: usize,
    ) -> Cow<'a, [u8]> {
        let is_native = value.layout() == Layout::Native;
        let mut room =
            (limit - offset).min(if is_native { NATIVE_CHUNK } else { REDISBLOOM_CHUNK });
        let mut chunk = Cow::<[u8]>::default();
        for array in &self.arrays {
            let start = offset.min(array.len);
            offset -= start;
            let len = (array.len - start).min(room / array.record_len * array.record_len);
            if len == 0 && start == array.len {
                continue;
            }
            let bytes =
                value.read(array.id, start..start + len).unwrap_or_else(|| vec![0; len].into());
            match chunk.is_empty() {
                true => chunk = bytes,
                false => chunk.to_mut().extend_from_slice(&bytes),
            }
            room -= len;
            if !is_native || start + len < array.len {
                break;
            }
        }
        chunk
    }

    /// Hands `each` the plain chunks that cover the first `len` bytes, with their cursors.
    pub(super) fn plain_chunks(
        &self,
        value: &impl Chunked,
        len: usize,
        mut each: impl FnMut(u64, &[u8]),
    ) {
        let mut end = 0;
        while let bytes @ [_, ..] = &*self.read(value, end, len) {
            end += bytes.len();
            each(Position::new(self.stamp, end).cursor(), bytes);
        }
    }
}

/// Hands `each` the header and every chunk of a filter that is not changing, with their cursors.
pub fn dump_all(value: &impl Chunked, mut each: impl FnMut(u64, &[u8])) {
    each(1, &value.header());
    Dump::begin(value).plain_chunks(value, usize::MAX, each);
}
