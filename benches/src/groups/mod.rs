//! What is timed. `main.rs` gives each group its name.

pub mod bloom;
pub mod bulk;
pub mod clients;
pub mod compact;
pub mod count_min;
pub mod cuckoo;
pub mod files;
mod filters;
pub mod inputs;
pub mod keys;
pub mod maintenance;
pub mod mirrors;
pub mod remaining;
pub mod sketch_windows;
mod snapshots;
pub mod t_digest;
pub mod top_k;
pub mod window;
