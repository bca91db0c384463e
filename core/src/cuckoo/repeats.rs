//! Exact counts of the copies that a native filter keeps beside its tables.
//!
//! One map would stop the server for as long as it takes to rehash all of it. So a large one is
//! split, by the top bits of the hash, into shards that grow one by one.

use std::ops::Range;

use hashbrown::HashMap;

use crate::error::ensure;
use crate::kernel::hash::Hash;
use crate::memory::{Budget, allocated_size};
use crate::persist::Reader;
use crate::{Error, Result};

pub(super) const MAX_COUNT: u64 = 1 << 62;
/// An entry as it is stored: both words of the hash, and the count.
pub(super) const ENTRY_BYTES: usize = 24;
const SHARD_BITS: u32 = 10;
const LARGEST_UNSPLIT: usize = 7168;

type Shard = HashMap<Hash, u64>;

/// Stops where the loader would, so that even a forged count is saved in a form that loads.
#[inline(always)]
pub(super) fn one_more(count: u64) -> u64 {
    MAX_COUNT.min(count + 1)
}

/// Invariant: no count is zero, and there are no shards, one, or 2^`SHARD_BITS`.
#[derive(Default)]
pub(super) struct Repeats {
    shards: Box<[Shard]>,
    len: usize,
    memory: usize,
}

impl Repeats {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// About the most that this many entries take.
    pub fn memory_for(entries: usize) -> usize {
        entries.saturating_mul(2 * ENTRY_BYTES)
    }

    /// Out of range while there are no shards.
    #[inline(always)]
    fn shard_of(&self, hash: Hash) -> usize {
        (hash.0 >> (64 - SHARD_BITS)) as usize & self.shards.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn count(&self, hash: Hash) -> u64 {
        let shard = self.shards.get(self.shard_of(hash));
        shard.and_then(|shard| shard.get(&hash)).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn count_mut(&mut self, hash: Hash) -> Option<&mut u64> {
        self.shards.get_mut(self.shard_of(hash))?.get_mut(&hash)
    }

    /// Counts one more copy of an item that is here already.
    #[inline(always)]
    pub fn increment(&mut self, hash: Hash) -> bool {
        self.count_mut(hash).map(|count| *count = one_more(*count)).is_some()
    }

    #[inline(always)]
    pub fn decrement(&mut self, hash: Hash) -> bool {
        let Some(count) = self.count_mut(hash) else { return false };
        *count -= 1;
        if *count == 0 {
            self.shards[self.shard_of(hash)].remove(&hash);
            self.len -= 1;
            if self.len == 0 {
                *self = Self::default();
            }
        }
        true
    }

    /// Takes an item that is not here, if a value that holds `held` bytes may have the memory.
    pub fn insert(
        &mut self,
        hash: Hash,
        count: u64,
        held: usize,
        budget: &dyn Budget,
    ) -> Result<()> {
        match self.shards.len() {
            0 => {
                budget.admit(held, 192)?;
                self.reshard(1);
            }
            1 if self.len >= LARGEST_UNSPLIT => {
                budget.admit(held, self.memory)?;
                self.reshard(1 << SHARD_BITS);
            }
            _ => {}
        }
        let shard = &mut self.shards[self.shard_of(hash)];
        if shard.len() == shard.capacity() {
            let before = allocated_size(shard.allocation_size());
            budget.admit(held, before)?;
            shard.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
            self.memory = self.memory - before + allocated_size(shard.allocation_size());
        }
        shard.insert(hash, count);
        self.len += 1;
        Ok(())
    }

    fn reshard(&mut self, shards: usize) {
        let empty = std::iter::repeat_with(Shard::new).take(shards).collect();
        for (hash, count) in std::mem::replace(&mut self.shards, empty).into_iter().flatten() {
            self.shards[self.shard_of(hash)].insert(hash, count);
        }
        self.measure();
    }

    fn measure(&mut self) {
        let maps: usize =
            self.shards.iter().map(|shard| allocated_size(shard.allocation_size())).sum();
        self.memory = allocated_size(size_of_val(&*self.shards)) + maps;
    }

    pub fn shrink_to_fit(&mut self) {
        if self.shards.len() > 1 && self.len < LARGEST_UNSPLIT / 2 {
            self.reshard(1);
        }
        self.shards.iter_mut().for_each(Shard::shrink_to_fit);
        self.measure();
    }

    /// Some of the entries in their stored form, which is in ascending order.
    pub fn encode(&self, entries: Range<usize>) -> Vec<u8> {
        let (mut bytes, mut first) = (Vec::with_capacity(entries.len() * ENTRY_BYTES), 0);
        for shard in &self.shards {
            let wanted = entries.start.max(first)..entries.end.min(first + shard.len());
            if !wanted.is_empty() {
                let mut sorted: Vec<_> =
                    shard.iter().map(|(h, &count)| [h.0, h.1, count]).collect();
                sorted.sort_unstable();
                let words = sorted[wanted.start - first..wanted.end - first].as_flattened();
                bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            }
            first += shard.len();
        }
        bytes
    }

    /// Takes the stored entries that follow those that are here, or changes nothing.
    pub fn decode(&mut self, bytes: &[u8], budget: &dyn Budget) -> Result<()> {
        let last_shard = self.shards.iter().rfind(|shard| !shard.is_empty());
        let mut highest = last_shard.and_then(|shard| shard.keys().copied().max());
        let (mut reader, mut entries) = (Reader(bytes), Vec::new());
        while !reader.0.is_empty() {
            let (hash, count) = (Hash(reader.u64()?, reader.u64()?), reader.u64()?);
            ensure((1..=MAX_COUNT).contains(&count), "a repeat count is out of range")?;
            ensure(highest.replace(hash) < Some(hash), "the repeats are out of order")?;
            entries.push((hash, count));
        }
        entries.into_iter().try_for_each(|(hash, count)| self.insert(hash, count, 0, budget))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::memory::Ceiling;

    #[test]
    fn it_is_a_sorted_map_that_grows_in_small_steps() {
        let (mut repeats, mut model) = (Repeats::default(), BTreeMap::new());
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..300_000 {
            let (hash, before) = (Hash(random.u64(..), 1), repeats.memory());
            repeats.insert(hash, 2, 0, &Ceiling::FORMAT).unwrap();
            assert!(repeats.memory() - before < 256 << 10);
            assert!(repeats.increment(hash) && repeats.decrement(hash) && repeats.decrement(hash));
            model.insert(hash, 1);
        }
        let mut copy = Repeats::default();
        for first in (0..model.len()).step_by(50_000) {
            copy.decode(&repeats.encode(first..first + 50_000), &Ceiling::FORMAT).unwrap();
        }
        assert!(model.iter().all(|(&hash, &count)| copy.count(hash) == count));
        assert!(model.keys().all(|&hash| copy.decrement(hash)));
        assert_eq!((copy.len(), copy.memory()), (0, 0));
    }
}
