//! Where a chunk belongs, and how that travels with it.

use std::ops::Range;

use crate::persist::Magic;
use crate::{Error, Result};

/// With the stamp's bits above them, cursors stay exact in clients that read them as doubles.
const OFFSET_BITS: u32 = 44;
const STAMP_BITS: u32 = 9;
/// The cursors that name a step of a native dump. No position has one, since no value is so large.
pub const TICKETS: Range<u64> = (1 << (OFFSET_BITS - 1)) + 2..1 << OFFSET_BITS;
const SEAL: Magic = Magic { letters: *b"ICHUNK", version: 1 };

/// The end of a chunk, in the bytes that follow the header.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub stamp: u64,
    pub end: usize,
}

impl Position {
    pub fn new(stamp: u64, end: usize) -> Self {
        Self { stamp: stamp % (1 << STAMP_BITS), end }
    }

    pub fn from_cursor(cursor: u64) -> Self {
        let end = (cursor % (1 << OFFSET_BITS)).saturating_sub(1) as usize;
        Self { stamp: cursor >> OFFSET_BITS, end }
    }

    pub fn cursor(self) -> u64 {
        (self.stamp << OFFSET_BITS) + 1 + self.end as u64
    }
}

/// Some bytes of a filter's arrays.
pub(super) struct Chunk<'a> {
    pub position: Position,
    pub bytes: &'a [u8],
    /// With the last chunk of a dump: each array's items by then, as u64s.
    pub counts: &'a [u8],
}

impl<'a> Chunk<'a> {
    /// A form that carries its own position, which leaves the cursor free to name the dump.
    pub fn sealed(&self) -> Vec<u8> {
        let mut sealed = SEAL.writer();
        sealed.u64(self.position.cursor()).u64(self.bytes.len() as u64);
        [&sealed.0, self.bytes, self.counts].concat()
    }

    pub fn parse(cursor: u64, data: &'a [u8]) -> Result<Self> {
        if !TICKETS.contains(&cursor) {
            return Ok(Self { position: Position::from_cursor(cursor), bytes: data, counts: &[] });
        }
        let mut reader = SEAL.reader(data)?;
        let (position, len) = (Position::from_cursor(reader.u64()?), reader.u64()? as usize);
        let (bytes, counts) =
            reader.0.split_at_checked(len).ok_or_else(|| misplaced(reader.0, len))?;
        Ok(Self { position, bytes, counts })
    }
}

pub(super) fn misplaced(bytes: &[u8], expected: usize) -> Error {
    Error::invalid(format!(
        "the chunk has {} bytes where its cursor calls for {expected}; send every chunk in order, \
         as raw bytes, with the cursor that came with it",
        bytes.len()
    ))
}

/// The error of a dump that cannot go on.
pub fn changed() -> Error {
    Error::invalid("the filter changed while it was being dumped; dump it again from cursor 0")
}

/// Whether this pair from a dump is its first.
pub fn is_header(cursor: u64, data: &[u8]) -> bool {
    cursor == 1 || TICKETS.contains(&cursor) && !SEAL.starts(data)
}
