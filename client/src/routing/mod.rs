//! Getting a command to the server that has its key, and its reply back.
//!
//! The `redis` crate speaks the protocol. Its blocking cluster client serves one thread, and fails
//! a batch as a whole, so the routing is done here.

mod dialer;
mod node;
mod request;
mod router;
mod slots;
mod topology;

pub use dialer::{ConnectOptions, Identity};
pub use request::Request;
pub use router::Router;
pub use slots::slot_of;
