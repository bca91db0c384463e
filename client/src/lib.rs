//! Ironbloom's Bloom filters on a server or a cluster.

mod blueprint;
mod client;
mod error;
mod per_process;
mod placement;
mod routing;
mod shards;
mod system;
pub use blueprint::Blueprint;
pub use client::Client;
pub use error::{Error, Result};
pub use placement::Placement;
pub use redis;
pub use routing::{ConnectOptions, Identity};
pub use shards::{MAX_SHARDS, Shards, shard_of};
