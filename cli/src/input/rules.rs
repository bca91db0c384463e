//! What an item may hold.

use anyhow::{Error, anyhow};
use memchr::{memchr, memmem};

use super::options::Reading;

/// The most bytes in a line, or in a row of a table.
pub const LONGEST_LINE: usize = 1 << 20;
pub const TOO_LONG: &str =
    "is longer than the limit of 1 MiB; are its line ends or a closing quote missing?";
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn at_line(line: u64, cause: &str) -> Error {
    anyhow!("line {line} {cause}")
}

/// Why some bytes cannot be taken for text, if they cannot.
pub fn encoding_fault(bytes: &[u8], is_converted: bool) -> Option<&'static str> {
    if memchr(0, bytes).is_some() {
        Some(
            "has a NUL byte, as UTF-16 without a byte-order mark does; --encoding utf-16le or \
             utf-16be converts that, and --bytes keeps the bytes as they are",
        )
    } else if simdutf8::basic::from_utf8(bytes).is_err() {
        Some("is not UTF-8; --encoding NAME converts it, and --bytes keeps the bytes as they are")
    } else if is_converted && memmem::find(bytes, "\u{fffd}".as_bytes()).is_some() {
        Some("is not valid in its encoding; check --encoding, or --bytes takes U+FFFD in its place")
    } else {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    reading: &'a Reading,
    is_converted: bool,
    checks_encoding: bool,
    checks_returns: bool,
}

impl<'a> Rules<'a> {
    pub fn new(reading: &'a Reading, is_converted: bool) -> Self {
        let checks = !reading.bytes;
        Self { reading, is_converted, checks_encoding: checks, checks_returns: checks }
    }

    /// The same, without the checks that none of the items in `text` can fail.
    pub fn for_text(mut self, text: &[u8], may_have_returns: bool) -> Self {
        self.checks_encoding =
            self.checks_encoding && encoding_fault(text, self.is_converted).is_some();
        self.checks_returns &= may_have_returns;
        self
    }

    /// The item in a line or a cell, which is empty if that is blank, or why there is a doubt.
    #[inline]
    pub fn item<'t>(&self, text: &'t [u8]) -> Result<&'t [u8], &'static str> {
        if self.checks_encoding
            && let Some(fault) = encoding_fault(text, self.is_converted)
        {
            return Err(fault);
        }
        let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        let needs_no_trim =
            self.reading.keep_spaces || is_plain(text.first()) && is_plain(text.last());
        let item = if needs_no_trim { text } else { trimmed(text) };
        if self.checks_returns && memchr(b'\r', item).is_some() {
            return Err("has a carriage return inside; --bytes keeps it as part of the item, and \
                        tr '\\r' '\\n' turns it into a line end");
        }
        if item.len() < text.len() && !item.is_empty() && !self.reading.trim {
            return Err(
                "has a space at an item's start or end; --trim drops it, and --keep-spaces \
                        keeps it",
            );
        }
        Ok(item)
    }
}

/// Spreadsheets leave spaces that are not ASCII.
pub fn trimmed(text: &[u8]) -> &[u8] {
    str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim().as_bytes())
}
