//! The rows of a CSV or TSV file, and the chosen cell of each.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::ops::Range;

use anyhow::{Context, Result};
use csv::ByteRecord;
use memchr::memchr;

use super::batch::{BATCH_BYTES, Batch, Entry};
use super::cutting::{Cutter, unreadable};
use super::header::{self, Header, MOST_LINES, dialect};
use super::options::Reading;
use super::rules::{BYTE_ORDER_MARK, LONGEST_LINE, Rules, TOO_LONG, at_line, trimmed};
use super::source::Stream;

/// Reads past the header. Nothing means that the file is blank.
pub fn open(mut text: BufReader<Stream>, reading: &Reading) -> Result<Option<(Header, Cutter)>> {
    let (mut start, first_number) = (Vec::new(), reading.skip + 1);
    let mut beginning = text.by_ref().take(LONGEST_LINE as u64);
    for number in (first_number..).take(MOST_LINES) {
        beginning.read_until(b'\n', &mut start).with_context(|| unreadable(number))?;
    }
    let is_cut = beginning.limit() == 0;
    let header = match header::find(&start, reading)? {
        Some(header) if is_cut && header.end == start.len() => Err(TOO_LONG),
        Some(header) => Ok(header),
        None if text.fill_buf()?.is_empty() => return Ok(None),
        None => Err("begins too many blank lines; --skip leaves them out"),
    };
    let header = header.map_err(|cause| at_line(first_number, cause))?;
    let rows: Stream = Box::new(Cursor::new(start.split_off(header.end)).chain(text));
    let cutter = Cutter::of_rows(
        BufReader::with_capacity(BATCH_BYTES, rows),
        Batch { text: start, first_number }.next_number(),
        (!reading.no_quotes).then_some(header.separator),
    );
    Ok(Some((header, cutter)))
}

/// The chosen column of a batch.
pub struct Column {
    /// The cells without their quotes. A line feed after each keeps two halves of a character from
    /// passing for a whole one.
    cells: Vec<u8>,
    /// Where each row is in the batch, and where its cell ends in `cells`.
    rows: Vec<(Range<usize>, usize)>,
}

impl Column {
    pub fn read(batch: &Batch, header: &Header, reading: &Reading) -> Result<Self> {
        // After a blank line, the reader takes the first row as it does any other.
        let text = b"\n".chain(&batch.text[..]);
        let mut reader = dialect(header.separator, reading).from_reader(text);
        let has_quotes = !reading.no_quotes && memchr(b'"', &batch.text).is_some();
        let (mut column, mut record) =
            (Self { cells: Vec::new(), rows: Vec::new() }, ByteRecord::new());
        let mut start = 0;
        while reader.read_byte_record(&mut record)? {
            let end = reader.position().byte() as usize - 1;
            let row = without_line_ends(&batch.text, start..end);
            let line = &batch.text[row.clone()];
            let cell = match has_quotes && !is_well_quoted(&record, line) {
                _ if line.len() > LONGEST_LINE => Err(TOO_LONG.into()),
                true => Err(BADLY_QUOTED.into()),
                false => chosen_cell(&record, header, reading),
            };
            column.cells.extend(cell.map_err(|cause| batch.fault(row.start, &cause))?);
            column.rows.push((row, column.cells.len()));
            column.cells.push(b'\n');
            start = end;
        }
        Ok(column)
    }

    /// Those that are not blank.
    pub fn entries<'a>(&'a self, batch: &'a Batch, rules: Rules) -> Result<Vec<Entry<'a>>> {
        let rules = rules.for_text(&self.cells, memchr(b'\r', &self.cells).is_some());
        let (mut entries, mut start) = (Vec::with_capacity(self.rows.len()), 0);
        for (row, end) in &self.rows {
            let item = rules.item(&self.cells[start..*end]);
            let item = item.map_err(|cause| batch.fault(row.start, cause))?;
            if !item.is_empty() {
                entries.push(Entry { item, line: &batch.text[row.clone()] });
            }
            start = end + 1;
        }
        Ok(entries)
    }
}

fn without_line_ends(text: &[u8], Range { start, end }: Range<usize>) -> Range<usize> {
    let is_line_end = |byte: &&u8| matches!(byte, b'\r' | b'\n');
    let start = start + text[start..end].iter().take_while(is_line_end).count();
    start..end - text[start..end].iter().rev().take_while(is_line_end).count()
}

/// The cell of the chosen column, if the row leaves no doubt about it.
fn chosen_cell<'r>(
    record: &'r ByteRecord,
    header: &Header,
    reading: &Reading,
) -> Result<&'r [u8], String> {
    let (found, expected) = (record.len(), header.columns);
    let is_blank_from = |first| record.iter().skip(first).all(|cell| trimmed(cell).is_empty());
    let fits = found == expected || is_blank_from(if found < expected { 0 } else { expected });
    if !fits && !reading.ragged {
        return Err(format!(
            "has {found} columns where the table has {expected}; --ragged allows that, \
             --separator names the character between columns, and --skip leaves out a title"
        ));
    }
    let cell = record.get(header.column).unwrap_or_default();
    Ok(cell.strip_prefix(BYTE_ORDER_MARK).unwrap_or(cell))
}

const BADLY_QUOTED: &str = "has a quote that is not closed, or text beside a quoted cell; \
                            --no-quotes takes quotes as ordinary characters";

/// The CSV reader takes anything. A quote that is never closed would swallow the rows after it.
fn is_well_quoted(record: &ByteRecord, line: &[u8]) -> bool {
    let mut start = 0;
    for cell in record {
        let written = line.get(start..).unwrap_or_default();
        let length = if written.starts_with(b"\"") {
            let length = cell.len() + cell.iter().filter(|&&byte| byte == b'"').count() + 2;
            if written.get(length - 1) != Some(&b'"') {
                return false;
            }
            length
        } else if cell.trim_ascii_start().starts_with(b"\"") {
            return false;
        } else {
            cell.len()
        };
        start += length + 1;
    }
    start == line.len() + 1
}
