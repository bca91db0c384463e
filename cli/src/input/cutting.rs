//! Cutting text into batches of whole lines or rows. One thread does this, so it does no more.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result};
use memchr::{memchr_iter, memrchr, memrchr2};

use super::batch::Batch;
use super::rules::{LONGEST_LINE, TOO_LONG, at_line};
use super::source::Stream;

pub fn unreadable(line: u64) -> String {
    format!("cannot read on from line {line}")
}

/// Leaves out the first lines.
pub fn skip(reader: &mut BufReader<Stream>, lines: u64) -> Result<()> {
    for number in 1..=lines {
        let mut line = reader.take(LONGEST_LINE as u64 + 3);
        match line.skip_until(b'\n').with_context(|| unreadable(number))? {
            0 => break,
            _ if line.limit() == 0 => return Err(at_line(number, TOO_LONG)),
            _ => {}
        }
    }
    Ok(())
}

/// Where a batch may end.
#[derive(Clone, Copy)]
enum Ends {
    Lines,
    Rows,
    /// A line end between quotes is part of its cell.
    QuotedRows(Quoting),
}

/// Follows the quotes of a table, as the CSV reader will.
#[derive(Clone, Copy)]
struct Quoting {
    separator: u8,
    is_open: bool,
    /// A quote opens at a cell's start, and straight after a closing one, which it doubles.
    may_open: bool,
}

impl Quoting {
    fn last_row_end(&mut self, text: &[u8]) -> Option<usize> {
        let (mut unquoted, mut start) = (Vec::new(), 0);
        for end in memchr_iter(b'"', text).chain([text.len()]) {
            if !self.is_open
                && let Some(&last) = text[start..end].last()
            {
                self.may_open = last == self.separator || last == b'\n' || last == b'\r';
                unquoted.push(start..end);
            }
            if end < text.len() {
                self.is_open = self.may_open && !self.is_open;
            }
            start = end + 1;
        }
        let mut spans = unquoted.into_iter().rev();
        spans.find_map(|span| Some(span.start + memrchr2(b'\n', b'\r', &text[span])?))
    }
}

impl Ends {
    /// `text` goes on from where the last call's stopped.
    fn last_in(&mut self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Lines => memrchr(b'\n', text),
            Self::Rows => memrchr2(b'\n', b'\r', text),
            Self::QuotedRows(quoting) => quoting.last_row_end(text),
        }
    }
}

pub struct Cutter {
    reader: BufReader<Stream>,
    next_number: u64,
    /// As at the start of a batch.
    ends: Ends,
}

impl Cutter {
    pub fn of_lines(reader: BufReader<Stream>, next_number: u64) -> Self {
        Self { reader, next_number, ends: Ends::Lines }
    }

    /// Given the separator, it minds quotes.
    pub fn of_rows(reader: BufReader<Stream>, next_number: u64, separator: Option<u8>) -> Self {
        let quoting =
            separator.map(|separator| Quoting { separator, is_open: false, may_open: true });
        Self { reader, next_number, ends: quoting.map_or(Ends::Rows, Ends::QuotedRows) }
    }

    /// Gives what has arrived as soon as it has a whole line, so a slow pipe is answered as it goes.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let (first_number, mut text, mut ends) = (self.next_number, Vec::new(), self.ends);
        loop {
            let arrived = self.reader.fill_buf().with_context(|| unreadable(first_number))?;
            match (arrived.is_empty(), text.is_empty()) {
                (true, true) => return Ok(None),
                (true, false) => break text.push(b'\n'),
                _ => {}
            }
            let end = ends.last_in(arrived);
            let taken = end.map_or(arrived.len(), |end| end + 1);
            text.extend_from_slice(&arrived[..taken]);
            self.reader.consume(taken);
            if end.is_some() {
                break;
            }
            if text.len() > LONGEST_LINE + "\r".len() {
                return Err(at_line(first_number, TOO_LONG));
            }
        }
        let batch = Batch { text, first_number };
        self.next_number = batch.next_number();
        Ok(Some(batch))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn rows(text: &[u8]) -> Vec<csv::ByteRecord> {
        let mut dialect = csv::ReaderBuilder::new();
        let reader = dialect.has_headers(false).flexible(true).from_reader(text);
        reader.into_byte_records().map(Result::unwrap).collect()
    }

    #[test]
    fn any_text_is_cut_only_where_the_csv_reader_ends_a_row() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text: Vec<_> = (0..40).map(|_| b"a,\"\"\r\n"[random.usize(..6)]).collect();
            let stream: Stream = Box::new(Cursor::new(text.clone()));
            let reader = BufReader::with_capacity(random.usize(1..9), stream);
            let mut cutter = Cutter::of_rows(reader, 1, Some(b','));
            let batches: Vec<_> = std::iter::from_fn(|| cutter.next_batch().unwrap()).collect();
            if batches.iter().map(|batch| batch.text.len()).sum::<usize>() > text.len() {
                text.push(b'\n');
            }
            let cut: Vec<_> = batches.iter().flat_map(|batch| rows(&batch.text)).collect();
            assert_eq!(cut, rows(&text), "{}", text.escape_ascii());
        }
    }
}
