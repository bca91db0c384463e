//! The `ironbloom` command: a thin layer over `ironbloom-client`. docs/command-line.md is its manual.
//!
//! `arguments` says what it takes, `input` turns files into items, and `commands` does the jobs.

mod arguments;
mod building;
mod commands;
mod connection;
mod input;
mod interruption;
mod messages;
mod progress;
mod report;
mod value_file;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::arguments::{Arguments, Job};
use crate::commands::{build, check, delete, export, import, load, size};

/// As grep's.
const NONE_FOUND: u8 = 1;
const FAILED: u8 = 2;

fn run(Arguments { server, job }: Arguments) -> Result<ExitCode> {
    interruption::listen()?;
    match job {
        Job::Load(load) => load::run(&server, load)?,
        Job::Check(check) => {
            if check::run(&server, check)? == 0 {
                return Ok(NONE_FOUND.into());
            }
        }
        Job::Build(build) => build::run(build)?,
        Job::Export(export) => export::run(&server, export)?,
        Job::Import(import) => import::run(&server, import)?,
        Job::Delete(delete) => delete::run(&server, delete)?,
        Job::Report(report) => commands::report::run(&server, report)?,
        Job::Size(size) => size::run(size)?,
        Job::Completions { shell } => {
            // The generator would panic at a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ironbloom", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let outcome = match Arguments::try_parse() {
        Ok(arguments) => run(arguments),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            messages::print_error(mistake.to_string().trim_end());
            return FAILED.into();
        }
    };
    interruption::end_if_interrupted();
    outcome.unwrap_or_else(|error| {
        if messages::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        messages::note(format_args!("{error:#}"));
        FAILED.into()
    })
}
