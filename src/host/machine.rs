//! The memory that the server's process may have.

use std::cell::Cell;
use std::fs;
use std::time::{Duration, Instant};

use super::control_group;

/// Measuring reads several files, so small allocations share a figure for this long.
const LIFETIME: Duration = Duration::from_secs(1);

thread_local! {
    static LATEST: Cell<Option<(Instant, usize)>> = const { Cell::new(None) };
}

pub(super) fn recent_bytes() -> usize {
    let recent = LATEST.get().filter(|(measured, _)| measured.elapsed() < LIFETIME);
    recent.map_or_else(bytes, |(_, bytes)| bytes)
}

/// A limit may be changed while the server runs, and the server may be moved to another group.
pub(super) fn bytes() -> usize {
    // SAFETY: `sysconf` only reads.
    let [pages, page] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|key| unsafe { libc::sysconf(key) });
    let physical = if pages > 0 && page > 0 { pages as usize * page as usize } else { usize::MAX };
    let [groups, mounts] = ["/proc/self/cgroup", "/proc/self/mountinfo"]
        .map(|path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned());
    let bytes = control_group::memory_limit(&groups, &mounts).unwrap_or(physical).min(physical);
    LATEST.set(Some((Instant::now(), bytes)));
    bytes
}
