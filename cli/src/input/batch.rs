//! A piece of the input, which one thread turns into items.

use std::ops::Range;

use anyhow::Result;
use memchr::memchr_iter;

use super::options::Reading;
use super::rules::{BYTE_ORDER_MARK, Rules, at_line};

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

/// Where a row and its chosen cell are in a batch's text.
pub struct Row {
    pub number: u64,
    pub line: Range<usize>,
    pub cell: Range<usize>,
}

pub enum Content {
    /// Whole lines, each with its line feed.
    Lines {
        first_number: u64,
        count: usize,
    },
    Rows(Vec<Row>),
}

pub struct Batch {
    pub text: Vec<u8>,
    pub content: Content,
}

impl Batch {
    /// Those that are not blank.
    pub fn entries(&self, reading: &Reading, is_converted: bool) -> Result<Vec<Entry<'_>>> {
        let (text, rules) = (&self.text[..], Rules::new(reading, is_converted, &self.text));
        let mut entries = Vec::with_capacity(match &self.content {
            Content::Lines { count, .. } => *count,
            Content::Rows(rows) => rows.len(),
        });
        let mut take = |number, line, cell| {
            let item = rules.item(cell).map_err(|cause| at_line(number, cause))?;
            if !item.is_empty() {
                entries.push(Entry { item, line });
            }
            anyhow::Ok(())
        };
        match &self.content {
            Content::Lines { first_number, .. } => {
                let mut start = 0;
                for (number, end) in (*first_number..).zip(memchr_iter(b'\n', text)) {
                    let line = &text[start..end];
                    let line = line.strip_suffix(b"\r").unwrap_or(line);
                    // Files that were joined have a mark where each began.
                    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
                    take(number, line, line)?;
                    start = end + 1;
                }
            }
            Content::Rows(rows) => {
                for row in rows {
                    take(row.number, &text[row.line.clone()], &text[row.cell.clone()])?;
                }
            }
        }
        Ok(entries)
    }
}
