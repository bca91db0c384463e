//! Getting a command to the server that has its key, and its reply back.
//!
//! The `redis` crate parses URLs, and writes and parses the protocol. Its blocking cluster client
//! serves one thread, and fails a batch as a whole, so the routing is done here.

mod busy_wait;
mod connection;
mod dialer;
mod node;
mod request;
mod router;
mod slots;
mod socket;
mod tls;
mod topology;

pub use dialer::ConnectOptions;
pub use request::Request;
pub use router::Router;
pub use slots::slot_of;
pub use tls::Identity;
