//! What is timed. `main.rs` gives each group its name.

pub mod bloom;
pub mod clients;
mod filters;
