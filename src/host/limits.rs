//! How large a key may become: `bf-max-key-bytes`, `maxmemory` and the machine.

use ironbloom_core::embedding::{Budget, Ceiling};
use redis_module::raw;

use super::inquiry::Section;
use super::server::Server;
use super::{eviction, info, machine, stats};
use crate::requests::sender::Sender;
use crate::settings::MAX_KEY_BYTES;

/// Asking the server takes microseconds, so a key is checked as it passes each multiple of this.
/// In between it may overshoot `maxmemory` as any Redis type does.
const STEP: usize = 64 << 10;
/// With no `maxmemory`, less than this is checked against the machine by our own count alone.
const SMALL: usize = 16 << 20;
/// Left for clients' buffers, which could otherwise tip a key that just fits into eviction.
const HEADROOM: usize = 1 << 20;

fn key_ceiling() -> Ceiling {
    match MAX_KEY_BYTES.get() as usize {
        0 => Ceiling::FORMAT,
        bytes => Ceiling::FORMAT.lowered_to(bytes, MAX_KEY_BYTES.name),
    }
}

impl Server<'_> {
    fn ceiling_for(self, held: usize, more: usize) -> Ceiling {
        if self.must_be_obeyed() {
            return Ceiling::FORMAT;
        }
        let has_maxmemory = self.has_flag(raw::REDISMODULE_CTX_FLAGS_MAXMEMORY);
        let memory = (has_maxmemory || more > SMALL).then(|| Section::named(c"memory"));
        // A value that is still being built is not in our count yet.
        let counted_by_us = || info::total_bytes().max(held);
        let used =
            memory.as_ref().map_or_else(counted_by_us, |memory| memory.number(c"used_memory"));
        let machine = if more > SMALL { machine::bytes() } else { machine::recent_bytes() };
        let on_machine = held.saturating_add(machine.saturating_sub(used));
        let ceiling = key_ceiling().lowered_to(on_machine, "the machine's memory");
        let Some(memory) = memory.filter(|_| has_maxmemory) else { return ceiling };

        let maxmemory = memory.number(c"maxmemory");
        let counted = used.saturating_sub(memory.number(c"mem_not_counted_for_evict"));
        let within =
            |limit: usize| held.saturating_add(limit.saturating_sub(counted)).min(maxmemory);
        if !self.has_flag(raw::REDISMODULE_CTX_FLAGS_EVICT) {
            return ceiling.lowered_to(within(maxmemory), "what is left of maxmemory");
        }
        let mut limit = maxmemory - HEADROOM.min(maxmemory / 64);
        if counted.saturating_add(more) > limit {
            let policy = memory.text(c"maxmemory_policy").unwrap_or_default();
            limit += eviction::evictable_bytes(self, policy, more);
        }
        ceiling.lowered_to(within(limit), "what eviction can free of maxmemory")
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
        self.ceiling_for(held, more).check(needed).inspect_err(|_| stats::count_refusal())
    }

    /// Redis 6.2 would save a longer string cut short, if it compresses.
    fn admit_string(&self, len: usize) -> ironbloom_core::Result<()> {
        let longest = Ceiling { bytes: u32::MAX as usize, limit: "this server's snapshot format" };
        let is_before_7 = || optional_api!(RedisModule_TryAlloc).is_none();
        if len > longest.bytes && is_before_7() && !self.must_be_obeyed() {
            return longest.check(len).inspect_err(|_| stats::count_refusal());
        }
        Ok(())
    }
}
