//! `ironbloom report`.

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::connection::Server;
use crate::report::{json, metrics, table};

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Prometheus,
}

#[derive(Args)]
pub struct Report {
    /// The keys to show, as for SCAN's MATCH
    #[arg(default_value = "*")]
    pattern: OsString,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

pub fn run(server: &Server, Report { pattern, format }: Report) -> Result<()> {
    let client = server.connect()?;
    let values = client.survey(pattern.as_encoded_bytes())?;
    let text = match format {
        Format::Table => table::render(&values),
        Format::Json => json::render(&values),
        Format::Prometheus => metrics::render(&values, &client.module_info()?)?,
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
