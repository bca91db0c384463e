//! Starts real servers with the module loaded, and talks to them. The benchmarks use it too.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `SERVER` | The server to run | `redis-server` on the path |
//! | `MODULE` | The module to load | a release build, made on demand |
//! | `PEER` | RedisBloom's module | none; the tests that need it only run when asked for |
//! | `IO_THREADS` | The `io-threads` of every server | none |
//! | `WRAPPER` | A command to run the server under, such as valgrind | none |

mod client;
mod cluster;
mod data;
mod reply;
mod server;
mod traffic;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use client::{Client, Command, Word, encode};
pub use cluster::Cluster;
pub use data::{Zipf, items};
pub use reply::Reply;
pub use server::{Server, Setup, module, peer};
pub use traffic::Traffic;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("a workspace").join(path)
}

/// Polls until `is_done`. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !is_done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Asserts that `hits` in `trials` is within four standard errors above `rate`.
#[track_caller]
pub fn assert_rate(hits: usize, trials: usize, rate: f64) {
    let expected = rate * trials as f64;
    let allowed = expected + 4.0 * expected.sqrt() + 1.0;
    assert!(hits as f64 <= allowed, "{hits} in {trials} is above a rate of {rate}");
}
