//! Ironbloom's Bloom filters on a server or a cluster, with mirrors in local memory.
//!
//! ```
//! use std::time::Duration;
//!
//! use ironbloom_client::{Blueprint, Client, OpenOptions};
//!
//! # let server = ironbloom_tests::Server::start();
//! # let url = &server.url();
//! let client = Client::connect(url)?; // Such as "redis://127.0.0.1:6379".
//! client.create_if_missing("users", Blueprint::new(1_000_000, 0.001))?;
//!
//! let users = client.open("users")?;
//! users.add("ada")?;
//! assert_eq!(users.contains_many(["ada", "grace"])?, [true, false]);
//!
//! // A mirror answers from memory, and has every add that is more than a second old.
//! let max_lag = Some(Duration::from_secs(1));
//! let mirror = client.open_with("users", OpenOptions { max_lag, confirmed: false })?;
//! assert!(mirror.contains("ada")?);
//! # Ok::<(), ironbloom_client::Error>(())
//! ```
//!
//! A [`Client`] and a [`Filter`] may be shared between threads, and go on working in a forked
//! child. A filter that is missing is an error, and never "absent".

#![deny(missing_docs)]

mod advice;
mod blueprint;
mod client;
mod creation;
mod download;
mod draft;
mod error;
mod facts;
mod fill;
mod filter;
mod interruption;
mod kind;
mod ledger;
mod mirror;
mod per_process;
mod placement;
mod progress;
mod remote;
mod routing;
mod shards;
mod shared;
mod snapshot;
mod staging;
mod survey;
mod system;
mod transfer;
mod upload;

pub use advice::Advice;
pub use blueprint::Blueprint;
pub use client::Client;
pub use draft::Draft;
pub use error::{Error, Result};
pub use facts::Facts;
pub use fill::Fill;
pub use filter::{Filter, OpenOptions};
pub use interruption::interruptible;
pub use ironbloom_core::bloom::BloomOptions;
pub use ironbloom_core::{Bloom, Layout};
pub use kind::Kind;
pub use placement::Placement;
pub use progress::Progress;
pub use redis;
pub use routing::{ConnectOptions, Identity};
pub use shards::{MAX_SHARDS, Shards, shard_of};
pub use shared::SharedShards;
pub use snapshot::Snapshot;
pub use staging::{IfExists, Staging};
