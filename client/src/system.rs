//! What the standard library does not ask the system: the time with suspends, forks, and readiness.

#![allow(unsafe_code)]

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

/// `Instant` stands still while the machine sleeps, which would stretch a lease.
#[cfg(any(target_os = "linux", target_os = "android"))]
const CLOCK: libc::clockid_t = libc::CLOCK_BOOTTIME;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
const CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;

/// Nanoseconds on a clock that is never set. The default is before any other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

impl Moment {
    #[inline]
    pub fn now() -> Self {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only writes to `time`.
        let status = unsafe { libc::clock_gettime(CLOCK, &mut time) };
        assert_eq!(status, 0, "the system has no clock");
        Self(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }

    pub fn plus(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX)))
    }

    pub fn elapsed(self) -> Duration {
        Duration::from_nanos(Self::now().0.saturating_sub(self.0))
    }
}

static FORKS: AtomicU64 = AtomicU64::new(0);

/// Differs between a process and its child, if `count_forks` came before the fork. Asking for the
/// process's id would take longer than a lookup.
#[inline]
pub fn forks() -> u64 {
    FORKS.load(Relaxed)
}

pub fn count_forks() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }

    // Not a `Once`, which a fork could leave locked. Counting twice does no harm.
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    if !IS_COUNTING.load(Acquire) {
        // SAFETY: the handler only touches an atomic, which a forked child may do.
        let status = unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        assert_eq!(status, 0, "there is no memory for a fork handler");
        IS_COUNTING.store(true, Release);
    }
}

/// Whether a read would not have to wait.
pub fn is_readable(descriptor: RawFd) -> bool {
    let mut request = libc::pollfd { fd: descriptor, events: libc::POLLIN, revents: 0 };
    // SAFETY: it only writes to the one request that it is given.
    unsafe { libc::poll(&mut request, 1, 0) > 0 }
}

/// Bits that no other process has, not even a forked one.
pub fn random() -> u64 {
    let mut bytes = [0; 8];
    getrandom::getrandom(&mut bytes).expect("the system gives random bytes");
    u64::from_le_bytes(bytes)
}
