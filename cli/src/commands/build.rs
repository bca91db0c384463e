//! `ironbloom build`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ironbloom_client::{IfExists, Snapshot};

use crate::building::Sizing;
use crate::input::{Input, Reading, is_standard_stream};
use crate::messages::shown_path;
use crate::value_file::Destination;

#[derive(Args)]
pub struct Build {
    /// The filter's file. - stands for standard output
    file: PathBuf,
    /// One item a line, plain, gzip or zstd. - stands for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Overwrite the file if it exists
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    sizing: Sizing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(Build { file, inputs, replace, sizing, reading }: Build) -> Result<()> {
    let destination = Destination::new(&file, IfExists::replace_if(replace))?;
    let built = sizing.build(&mut Input::new(inputs, reading)?, !replace)?;
    let summary = built.summary();
    destination.write(&Snapshot::Bloom(built.filter))?;
    if !is_standard_stream(&file) {
        writeln!(io::stdout(), "{}: {summary}", shown_path(&file))?;
    }
    Ok(())
}
