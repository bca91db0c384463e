//! `ironbloom check`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use indicatif::ProgressBar;
use ironbloom_client::{Error, Filter, OpenOptions, Shards, Snapshot};

use crate::connection::Server;
use crate::input::{Entry, Input, Reading};
use crate::messages::{shown, shown_path};
use crate::value_file;

/// Asking the server about one item takes about as long as downloading this much.
const BYTES_PER_LOOKUP: u64 = 256;
/// The server answers this many in a few milliseconds, so no copy is worth making.
const FEW_LOOKUPS: u64 = 50_000;
/// The copy follows the server, since the input may be a pipe that stays open for days.
const MAX_LAG: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Check {
    /// A key, or a file from `build` or `export`
    #[arg(value_name = "KEY")]
    filter: OsString,
    /// One item a line, plain, gzip or zstd. - stands for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Select the lines that are certainly not in the filter
    #[arg(long, short = 'v')]
    invert: bool,
    /// Print only how many lines were selected
    #[arg(long, short)]
    count: bool,
    /// Take KEY for a key, even if a filter's file has that name
    #[arg(long)]
    key: bool,
    /// Take KEY for a file, and never ask a server
    #[arg(long, conflicts_with = "key")]
    file: bool,
    #[command(flatten)]
    reading: Reading,
}

/// Asks the server until that has cost as much as a download would, and then makes a mirror.
struct OnServer {
    filter: Filter,
    lookups: AtomicU64,
    most_lookups: u64,
    mirror: OnceLock<Option<Filter>>,
}

impl OnServer {
    fn open(server: &Server, key: &[u8]) -> Result<Self> {
        let client = server.connect()?;
        let filter = client.open(key)?;
        // A user who may only look up cannot have a copy either.
        let facts = client.filter_facts(key).ok().flatten();
        if facts.as_ref().is_some_and(|facts| facts.lost_shards > 0) {
            bail!("the filter {:?} has lost shards; load it again with --replace", shown(key));
        }
        let most_lookups = facts.map_or(u64::MAX, |facts| facts.memory / BYTES_PER_LOOKUP);
        let most_lookups = most_lookups.max(FEW_LOOKUPS);
        Ok(Self { filter, lookups: AtomicU64::new(0), most_lookups, mirror: OnceLock::new() })
    }

    fn contains_many(&self, batch: &[Entry]) -> Result<Vec<bool>, Error> {
        let lookups = self.lookups.fetch_add(batch.len() as u64, Relaxed);
        let mirror = (lookups > self.most_lookups).then(|| {
            // Where there can be none, as on a replica, the server goes on answering.
            let options = OpenOptions { max_lag: Some(MAX_LAG), confirmed: false };
            self.mirror
                .get_or_init(|| self.filter.client().open_with(self.filter.key(), options).ok())
        });
        let mirror = mirror.and_then(Option::as_ref).filter(|mirror| mirror.is_mirrored());
        mirror.unwrap_or(&self.filter).contains_many(batch)
    }
}

enum Subject {
    InFile(Shards),
    OnServer(Box<OnServer>),
}

impl Check {
    /// An old export that stood in for the key of the same name would miss the items added since.
    fn names_a_file(&self) -> Result<bool> {
        let path = Path::new(&self.filter);
        if self.key || self.file {
            return Ok(self.file);
        }
        let is_file = path.is_file() && File::open(path).is_ok_and(Snapshot::is_start_of_file);
        let name = shown_path(path);
        ensure!(
            !is_file || name.contains(['.', '/']),
            "{name} may be a key or the file of that name; --key or --file says which"
        );
        Ok(is_file)
    }

    fn subject(&self, server: &Server) -> Result<Subject> {
        if !self.names_a_file()? {
            return Ok(Subject::OnServer(
                OnServer::open(server, self.filter.as_encoded_bytes())?.into(),
            ));
        }
        let path = Path::new(&self.filter);
        match value_file::read(path)? {
            Snapshot::Bloom(filter) => Ok(Subject::InFile(filter)),
            other => {
                bail!("{} is of the type {}, not bloom", shown_path(path), other.kind().name())
            }
        }
    }
}

/// Tells how many lines it selected.
pub fn run(server: &Server, check: Check) -> Result<u64> {
    let subject = check.subject(server)?;
    let Check { files, invert, count, reading, .. } = check;
    let mut input = Input::new(files, reading)?;
    let select = |batch: &[Entry]| {
        let found = match &subject {
            Subject::InFile(filter) => filter.contains_many(batch),
            Subject::OnServer(filter) => filter.contains_many(batch)?,
        };
        let (mut lines, mut text) = (0, Vec::new());
        for (entry, _) in batch.iter().zip(found).filter(|&(_, is_found)| is_found != invert) {
            lines += 1;
            if !count {
                text.extend_from_slice(entry.line);
                text.push(b'\n');
            }
        }
        Ok((lines, text))
    };
    // A bar would be drawn among the lines.
    let shares_terminal = !count && io::stdout().is_terminal();
    let bar = if shares_terminal { ProgressBar::hidden() } else { input.bar("Checking") };
    let mut selected = 0;
    input.each_in_order(&bar, usize::MAX, select, |(lines, text)| {
        selected += lines;
        Ok(io::stdout().write_all(&text)?)
    })?;
    drop(bar);
    if count {
        writeln!(io::stdout(), "{selected}")?;
    }
    Ok(selected)
}
