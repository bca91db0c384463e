//! `ironbloom size`.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use indicatif::HumanBytes;
use ironbloom_client::Blueprint;

#[derive(Args)]
pub struct Size {
    /// The items that it is to hold
    items: u64,
    /// The chance that an absent item is reported present
    error: f64,
    /// The keys that it is spread over
    #[arg(long, value_name = "N", default_value_t = 1)]
    shards: usize,
}

pub fn run(Size { items, error, shards }: Size) -> Result<()> {
    let bytes = Blueprint { shards, ..Blueprint::new(items, error) }.memory()?;
    let (rounded, bits) = (HumanBytes(bytes), 8.0 * bytes as f64 / items as f64);
    Ok(writeln!(io::stdout(), "{bytes} bytes ({rounded}), {bits:.1} bits an item")?)
}
