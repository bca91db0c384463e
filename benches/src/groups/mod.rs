//! What is timed. `main.rs` gives each group its name.

pub mod bloom;
pub mod bulk;
pub mod clients;
mod filters;
pub mod inputs;
pub mod keys;
pub mod window;
