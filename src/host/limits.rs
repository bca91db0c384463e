//! How large a key may become: `bf-max-key-bytes`, `maxmemory` and the machine.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ironbloom_core::budget::{Budget, Ceiling};
use redis_module::raw;

use super::{Server, info};
use crate::settings::MAX_KEY_BYTES;

/// Asking the server takes microseconds, so a key is checked as it passes each multiple of this.
/// In between it may overshoot `maxmemory` as any Redis type does.
const STEP: usize = 64 << 10;
/// With no `maxmemory`, less than this is checked against the machine by our own count alone.
const SMALL: usize = 16 << 20;

static MACHINE_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);

pub(super) fn init() {
    // SAFETY: `sysconf` only reads.
    let [pages, page] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|key| unsafe { libc::sysconf(key) });
    let physical = (pages > 0 && page > 0).then(|| pages as usize * page as usize);
    // In a container, the machine is its control group.
    let groups = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = groups.map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok());
    MACHINE_BYTES
        .store(limits.into_iter().flatten().chain(physical).min().unwrap_or(usize::MAX), Relaxed);
}

fn memory_info<const N: usize>(fields: [&CStr; N]) -> [usize; N] {
    // SAFETY: the data is read and freed here. Without a context the server does not track it.
    unsafe {
        let data = api!(RedisModule_GetServerInfo)(null_mut(), c"memory".as_ptr());
        let read = api!(RedisModule_ServerInfoGetFieldUnsigned);
        let values = fields.map(|field| read(data, field.as_ptr(), null_mut()) as usize);
        api!(RedisModule_FreeServerInfo)(null_mut(), data);
        values
    }
}

fn key_ceiling() -> Ceiling {
    match MAX_KEY_BYTES.get() as usize {
        0 => Ceiling::FORMAT,
        bytes => Ceiling::FORMAT.lowered_to(bytes, MAX_KEY_BYTES.name),
    }
}

impl Server<'_> {
    fn ceiling_for(self, held: usize, more: usize) -> Ceiling {
        if self.is_replaying() {
            return Ceiling::FORMAT;
        }
        let has_maxmemory = self.has_flag(raw::REDISMODULE_CTX_FLAGS_MAXMEMORY);
        let [used, uncounted, maxmemory] = match has_maxmemory || more > SMALL {
            true => memory_info([c"used_memory", c"mem_not_counted_for_evict", c"maxmemory"]),
            false => [info::total_bytes(), 0, 0],
        };
        let with_rest_of = |limit: usize, used| held.saturating_add(limit.saturating_sub(used));
        let machine = with_rest_of(MACHINE_BYTES.load(Relaxed), used);
        let ceiling = key_ceiling().lowered_to(machine, "the machine's memory");
        if !has_maxmemory {
            ceiling
        } else if self.has_flag(raw::REDISMODULE_CTX_FLAGS_EVICT) {
            ceiling.lowered_to(maxmemory, "maxmemory")
        } else {
            let left = with_rest_of(maxmemory, used.saturating_sub(uncounted));
            ceiling.lowered_to(left.min(maxmemory), "what is left of maxmemory")
        }
    }
}

impl Budget for Server<'_> {
    fn ceiling(&self, held: usize) -> Ceiling {
        self.ceiling_for(held, usize::MAX)
    }

    fn admit(&self, held: usize, more: usize) -> ironbloom_core::Result<()> {
        let needed = held.saturating_add(more);
        if needed / STEP == held / STEP && needed <= key_ceiling().bytes {
            return Ok(());
        }
        self.ceiling_for(held, more).check(needed).inspect_err(|_| info::count_refusal())
    }
}
