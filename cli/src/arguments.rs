//! What the command takes. The comments here are its help.

use clap::{Parser, Subcommand};

use crate::commands::{build, check, delete, export, import, load, report, size};
use crate::connection::Server;

/// Files, backups and reports for Ironbloom's filters and sketches.
#[derive(Parser)]
#[command(name = "ironbloom", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub job: Job,
    #[command(flatten)]
    pub server: Server,
}

#[derive(Subcommand)]
pub enum Job {
    /// Add the items of files to a Bloom filter, or make one that is sized for them
    Load(load::Load),
    /// Print the lines that may be in a Bloom filter, on a server or in a file
    #[command(
        after_help = "The exit status is 0 if it selected a line, 1 if none, and 2 on an error."
    )]
    Check(check::Check),
    /// Make a Bloom filter's file, without a server
    Build(build::Build),
    /// Write a filter or a sketch to a file
    Export(export::Export),
    /// Put the filter or the sketch in a file on a server
    Import(import::Import),
    /// Delete a filter or a sketch, with its shards
    Delete(delete::Delete),
    /// Show each key's type, memory, fill and error rate, with advice
    Report(report::Report),
    /// Tell the memory that a Bloom filter would take
    Size(size::Size),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}
