//! The commands: each takes a request, calls the core and replies.
//!
//! A command checks all of its arguments before it changes anything, and replicates only what it
//! applied, with every parameter that a setting or the clock supplied spelled out.

pub mod bloom;
pub mod count_min;
pub mod cuckoo;
pub mod t_digest;
pub mod top_k;

mod confirmation;
mod dumps;
mod files;
mod loadchunk;
mod open_value;
mod scandump;
mod window;
