//! `ironbloom import`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use ironbloom_client::{Error, IfExists};

use crate::connection::Server;
use crate::interruption::postponed;
use crate::progress::watcher;
use crate::value_file;

#[derive(Args)]
pub struct Import {
    key: OsString,
    /// From `export` or `build`. - stands for standard input
    file: PathBuf,
    /// Swap it in for a value of the same type at the key
    #[arg(long)]
    replace: bool,
}

pub fn run(server: &Server, Import { key, file, replace }: Import) -> Result<()> {
    let (client, key) = (server.connect()?, key.as_encoded_bytes());
    let snapshot = value_file::read(&file)?;
    let if_exists = IfExists::replace_if(replace);
    match postponed(|| client.import(key, &snapshot, if_exists, watcher("Uploading"))) {
        Err(exists @ Error::Exists(_)) => bail!("{exists}; --replace overwrites it"),
        outcome => Ok(outcome?),
    }
}
