//! `ironbloom load`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, ensure};
use clap::Args;
use ironbloom_client::{Client, IfExists};

use crate::building::Sizing;
use crate::connection::Server;
use crate::input::{Input, Reading};
use crate::interruption::postponed;
use crate::messages::{note, shown};
use crate::progress::watcher;

/// Two keep a server busy. Its other clients would wait behind any more.
const ADDING_THREADS: usize = 2;

#[derive(Args)]
pub struct Load {
    key: OsString,
    /// One item a line, plain, gzip or zstd. - stands for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Swap a new filter in for the one at the key, with its error rate and shards by default
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    sizing: Sizing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(server: &Server, Load { key, files, replace, sizing, reading }: Load) -> Result<()> {
    let (key, mut input) = (key.as_encoded_bytes(), Input::new(files, reading)?);
    let client = server.connect()?;
    let mut sizing = match client.filter_facts(key)? {
        None => sizing,
        Some(old) if replace => {
            // Only the server's clock can say when an item was added.
            ensure!(
                old.window_seconds.is_none(),
                "the filter has a WINDOW, which a new one would lack; add to it without --replace, \
                 or delete it first"
            );
            sizing.or_as(&old)
        }
        Some(_) => {
            if sizing.is_given() {
                note("the filter exists, so the options of a new one need --replace to apply");
            }
            return add(&client, key, &mut input);
        }
    };
    if sizing.layout.is_none() {
        sizing.layout = Some(client.default_layout(key)?);
    }
    let built = sizing.build(&mut input, !replace)?;
    let if_exists = IfExists::replace_if(replace);
    postponed(|| client.upload_with(key, &built.filter, if_exists, watcher("Uploading")))?;
    Ok(writeln!(io::stdout(), "{}: {}", shown(key), built.summary())?)
}

/// Others may be adding too, so the items go to the filter itself, and not to a copy.
fn add(client: &Client, key: &[u8], input: &mut Input) -> Result<()> {
    // Bad input is found before the first item goes in.
    input.count()?;
    let (filter, new) = (client.open(key)?, AtomicU64::new(0));
    let items = input.each_batch("Adding", ADDING_THREADS, |batch| {
        new.fetch_add(filter.add_all(batch)?, Relaxed);
        Ok(())
    });
    let items =
        items.context("not all of the items were added, and it is safe to run this again")?;
    let (key, new) = (shown(key), new.into_inner());
    Ok(writeln!(io::stdout(), "{key}: {items} items, of which {new} were new")?)
}
