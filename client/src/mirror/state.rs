//! A mirror's copies and its lease.
//!
//! Invariant: while there is a lease, every shard has a copy.

use std::collections::HashMap;
use std::iter::once;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use ironbloom_core::embedding::bloom::RawBloom;

use super::poll::Cursor;
use crate::placement::Placement;
use crate::shards::{shard_hash, shard_of, share_out};
use crate::system::Moment;

/// With more of its own adds than this between two polls, a mirror leaves lookups to the server.
const MOST_OWN_ADDS: usize = 1 << 16;

pub struct ShardCopy {
    pub filter: RawBloom,
    /// It has every change before this one.
    pub cursor: Cursor,
    /// When the latest complete poll was sent.
    pub complete_at: Option<Moment>,
    /// The server's time at that poll. A window expires by it, since our clock may differ.
    pub server_time: u64,
    pub is_confirmed: bool,
}

impl ShardCopy {
    #[inline(always)]
    fn look_up<'a>(&self, items: impl Iterator<Item = &'a [u8]>, answer: impl FnMut(&[bool])) {
        self.filter.may_contain(items, &|| self.server_time, answer);
    }

    fn contains_many(&self, items: &[impl AsRef<[u8]>]) -> Vec<bool> {
        let mut found = Vec::with_capacity(items.len());
        self.look_up(items.iter().map(AsRef::as_ref), |block| found.extend_from_slice(block));
        found
    }
}

pub struct State {
    pub placement: Arc<Placement>,
    copies: Vec<Option<ShardCopy>>,
    lease_end: Moment,
    /// A poll that was sent before this gives no lease.
    awaits_poll_after: Moment,
    /// The hashes of our own adds that no poll has covered yet, and when each was acknowledged. In
    /// the copy itself, they would be lost to a new download, or expire with an old generation.
    own_adds: HashMap<u64, Moment, foldhash::fast::RandomState>,
}

impl State {
    pub fn new(placement: Arc<Placement>) -> Self {
        Self {
            copies: placement.keys().iter().map(|_| None).collect(),
            placement,
            lease_end: Moment::default(),
            awaits_poll_after: Moment::now(),
            own_adds: HashMap::default(),
        }
    }

    #[inline]
    pub fn has_lease(&self) -> bool {
        Moment::now() < self.lease_end
    }

    #[inline]
    pub fn copy(&self, shard: usize) -> Option<&ShardCopy> {
        self.copies[shard].as_ref()
    }

    pub fn copy_mut(&mut self, shard: usize) -> Option<&mut ShardCopy> {
        self.copies[shard].as_mut()
    }

    /// Gives the old copy, to be freed outside the lock. The lease was for that one.
    pub fn replace_copy(&mut self, shard: usize, copy: Option<ShardCopy>) -> Option<ShardCopy> {
        self.lease_end = Moment::default();
        std::mem::replace(&mut self.copies[shard], copy)
    }

    #[inline]
    fn is_own(&self, item: &[u8]) -> bool {
        !self.own_adds.is_empty() && self.own_adds.contains_key(&shard_hash(item))
    }

    /// Nothing without a lease.
    pub fn contains(&self, item: &[u8]) -> Option<bool> {
        let copy = self.copy(shard_of(item, self.copies.len()))?;
        // Reading the clock is slow, but free while we wait for memory.
        copy.filter.prefetch(item);
        if !self.has_lease() {
            return None;
        }
        let mut is_found = false;
        copy.look_up(once(item), |answers| is_found = answers[0]);
        Some(self.is_own(item) | is_found)
    }

    /// Nothing without a lease.
    pub fn contains_many(&self, items: &[impl AsRef<[u8]>]) -> Option<Vec<bool>> {
        let mut found = match &self.copies[..] {
            _ if !self.has_lease() => return None,
            [only] => only.as_ref()?.contains_many(items),
            copies => {
                let mut found = vec![false; items.len()];
                for share in share_out(items, copies.len()) {
                    share.scatter(self.copy(share.shard)?.contains_many(&share.items), &mut found);
                }
                found
            }
        };
        if !self.own_adds.is_empty() {
            found
                .iter_mut()
                .zip(items)
                .for_each(|(found, item)| *found |= self.is_own(item.as_ref()));
        }
        Some(found)
    }

    /// Call it once the server has acknowledged the items.
    pub fn remember_own(&mut self, items: &[impl AsRef<[u8]>]) {
        if self.own_adds.len() + items.len() > MOST_OWN_ADDS {
            return self.await_next_poll();
        }
        let now = Moment::now();
        self.own_adds.extend(items.iter().map(|item| (shard_hash(item.as_ref()), now)));
    }

    /// Ends the lease, until a poll has seen all that has happened so far.
    pub fn await_next_poll(&mut self) {
        (self.lease_end, self.awaits_poll_after) = (Moment::default(), Moment::now());
        self.own_adds.clear();
    }

    /// Works out the lease from the shard that is furthest behind.
    pub fn renew_lease(&mut self, max_lag: Duration, needs_confirmation: bool) {
        let complete_at = |copy: &Option<ShardCopy>| {
            copy.as_ref().filter(|copy| copy.is_confirmed || !needs_confirmation)?.complete_at
        };
        let oldest = self.copies.iter().map(complete_at).min().flatten();
        match oldest.filter(|&sent| sent > self.awaits_poll_after) {
            Some(sent) => {
                self.lease_end = sent.plus(max_lag);
                self.own_adds.retain(|_, acknowledged| *acknowledged >= sent);
            }
            None => self.lease_end = Moment::default(),
        }
    }
}

/// The state, for lookups and the follower.
pub struct SharedState(RwLock<State>);

impl SharedState {
    pub fn new(state: State) -> Arc<Self> {
        Arc::new(Self(state.into()))
    }

    /// After a panic it still holds: a cursor or a lease only moves once the changes are in.
    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn try_read(&self) -> Option<RwLockReadGuard<'_, State>> {
        self.0.try_read().ok()
    }

    /// Swaps the state for `empty`, unless somebody is using it. Then it gives `empty` itself.
    pub fn take_or(&self, mut empty: State) -> State {
        if let Ok(mut state) = self.0.try_write() {
            std::mem::swap(&mut *state, &mut empty);
        }
        empty
    }
}
