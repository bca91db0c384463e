//! All of a command's input, which it may go through more than once.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use super::batch::{Batch, Entry};
use super::cutting::{Cutter, skip};
use super::decoding::{Text, decode};
use super::header::Header;
use super::options::Reading;
use super::rules::Rules;
use super::source::{Source, Stream};
use super::table::{self, Column};
use super::workers::in_order;
use crate::progress;

pub struct Input {
    sources: Vec<Source>,
    reading: Reading,
    keeps_pipes: bool,
}

fn is_named_as_table(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst").trim_end_matches(".zstd");
    name.ends_with(".csv") || name.ends_with(".tsv")
}

impl Input {
    /// A file that is missing is found now, before any other is read.
    pub fn new(paths: Vec<PathBuf>, reading: Reading) -> Result<Self> {
        let sources: Vec<_> = paths.into_iter().map(Source::new).collect::<Result<_>>()?;
        for source in &sources {
            ensure!(
                reading.is_table() || reading.lines || !is_named_as_table(&source.path),
                "{}: line 1 may be a table's header, going by the file's name; --column NAME or \
                 --field N takes one column, and --lines takes whole lines",
                source.name()
            );
        }
        Ok(Self { sources, reading, keeps_pipes: false })
    }

    pub fn can_be_read_again(&self) -> bool {
        self.sources.iter().all(|source| source.length().is_some())
    }

    /// Checks all of it and counts its items. After that it can be read again.
    pub fn count(&mut self) -> Result<u64> {
        self.keeps_pipes = true;
        self.each_batch("Reading", usize::MAX, |_| Ok(()))
    }

    pub fn bar(&self, doing: &'static str) -> ProgressBar {
        progress::bar(doing, self.sources.iter().map(Source::length).sum())
    }

    /// Hands batches to `work` on several threads, and tells how many items there were.
    pub fn each_batch(
        &mut self,
        doing: &'static str,
        most_threads: usize,
        work: impl Fn(&[Entry]) -> Result<()> + Sync,
    ) -> Result<u64> {
        let mut items = 0;
        let counting = |batch: &[Entry]| work(batch).map(|()| batch.len() as u64);
        self.each_in_order(&self.bar(doing), most_threads, counting, |count| {
            items += count;
            Ok(())
        })?;
        Ok(items)
    }

    /// The same, handing each batch's result to `take` in the order of the input.
    pub fn each_in_order<T>(
        &mut self,
        bar: &ProgressBar,
        most_threads: usize,
        work: impl Fn(&[Entry]) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let reading = &self.reading;
        for source in &mut self.sources {
            let name = source.name();
            let opened = source.open(self.keeps_pipes).with_context(|| name.clone())?;
            let opened = open(Box::new(bar.wrap_read(opened)), reading);
            let Some((mut cutter, header, rules)) = opened.with_context(|| name.clone())? else {
                continue;
            };
            let work_on = |batch: &Batch| {
                let column = header.as_ref().map(|header| Column::read(batch, header, reading));
                let column = column.transpose().with_context(|| name.clone())?;
                let entries = match &column {
                    Some(column) => column.entries(batch, rules),
                    None => batch.lines(rules),
                };
                work(&entries.with_context(|| name.clone())?)
            };
            let next = || cutter.next_batch().with_context(|| name.clone());
            in_order(most_threads, next, work_on, &mut take)?;
        }
        Ok(())
    }
}

/// Reads up to the first item. Only a table has a header, and one that is blank gives nothing.
fn open(bytes: Stream, reading: &Reading) -> Result<Option<(Cutter, Option<Header>, Rules<'_>)>> {
    let Text { mut reader, is_converted } = decode(bytes, reading.encoding)?;
    let rules = Rules::new(reading, is_converted);
    skip(&mut reader, reading.skip)?;
    Ok(match reading.is_table() {
        true => table::open(reader, reading)?.map(|(header, cutter)| (cutter, Some(header), rules)),
        false => Some((Cutter::of_lines(reader, reading.skip + 1), None, rules)),
    })
}
