//! All of a command's input, which it may go through more than once.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use super::batch::{Batch, Entry};
use super::decoding::{Text, decode};
use super::lines::{self, Lines};
use super::options::Reading;
use super::source::Source;
use super::table::Table;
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
            let mut open = || {
                let bytes = bar.wrap_read(source.open(self.keeps_pipes)?);
                let text = decode(Box::new(bytes), reading.encoding)?;
                anyhow::Ok((text.is_converted, batches(text, reading)?))
            };
            let (is_converted, mut next) = open().context(name.clone())?;
            in_order(
                most_threads,
                || next().with_context(|| name.clone()),
                |batch| work(&batch.entries(reading, is_converted).with_context(|| name.clone())?),
                &mut take,
            )?;
        }
        Ok(())
    }
}

type Batches<'a> = Box<dyn FnMut() -> Result<Option<Batch>> + Send + 'a>;

fn batches(Text { mut reader, .. }: Text, reading: &Reading) -> Result<Batches<'_>> {
    lines::skip(&mut reader, reading.skip)?;
    if reading.is_table() {
        let mut table = Table::open(reader, reading)?;
        return Ok(Box::new(move || table.as_mut().map_or(Ok(None), Table::next_batch)));
    }
    let mut lines = Lines { reader, next_number: reading.skip + 1 };
    Ok(Box::new(move || lines.next_batch()))
}
