//! A thin, safe layer over the server's module API.
//!
//! It uses `redis-module` for its bindings and start-up only. That crate's wrappers copy every
//! argument, treat keys as text, and abort on Redis 6.2.
//!
//! The safety argument that most blocks here share: the server calls us on its main thread, with
//! a context and pointers that stay valid until we return, and none is kept beyond that. Only
//! `free` runs elsewhere, on a value that nothing else can reach.

#[macro_use]
mod api;

mod allocator;
mod aof;
mod arg;
mod borrowed;
mod c_numbers;
mod capabilities;
mod clash;
mod command;
mod config;
mod control_group;
mod dispatch;
mod entry;
mod epoch;
mod events;
mod eviction;
mod family;
mod first_aof;
mod handle;
mod help;
mod identity;
mod info;
mod inquiry;
mod keys;
mod limits;
mod load;
mod log;
mod machine;
mod merge_keys;
mod mirror_log;
mod open_array;
mod payload;
mod registration;
mod replicator;
mod reply;
mod role;
mod sample;
mod server;
mod slots;
mod snapshot;
mod stalls;
mod stats;
mod stored;
mod types;
mod valkey;
mod words;

pub use self::aof::Aof;
pub use self::arg::Arg;
pub use self::borrowed::Ref;
pub use self::c_numbers::general_format;
pub use self::command::{Access, Call, Command, Fast};
pub(crate) use self::dispatch::command_table;
pub use self::dispatch::{Declared, Route};
pub use self::entry::Entry;
pub use self::epoch::{Life, random};
pub use self::family::Family;
pub use self::identity::Identity;
pub use self::keys::Keys;
pub(crate) use self::load::export_module;
pub use self::load::on_load;
pub use self::open_array::OpenArray;
pub use self::registration::Structure;
pub use self::replicator::Replicator;
pub use self::reply::Reply;
pub use self::server::Server;
pub use self::stats::count_full;
pub(crate) use self::stored::stored;
pub use self::stored::{ServerType, Stored};
