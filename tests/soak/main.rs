//! Long and large checks, for `make soak`. They need 12 GB of memory and 10 GB of disk.
//!
//! Times are printed and never asserted.

mod cluster;
mod crashes;
mod ledger;
mod many_keys;
mod size;
