//! What is timed. `main.rs` gives each group its name.

pub mod bloom;
pub mod bulk;
pub mod clients;
pub mod compact;
pub mod cuckoo;
mod filters;
pub mod inputs;
pub mod keys;
pub mod window;
