//! The flags that say how to read a file.

use std::num::NonZeroUsize;

use clap::{ArgGroup, Args};
use encoding_rs::Encoding;

#[derive(Args)]
#[command(next_help_heading = "Reading", group = ArgGroup::new("table"))]
pub struct Reading {
    /// Take this column of a CSV or TSV file, named in any letter case
    #[arg(long, value_name = "NAME", group = "table")]
    pub column: Option<String>,
    /// Take this column, counting from 1, of a table without a header
    #[arg(long, value_name = "N", group = "table")]
    pub field: Option<NonZeroUsize>,
    /// Take whole lines, even from a .csv or .tsv file
    #[arg(long, conflicts_with = "table")]
    pub lines: bool,
    /// The character between columns, or "tab" [default: , tab ; or |, whichever the header has]
    #[arg(long, value_name = "CHARACTER", value_parser = separator, requires = "table")]
    pub separator: Option<u8>,
    /// Take a table's quotes as ordinary characters
    #[arg(long, requires = "table")]
    pub no_quotes: bool,
    /// Allow rows with more or fewer columns than the first
    #[arg(long, requires = "table")]
    pub ragged: bool,
    /// Leave out this many lines at the start of each file
    #[arg(long, value_name = "LINES", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u64).range(..1 << 48))]
    pub skip: u64,
    /// Drop the spaces at an item's ends
    #[arg(long, conflicts_with = "keep_spaces")]
    pub trim: bool,
    /// Keep the spaces at an item's ends as part of it
    #[arg(long)]
    pub keep_spaces: bool,
    /// Keep bytes that are not UTF-8 text as they are
    #[arg(long)]
    pub bytes: bool,
    /// Convert from this encoding, such as windows-1252 or utf-16le
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
}

impl Reading {
    pub fn is_table(&self) -> bool {
        self.column.is_some() || self.field.is_some()
    }
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("it must be \"tab\" or one ASCII character, and not a quote"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("it must be a name such as windows-1252, latin1, shift_jis or utf-16le")
}
