//! A piece of the input, which one thread turns into items.

use anyhow::{Error, Result};
use memchr::memchr_iter;

use super::rules::{BYTE_ORDER_MARK, LONGEST_LINE, Rules, TOO_LONG, at_line};

/// About this much text makes a batch, which then stays in a core's own cache.
pub const BATCH_BYTES: usize = 256 << 10;

/// An item, and the line or the row that it came from.
pub struct Entry<'a> {
    pub item: &'a [u8],
    pub line: &'a [u8],
}

impl AsRef<[u8]> for Entry<'_> {
    fn as_ref(&self) -> &[u8] {
        self.item
    }
}

pub fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// Whole lines or rows, each with its line end.
pub struct Batch {
    pub text: Vec<u8>,
    pub first_number: u64,
}

impl Batch {
    /// The number of the line that follows it.
    pub fn next_number(&self) -> u64 {
        self.first_number + count_lines(&self.text) as u64
    }

    /// An error about the line that starts at `offset`.
    #[cold]
    pub fn fault(&self, offset: usize, cause: &str) -> Error {
        at_line(self.first_number + count_lines(&self.text[..offset]) as u64, cause)
    }

    /// An entry for each line that is not blank.
    pub fn lines(&self, rules: Rules) -> Result<Vec<Entry<'_>>> {
        let text = &self.text[..];
        let rules = rules.for_text(text, has_lone_return(text));
        let (mut entries, mut start) = (Vec::with_capacity(count_lines(text)), 0);
        for end in memchr_iter(b'\n', text) {
            let line = &text[start..end];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            // Files that were joined have a mark where each began.
            let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
            let item = if line.len() > LONGEST_LINE { Err(TOO_LONG) } else { rules.item(line) };
            let item = item.map_err(|cause| self.fault(start, cause))?;
            if !item.is_empty() {
                entries.push(Entry { item, line });
            }
            start = end + 1;
        }
        Ok(entries)
    }
}

/// Whether a carriage return is not part of a line end.
fn has_lone_return(text: &[u8]) -> bool {
    // With no early exit, this compiles to vector instructions.
    let pairs = text.iter().zip(&text[1..]);
    memchr::memchr(b'\r', text).is_some()
        && pairs.fold(false, |found, (&byte, &next)| found | (byte == b'\r') & (next != b'\n'))
}
