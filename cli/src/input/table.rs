//! Cutting a CSV or TSV file into batches of rows.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Context, Result};
use csv::ByteRecord;
use memchr::{memchr, memchr_iter};

use super::batch::{BATCH_BYTES, Batch, Content, Row};
use super::header::{self, Header, MOST_LINES, dialect};
use super::lines::{count_lines, unreadable};
use super::options::Reading;
use super::rules::{BYTE_ORDER_MARK, LONGEST_LINE, at_line, too_long, trimmed};
use super::source::Stream;

/// Keeps what the CSV reader has read, since that gives a row's cells but not its text.
struct Recorder {
    stream: Stream,
    text: Vec<u8>,
    /// How much of `text` belongs to rows that have been given.
    given: usize,
    is_too_long: bool,
}

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.text.drain(..std::mem::take(&mut self.given));
        // The reader asks for more only when all that is left is part of one row.
        self.is_too_long = self.text.len() > LONGEST_LINE + "\n\r\n".len();
        if self.is_too_long {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let length = self.stream.read(buffer)?;
        self.text.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

pub struct Table<'a> {
    reading: &'a Reading,
    header: Header,
    reader: csv::Reader<Recorder>,
    record: ByteRecord,
    next_number: u64,
}

impl<'a> Table<'a> {
    /// Nothing means that the file is blank.
    pub fn open(mut text: BufReader<Stream>, reading: &'a Reading) -> Result<Option<Self>> {
        let (mut start, first_number) = (Vec::new(), reading.skip + 1);
        let mut beginning = text.by_ref().take(LONGEST_LINE as u64);
        for number in (first_number..).take(MOST_LINES) {
            beginning.read_until(b'\n', &mut start).with_context(|| unreadable(number))?;
        }
        let is_cut = beginning.limit() == 0;
        let header = match header::find(&start, reading)? {
            Some(header) if is_cut && header.end == start.len() => Err(too_long(first_number)),
            Some(header) => Ok(header),
            None if text.fill_buf()?.is_empty() => return Ok(None),
            None => {
                Err(at_line(first_number, "begins too many blank lines; --skip leaves them out"))
            }
        }?;
        let next_number = first_number + count_lines(&start[..header.end]) as u64;
        let stream = Box::new(Cursor::new(start.split_off(header.end)).chain(text));
        let recorder = Recorder { stream, text: Vec::new(), given: 0, is_too_long: false };
        let mut dialect = dialect(header.separator, reading);
        let reader = dialect.buffer_capacity(BATCH_BYTES).from_reader(recorder);
        Ok(Some(Self { reading, header, reader, record: ByteRecord::new(), next_number }))
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let (mut text, mut rows) = (Vec::new(), Vec::new());
        while text.len() < 2 * BATCH_BYTES
            && let Some(row) = self.next_row(&mut text)?
        {
            rows.push(row);
            // With no more than a line end at hand, the next row may be long in coming.
            let Recorder { text: recorded, given, .. } = self.reader.get_ref();
            if recorded.len() - given <= 1 {
                break;
            }
        }
        Ok((!rows.is_empty()).then_some(Batch { text, content: Content::Rows(rows) }))
    }

    /// Appends the row and its chosen cell to `text`.
    fn next_row(&mut self, text: &mut Vec<u8>) -> Result<Option<Row>> {
        let before = self.reader.position().byte();
        let has_row = self.reader.read_byte_record(&mut self.record);
        let length = (self.reader.position().byte() - before) as usize;
        let recorder = self.reader.get_mut();
        let pending = &recorder.text[recorder.given..];
        let is_line_end = |byte: &&u8| matches!(byte, b'\r' | b'\n');
        let blank = pending.iter().take_while(is_line_end).count();
        let number = self.next_number + count_lines(&pending[..blank]) as u64;
        match has_row {
            Ok(true) => {}
            Ok(false) => return Ok(None),
            Err(_) if recorder.is_too_long => return Err(too_long(number)),
            Err(error) => return Err(error).context(unreadable(number)),
        }
        let line = &pending[blank.min(length)..length];
        self.next_number = number + count_lines(line) as u64;
        let line = &line[..line.len() - line.iter().rev().take_while(is_line_end).count()];
        if line.len() > LONGEST_LINE {
            return Err(too_long(number));
        }
        let cell = chosen_cell(&self.record, line, &self.header, self.reading)
            .map_err(|cause| at_line(number, &cause))?;
        let mut append = |bytes: &[u8]| {
            // A line feed after each keeps two halves of a character from passing for a whole one.
            text.extend_from_slice(bytes);
            text.push(b'\n');
            text.len() - 1 - bytes.len()..text.len() - 1
        };
        let row = Row { number, line: append(line), cell: append(cell) };
        recorder.given += length;
        Ok(Some(row))
    }
}

/// The cell of the chosen column, if the row leaves no doubt about it.
fn chosen_cell<'r>(
    record: &'r ByteRecord,
    line: &[u8],
    header: &Header,
    reading: &Reading,
) -> Result<&'r [u8], String> {
    if !reading.no_quotes && memchr(b'"', line).is_some() && !is_well_quoted(record, line) {
        return Err("has a quote that is not closed, or text beside a quoted cell; --no-quotes \
                    takes quotes as ordinary characters"
            .into());
    }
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

/// The CSV reader takes anything. A quote that is never closed would swallow the rows after it.
fn is_well_quoted(record: &ByteRecord, line: &[u8]) -> bool {
    let mut start = 0;
    for cell in record {
        let written = line.get(start..).unwrap_or_default();
        let length = if written.starts_with(b"\"") {
            let length = cell.len() + memchr_iter(b'"', cell).count() + 2;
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
