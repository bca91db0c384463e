//! How large a key may become: `bf-max-key-bytes`, `maxmemory` and the machine.

use ironbloom_core::budget::{Budget, Ceiling};
use redis_module::raw;

use super::inquiry::Section;
use super::{Server, info, machine};
use crate::settings::MAX_KEY_BYTES;

/// Asking the server takes microseconds, so a key is checked as it passes each multiple of this.
/// In between it may overshoot `maxmemory` as any Redis type does.
const STEP: usize = 64 << 10;
/// With no `maxmemory`, less than this is checked against the machine by our own count alone.
const SMALL: usize = 16 << 20;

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
        let memory = (has_maxmemory || more > SMALL).then(|| Section::named(c"memory"));
        let [used, uncounted, maxmemory] = match &memory {
            Some(memory) => [c"used_memory", c"mem_not_counted_for_evict", c"maxmemory"]
                .map(|field| memory.number(field)),
            None => [info::total_bytes(), 0, 0],
        };
        let with_rest_of = |limit: usize, used| held.saturating_add(limit.saturating_sub(used));
        let machine = if more > SMALL { machine::bytes() } else { machine::recent_bytes() };
        let ceiling = key_ceiling().lowered_to(with_rest_of(machine, used), "the machine's memory");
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
