//! Moving fingerprints: between an item's two buckets, and from one table to another.

use super::geometry::{Geometry, HashedItem, Probe};
use super::slots::Slots;
use crate::kernel::divisor::Divisor;

/// How a layout finds a fingerprint's other bucket, and whom it evicts.
pub(super) trait Placement: Copy {
    fn link(self, fingerprint: u64) -> u64;

    fn first_bucket(buckets: Divisor, index: u64) -> u64;

    /// Its own inverse.
    fn other_bucket(buckets: Divisor, bucket: u64, link: u64) -> u64;

    /// The slot to empty at this step of making room for `fingerprint`.
    fn victim(self, slots: Slots<true>, bucket: u64, fingerprint: u64, step: u16) -> u8;
}

impl Geometry {
    #[inline(always)]
    pub fn probe<M: Placement>(&self, hashed: HashedItem) -> Probe {
        let first = M::first_bucket(self.buckets, hashed.index);
        Probe {
            fingerprint: self.low_bits(hashed.fingerprint),
            buckets: [first, M::other_bucket(self.buckets, first, hashed.link)],
        }
    }
}

impl Slots<'_, true> {
    /// Makes room in the first bucket by moving up to `steps` fingerprints, or changes nothing.
    #[inline(always)]
    pub fn evict<M: Placement>(self, placement: M, probe: Probe, steps: u16) -> bool {
        let mut undo = smallvec::SmallVec::<[(u64, u64); 32]>::new();
        let (mut bucket, mut fingerprint) = (probe.buckets[0], probe.fingerprint);
        for step in 0..steps {
            let place = self.place(bucket, placement.victim(self, bucket, fingerprint, step));
            let evicted = self.get(place);
            self.flip(place, evicted ^ fingerprint);
            undo.push((place, evicted ^ fingerprint));
            (bucket, fingerprint) =
                (M::other_bucket(self.buckets, bucket, placement.link(evicted)), evicted);
            if let Some(empty) = self.find(bucket, 0) {
                self.flip(empty, fingerprint);
                return true;
            }
        }
        undo.into_iter().for_each(|(place, bits)| self.flip(place, bits));
        false
    }

    /// Offers every fingerprint to `take`, as a key for older tables, and clears those that it
    /// takes. Tells how many are left.
    #[inline(always)]
    pub fn drain(self, placement: impl Placement, mut take: impl FnMut(HashedItem) -> bool) -> u64 {
        let mut left = 0;
        for index in 0..self.buckets.get() {
            if self.count(index, 0) == self.bucket_size.into() {
                continue;
            }
            for slot in 0..self.bucket_size {
                let place = self.place(index, slot);
                match self.get(place) {
                    0 => {}
                    fingerprint
                        if take(HashedItem {
                            index,
                            fingerprint,
                            link: placement.link(fingerprint),
                        }) =>
                    {
                        self.flip(place, fingerprint)
                    }
                    _ => left += 1,
                }
            }
        }
        left
    }
}
