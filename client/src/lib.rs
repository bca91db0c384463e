//! Ironbloom's Bloom filters on a server or a cluster.

mod blueprint;
mod client;
mod creation;
mod download;
mod error;
mod mirror;
mod per_process;
mod placement;
mod progress;
mod routing;
mod shards;
mod staging;
mod system;
mod upload;
pub use blueprint::Blueprint;
pub use client::Client;
pub use error::{Error, Result};
pub use placement::Placement;
pub use progress::Progress;
pub use redis;
pub use routing::{ConnectOptions, Identity};
pub use shards::{MAX_SHARDS, Shards, shard_of};
pub use staging::{IfExists, Staging};
