//! Ironbloom: probabilistic data structures for Redis and Valkey.
//!
//! `commands` parses, calls `ironbloom-core` and replies. `host` is the only code that touches
//! the server's module API.

mod commands;
mod error;
#[allow(unsafe_code)]
mod host;
mod requests;
mod settings;

use host::Family;

/// Every data structure that the module serves.
static FAMILIES: [&Family; 5] = [
    &commands::bloom::FAMILY,
    &commands::cuckoo::FAMILY,
    &commands::count_min::FAMILY,
    &commands::top_k::FAMILY,
    &commands::t_digest::FAMILY,
];
