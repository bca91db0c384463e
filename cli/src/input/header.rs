//! Finding a table's separator, its header and the column that was asked for.

use std::cmp::Reverse;

use anyhow::{Result, bail, ensure};
use csv::ReaderBuilder;

use super::batch::count_lines;
use super::options::Reading;
use super::rules::{at_line, encoding_fault, trimmed};
use crate::messages::shown;

const SEPARATORS: &[u8] = b",\t;|";
/// The header is among this many lines. Those above it are a title.
pub const MOST_LINES: usize = 100;

pub struct Header {
    pub separator: u8,
    /// The chosen one, counting from 0.
    pub column: usize,
    pub columns: usize,
    /// Where the rows begin.
    pub end: usize,
}

pub fn dialect(separator: u8, reading: &Reading) -> ReaderBuilder {
    let mut dialect = ReaderBuilder::new();
    dialect.delimiter(separator).quoting(!reading.no_quotes).has_headers(false).flexible(true);
    dialect
}

/// One of the first rows, as one separator would cut it.
struct Candidate {
    separator: u8,
    cells: Vec<String>,
    line: u64,
    end: usize,
}

impl Candidate {
    fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn columns_named(&self, name: &str) -> Vec<usize> {
        let name = name.trim().to_lowercase();
        (0..self.cells.len()).filter(|&column| self.cells[column].to_lowercase() == name).collect()
    }

    fn header(&self, column: usize, end: usize) -> Header {
        Header { separator: self.separator, column, columns: self.cells.len(), end }
    }
}

/// Those that are not blank, by line, and then from the most cells to the fewest.
fn candidates(start: &[u8], reading: &Reading) -> Result<Vec<Candidate>> {
    let mut all = Vec::new();
    for &separator in reading.separator.as_ref().map_or(SEPARATORS, std::slice::from_ref) {
        let mut rows = dialect(separator, reading).from_reader(start).into_byte_records();
        for _ in 0..MOST_LINES {
            let Some(row) = rows.next().transpose()? else { break };
            let end = rows.reader().position().byte() as usize;
            let line = reading.skip + 1 + count_lines(&start[..end.saturating_sub(1)]) as u64;
            let cells = row.iter().map(|cell| String::from_utf8_lossy(trimmed(cell)).into());
            all.push(Candidate { separator, cells: cells.collect(), line, end });
        }
    }
    all.retain(|row| row.filled_cells() > 0);
    all.sort_by_key(|row| (row.line, Reverse(row.cells.len())));
    Ok(all)
}

/// `start` is the beginning of the text. Nothing means that it is blank.
pub fn find(start: &[u8], reading: &Reading) -> Result<Option<Header>> {
    let rows = candidates(start, reading)?;
    let Some(first) = rows.first() else { return Ok(None) };
    if let Some(field) = reading.field {
        let rivals = rows.iter().filter(|row| row.line == first.line && row.cells.len() > 1);
        let (line, columns) = (first.line, first.cells.len());
        ensure!(rivals.count() <= 1, "line {line} has several separators; --separator picks one");
        ensure!(
            field.get() <= columns,
            "line {line} has no column {field}; --separator names the character between columns, \
             and --skip leaves out a title"
        );
        return Ok(Some(first.header(field.get() - 1, 0)));
    }

    let name = reading.column.as_deref().unwrap_or_default();
    let mut matches = rows.iter().filter(|row| !row.columns_named(name).is_empty());
    let Some(mut header) = matches.next() else { return Err(not_found(name, &rows, start)) };
    // A title may be the column's own name.
    if header.filled_cells() == 1
        && let Some(wider) = matches.find(|row| row.line > header.line && row.filled_cells() > 1)
    {
        let has_rows_between = rows.iter().any(|row| {
            let is_between = (header.line + 1..wider.line).contains(&row.line);
            is_between && row.separator == wider.separator && row.filled_cells() > 0
        });
        let (upper, lower) = (header.line, wider.line);
        ensure!(
            !has_rows_between,
            "line {upper} or line {lower} may be the header; --skip leaves out the lines above it, \
             and --separator names the character between columns"
        );
        header = wider;
    }
    match header.columns_named(name)[..] {
        [column] => Ok(Some(header.header(column, header.end))),
        _ => bail!(
            "line {0} has more than one column {name:?}; --skip {0} --field N picks one",
            header.line
        ),
    }
}

fn not_found(name: &str, rows: &[Candidate], start: &[u8]) -> anyhow::Error {
    let widest = rows.iter().min_by_key(|row| Reverse(row.cells.len())).expect("there is a row");
    if let Some(fault) = encoding_fault(&start[..widest.end], false) {
        return at_line(widest.line, &format!("lacks the column {name:?}, and {fault}"));
    }
    let cells = shown(widest.cells.join(", ").as_bytes());
    anyhow::anyhow!(
        "there is no column {name:?}: line {} has {cells:.200}; --separator names the character \
         between columns, and --field N takes a column without a header",
        widest.line
    )
}
