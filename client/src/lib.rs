//! Ironbloom's Bloom filters on a server or a cluster.

mod client;
mod error;
mod per_process;
mod routing;
mod system;
pub use client::Client;
pub use error::{Error, Result};
pub use redis;
pub use routing::{ConnectOptions, Identity};
