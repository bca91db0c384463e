//! A cluster's primary that has stalled may have been replaced, and not have heard of it yet.
//!
//! When it wakes, it first serves the commands that have queued up. It would confirm that an item
//! is absent which its successor has, or acknowledge an add that its successor never gets. So after
//! a stall that was long enough for a failover, it vouches for nothing until the news has had time
//! to arrive. A primary that is cut off but running stops by itself.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use redis_module::raw;

use super::inquiry;
use super::server::Server;

/// An election takes this many milliseconds, so a shorter stall is not worth a question.
const SHORTEST_FAILOVER: u64 = 500;
/// As long as a restarted node waits before it takes writes, for the same reason.
const DOUBT: u64 = 2000;

static IS_CLUSTER: AtomicBool = AtomicBool::new(false);
static LAST_SEEN_RUNNING: AtomicU64 = AtomicU64::new(0);
static DOUBT_END: AtomicU64 = AtomicU64::new(0);

/// Milliseconds on a clock that is never set. On Linux it also runs while the machine sleeps.
pub(super) fn uptime() -> u64 {
    #[cfg(target_os = "linux")]
    const CLOCK: libc::clockid_t = libc::CLOCK_BOOTTIME;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `time`.
    unsafe { libc::clock_gettime(CLOCK, &mut time) };
    time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
}

pub(super) fn init() {
    IS_CLUSTER
        .store(Server::without_client().has_flag(raw::REDISMODULE_CTX_FLAGS_CLUSTER), Relaxed);
    LAST_SEEN_RUNNING.store(uptime(), Relaxed);
}

fn node_timeout() -> Option<u64> {
    String::from_utf8(inquiry::setting("cluster-node-timeout")?).ok()?.parse().ok()
}

/// Notes that the server is running, and tells whether it has just come out of such a stall.
pub(super) fn may_be_deposed() -> bool {
    if !IS_CLUSTER.load(Relaxed) {
        return false;
    }
    let now = uptime();
    let stall = now.saturating_sub(LAST_SEEN_RUNNING.swap(now, Relaxed));
    if stall > SHORTEST_FAILOVER && node_timeout().is_none_or(|timeout| stall > timeout) {
        DOUBT_END.store(now + DOUBT, Relaxed);
    }
    now < DOUBT_END.load(Relaxed)
}
