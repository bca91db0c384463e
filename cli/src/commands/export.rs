//! `ironbloom export`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ironbloom_client::IfExists;

use crate::connection::Server;
use crate::progress::watcher;
use crate::value_file::Destination;

#[derive(Args)]
pub struct Export {
    key: OsString,
    /// - stands for standard output
    file: PathBuf,
    /// Overwrite the file if it exists
    #[arg(long)]
    replace: bool,
}

pub fn run(server: &Server, Export { key, file, replace }: Export) -> Result<()> {
    let destination = Destination::new(&file, IfExists::replace_if(replace))?;
    let snapshot = server.connect()?.export(key.as_encoded_bytes(), watcher("Downloading"))?;
    destination.write(&snapshot)
}
