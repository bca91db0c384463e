//! Many items in one argument, and their answers as a bitmap.

use bitvec::order::Msb0;
use bitvec::vec::BitVec;
use wide::u8x16;

use crate::kernel::batch::BLOCK;
use crate::{Error, Result};

/// How the items are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// UTF-8 text, an item a line.
    Lines,
    /// Binary records of this many bytes, at least one.
    Width(usize),
    /// Any bytes, each item after its length as a little-endian `u32`.
    Lengths,
}

const LENGTH_BYTES: usize = size_of::<u32>();

/// Appends an item in the framing [`Framing::Lengths`].
#[inline]
pub fn push_with_length(data: &mut Vec<u8>, item: &[u8]) -> Result<()> {
    let length = u32::try_from(item.len()).map_err(|_| Error::invalid("an item passes 4 GiB"))?;
    data.extend_from_slice(&length.to_le_bytes());
    data.extend_from_slice(item);
    Ok(())
}

/// The first item in that framing, and what follows it.
#[inline(always)]
fn split_with_length(data: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = data.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

/// The answers in a [bitmap](Packed::bitmap) of `records` records, if it has that size.
pub fn answers_in(bitmap: &[u8], records: usize) -> Option<impl Iterator<Item = bool>> {
    let answer = |record: usize| bitmap[record / 8] & 0x80 >> (record % 8) != 0;
    (bitmap.len() == records.div_ceil(8)).then(|| (0..records).map(answer))
}

/// Data that has been checked against its framing.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    data: &'a [u8],
    framing: Framing,
}

impl<'a> Packed<'a> {
    /// Checks the data against its framing.
    pub fn new(data: &'a [u8], framing: Framing) -> Result<Self> {
        match framing {
            Framing::Lines => check_text(data)?,
            Framing::Width(width) if !data.len().is_multiple_of(width) => {
                return Err(Error::invalid(format!(
                    "the data has {} bytes, which is not a multiple of WIDTH {width}",
                    data.len()
                )));
            }
            Framing::Width(_) => {}
            Framing::Lengths => check_lengths(data)?,
        }
        Ok(Self { data, framing })
    }

    /// Every record, blank lines among them.
    fn records(self) -> Records<'a> {
        Records { packed: self, start: 0, scanned: 0, ends: [0; 2 * BLOCK], unread: 0..0 }
    }

    /// Every item, in order. A blank line is none.
    pub fn items(self) -> impl Iterator<Item = &'a [u8]> {
        self.records().filter(move |record| self.is_item(record))
    }

    #[inline(always)]
    fn is_item(self, record: &[u8]) -> bool {
        !record.is_empty() || self.framing == Framing::Lengths
    }

    /// The data up to the end of the first `count` items.
    pub fn prefix(self, count: usize) -> &'a [u8] {
        let mut records = self.records();
        records.by_ref().filter(|record| self.is_item(record)).take(count).for_each(drop);
        &self.data[..records.start.min(self.data.len())]
    }

    /// One bit a record, in `GETBIT` order, from one answer an item.
    pub fn bitmap(self, answers: &[bool]) -> Vec<u8> {
        let records = match self.framing {
            Framing::Width(_) | Framing::Lengths => answers.len(),
            Framing::Lines => {
                let unfinished = self.data.last().is_some_and(|&byte| byte != b'\n');
                memchr::memchr_iter(b'\n', self.data).count() + usize::from(unfinished)
            }
        };
        if records == answers.len() {
            // The product gathers the low bits of eight bytes in its top byte, the first highest.
            let byte = |bits: [u8; 8]| {
                (u64::from_le_bytes(bits).wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8
            };
            let (whole, rest) = bytemuck::cast_slice::<bool, u8>(answers).as_chunks();
            let last =
                (!rest.is_empty()).then(|| std::array::from_fn(|bit| *rest.get(bit).unwrap_or(&0)));
            return whole.iter().copied().chain(last).map(byte).collect();
        }
        let mut answers = answers.iter();
        let bits = self.records().map(|record| !record.is_empty() && answers.next() == Some(&true));
        let mut bits: BitVec<u8, Msb0> = bits.collect();
        bits.set_uninitialized(false);
        bits.into_vec()
    }
}

fn check_lengths(data: &[u8]) -> Result<()> {
    let mut rest = data;
    while let Some((_, after)) = split_with_length(rest) {
        rest = after;
    }
    if rest.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the item at byte offset {} is cut short; with LENGTHS, each follows its length as 4 bytes, \
         lowest first",
        data.len() - rest.len()
    )))
}

/// Refuses text whose lines would become items that nobody will ever ask for.
fn check_text(data: &[u8]) -> Result<()> {
    let first_bad = match simdutf8::compat::from_utf8(data) {
        Err(error) => Some(error.valid_up_to()),
        // UTF-16 without its mark passes for UTF-8, but for the NULs.
        Ok(_) => data.iter().take(2).position(|&byte| byte == 0),
    };
    if let Some(offset) = first_bad {
        let line = 1 + memchr::memchr_iter(b'\n', &data[..offset]).count();
        return Err(Error::invalid(format!(
            "the text is not UTF-8 at line {line} (byte offset {offset}); save it as UTF-8, or use \
             WIDTH for binary records"
        )));
    }
    if memchr::memchr(b'\n', data).is_none() && data.trim_ascii_end().contains(&b'\r') {
        return Err(Error::invalid("the text's lines end in a bare CR; save it with LF or CRLF"));
    }
    Ok(())
}

struct Records<'a> {
    packed: Packed<'a>,
    /// Of the next record.
    start: usize,
    /// The bytes that have been searched for line ends.
    scanned: usize,
    ends: [usize; 2 * BLOCK],
    unread: std::ops::Range<usize>,
}

/// A bit for each newline.
#[inline(always)]
fn newlines(chunk: &[u8; 64]) -> u64 {
    let bits =
        |&part: &[u8; 16]| u64::from(u8x16::from(part).simd_eq(u8x16::splat(b'\n')).to_bitmask());
    chunk.as_chunks().0.iter().rev().fold(0, |all, part| all << 16 | bits(part))
}

impl Records<'_> {
    /// Finds a block of line ends. A search for each line in turn would take longer than its hash.
    #[inline(never)]
    fn scan(&mut self) {
        let (data, mut found, mut offset) = (self.packed.data, 0, self.scanned);
        while found < BLOCK && offset <= data.len() {
            let mut bits = match data[offset..].first_chunk() {
                Some(chunk) => newlines(chunk),
                None => {
                    // The end of the data ends a line too.
                    let (rest, mut last) = (&data[offset..], [0; 64]);
                    last[..rest.len()].copy_from_slice(rest);
                    newlines(&last) | 1 << rest.len()
                }
            };
            // Four at a time, used or not, because their number cannot be predicted.
            loop {
                for _ in 0..4 {
                    self.ends[found % (2 * BLOCK)] = offset + bits.trailing_zeros() as usize;
                    found += usize::from(bits != 0);
                    bits &= bits.wrapping_sub(1);
                }
                if bits == 0 {
                    break;
                }
            }
            offset += 64;
        }
        (self.scanned, self.unread) = (offset, 0..found);
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let (Packed { data, framing }, start) = (self.packed, self.start);
        if start >= data.len() {
            return None;
        }
        if let Framing::Width(width) = framing {
            self.start += width;
            return Some(&data[start..self.start]);
        }
        if framing == Framing::Lengths {
            let (item, _) = split_with_length(&data[start..])?;
            self.start += LENGTH_BYTES + item.len();
            return Some(item);
        }
        if self.unread.is_empty() {
            self.scan();
        }
        let end = self.ends[self.unread.next()? % (2 * BLOCK)];
        let mut line = &data[start..end];
        self.start = end + 1;
        while let [rest @ .., b'\r'] = line {
            line = rest;
        }
        // A byte-order mark may start any line, since files that were joined keep theirs.
        if let [0xef, 0xbb, 0xbf, rest @ ..] = line {
            line = rest;
        }
        Some(if line.iter().all(|byte| matches!(byte, b' ' | b'\t')) { &[] } else { line })
    }
}
