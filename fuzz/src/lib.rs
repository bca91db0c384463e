//! What the fuzzers check, and the inputs that they start from. `make fuzz` runs them.

// The module is a library only to a server, so its parsers are compiled here again.
#[allow(dead_code)]
#[path = "../../src/error.rs"]
mod error;
#[allow(dead_code)]
#[path = "../../src/requests/plain.rs"]
mod plain;
#[allow(dead_code)]
#[path = "../../src/requests/mod.rs"]
mod requests;

#[allow(unused_imports)]
#[path = "../../core/tests/common/mod.rs"]
mod common;

mod chunks;
mod files;
mod framing;
mod loaded;
mod parsers;
mod snapshots;
mod targets;

pub use targets::{Target, named};
