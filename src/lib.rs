//! Ironbloom: probabilistic data structures for Redis and Valkey.
//!
//! `requests` parses plain bytes. `commands` opens keys, calls `ironbloom-core` and replies. `host`
//! is the only code that touches the server's module API.

mod commands;
mod error;
#[allow(unsafe_code)]
mod host;
mod requests;
mod settings;

host::export_module!(&[
    &commands::bloom::STRUCTURE,
    &commands::cuckoo::STRUCTURE,
    &commands::count_min::STRUCTURE,
    &commands::top_k::STRUCTURE,
    &commands::t_digest::STRUCTURE,
]);
