//! The structures against exact models. Every test is seeded.

mod bloom;
mod bloom_rates;
mod bulk;
mod change_log;
#[path = "../common/mod.rs"]
mod common;
mod count_min;
mod cuckoo;
mod decoding;
mod dumps;
mod merge;
mod plain;
mod sketch_windows;
mod t_digest;
mod top_k;
mod window;

use common::*;
