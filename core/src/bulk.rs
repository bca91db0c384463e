//! Many items in one argument, and their answers as a bitmap.

use bitvec::order::Msb0;
use bitvec::vec::BitVec;

use crate::{Error, Result};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// UTF-8 text, an item a line.
    Lines,
    /// Binary records of this many bytes, at least one.
    Width(usize),
}

/// Data that has been checked against its framing.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    data: &'a [u8],
    framing: Framing,
}

impl<'a> Packed<'a> {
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
        }
        Ok(Self { data, framing })
    }

    /// Every record, blank lines among them.
    fn records(self) -> Records<'a> {
        Records { rest: self.data, framing: self.framing }
    }

    pub fn items(self) -> impl Iterator<Item = &'a [u8]> {
        self.records().filter(|record| !record.is_empty())
    }

    /// The data up to the end of the first `count` items.
    pub fn prefix(self, count: usize) -> &'a [u8] {
        let mut records = self.records();
        records.by_ref().filter(|record| !record.is_empty()).take(count).for_each(drop);
        &self.data[..self.data.len() - records.rest.len()]
    }

    /// One bit a record, in `GETBIT` order, from one answer an item.
    pub fn bitmap(self, answers: &[bool]) -> Vec<u8> {
        let records = match self.framing {
            Framing::Width(_) => answers.len(),
            Framing::Lines => {
                let unfinished = self.data.last().is_some_and(|&byte| byte != b'\n');
                memchr::memchr_iter(b'\n', self.data).count() + usize::from(unfinished)
            }
        };
        if records == answers.len() {
            let byte = |bits: &[bool]| {
                bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit)) << (8 - bits.len())
            };
            return answers.chunks(8).map(byte).collect();
        }
        let mut answers = answers.iter();
        let bits = self.records().map(|record| !record.is_empty() && answers.next() == Some(&true));
        let mut bits: BitVec<u8, Msb0> = bits.collect();
        bits.set_uninitialized(false);
        bits.into_vec()
    }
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
    rest: &'a [u8],
    framing: Framing,
}

impl<'a> Iterator for Records<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        if let Framing::Width(width) = self.framing {
            return self.rest.split_off(..width);
        }
        let end = memchr::memchr(b'\n', self.rest).unwrap_or(self.rest.len());
        let mut line = &self.rest[..end];
        self.rest = self.rest.get(end + 1..).unwrap_or_default();
        while let [rest @ .., b'\r'] = line {
            line = rest;
        }
        // On any line, since files that were joined keep their marks.
        Some(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))
    }
}
