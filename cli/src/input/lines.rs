//! Cutting text into batches of whole lines.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result};
use memchr::{memchr, memchr_iter, memrchr};

use super::batch::{Batch, Content};
use super::rules::{LONGEST_LINE, too_long};
use super::source::Stream;

pub fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

pub fn unreadable(line: u64) -> String {
    format!("cannot read on from line {line}")
}

/// Leaves out the first lines.
pub fn skip(reader: &mut BufReader<Stream>, lines: u64) -> Result<()> {
    for number in 1..=lines {
        let mut line = reader.take(LONGEST_LINE as u64 + 3);
        match line.skip_until(b'\n').with_context(|| unreadable(number))? {
            0 => break,
            _ if line.limit() == 0 => return Err(too_long(number)),
            _ => {}
        }
    }
    Ok(())
}

pub struct Lines {
    pub reader: BufReader<Stream>,
    pub next_number: u64,
}

impl Lines {
    /// Gives what has arrived as soon as it has a whole line, so a slow pipe is answered as it goes.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let (first_number, mut text) = (self.next_number, Vec::new());
        while text.last() != Some(&b'\n') {
            let arrived = self.reader.fill_buf().with_context(|| unreadable(first_number))?;
            let taken = memrchr(b'\n', arrived).map_or(arrived.len(), |end| end + 1);
            match taken {
                0 if text.is_empty() => return Ok(None),
                0 => text.push(b'\n'),
                _ => text.extend_from_slice(&arrived[..taken]),
            }
            self.reader.consume(taken);
            // Only the first line can be longer than the reader's buffer.
            let first = &text[..memchr(b'\n', &text).unwrap_or(text.len())];
            if first.strip_suffix(b"\r").unwrap_or(first).len() > LONGEST_LINE {
                return Err(too_long(first_number));
            }
        }
        let count = count_lines(&text);
        self.next_number += count as u64;
        Ok(Some(Batch { text, content: Content::Lines { first_number, count } }))
    }
}
