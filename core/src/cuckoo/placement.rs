//! Moving fingerprints: between an item's two buckets, and from one table to another.

use super::geometry::{Bucket, Fingerprint, Geometry, HashedItem, Link, Probe, SlotOffset};
use super::slots::Slots;
use crate::kernel::divisor::Divisor;

/// How a layout finds a fingerprint's other bucket, and whom it evicts.
pub(super) trait Placement: Copy {
    /// Hands `work` the same geometry, in which all that the layout's defaults fix is a constant.
    fn specialize<R>(geometry: Geometry, work: impl FnMut(Geometry) -> R) -> R;

    fn link(self, fingerprint: Fingerprint) -> Link;

    fn first_bucket(buckets: Divisor, index: u64) -> Bucket;

    /// Its own inverse.
    fn other_bucket(buckets: Divisor, bucket: Bucket, link: Link) -> Bucket;

    /// The slot to empty at this step of making room for `fingerprint`.
    fn victim(self, slots: Slots<true>, bucket: Bucket, fingerprint: Fingerprint, step: u16) -> u8;
}

impl Geometry {
    #[inline(always)]
    pub fn probe<M: Placement>(&self, hashed: HashedItem) -> Probe {
        let first = M::first_bucket(self.buckets, hashed.index);
        self.probe_at(hashed, [first, M::other_bucket(self.buckets, first, hashed.link)])
    }
}

impl<const WRITES: bool> Slots<'_, WRITES> {
    /// Runs `work`, which is compiled apart for each default geometry. Its loops over a bucket's
    /// words and slots then unroll.
    #[inline(always)]
    pub fn specialized<M: Placement, R>(self, mut work: impl FnMut(Self) -> R) -> R {
        M::specialize(
            self.geometry,
            #[inline(always)]
            |geometry| work(Self { geometry, ..self }),
        )
    }
}

impl Slots<'_, true> {
    /// Makes room in the first bucket by moving up to `steps` fingerprints, or changes nothing.
    #[inline(always)]
    pub fn evict<M: Placement>(self, placement: M, probe: Probe, steps: u16) -> bool {
        let mut undo = smallvec::SmallVec::<[(SlotOffset, Fingerprint); 32]>::new();
        let (mut bucket, mut fingerprint) = (probe.buckets[0], probe.fingerprint);
        for step in 0..steps {
            let offset = self.offset(bucket, placement.victim(self, bucket, fingerprint, step));
            let evicted = self.get(offset);
            // One flip exchanges the two, and a second one would undo that.
            let difference = Fingerprint(evicted.0 ^ fingerprint.0);
            self.flip(offset, difference);
            undo.push((offset, difference));
            (bucket, fingerprint) =
                (M::other_bucket(self.buckets, bucket, placement.link(evicted)), evicted);
            if let Some(empty) = self.find(bucket, Fingerprint::EMPTY) {
                self.flip(empty, fingerprint);
                return true;
            }
        }
        undo.into_iter().for_each(|(offset, bits)| self.flip(offset, bits));
        false
    }

    /// Offers every fingerprint to `take`, as an item for older tables, and clears those that it
    /// takes. Tells how many are left.
    #[inline(always)]
    pub fn drain<M: Placement>(
        self,
        placement: M,
        mut take: impl FnMut(HashedItem) -> bool,
    ) -> u64 {
        let (mut left, mut next) = (0, 0);
        while let Some(bucket @ Bucket(index)) = self.first_occupied::<M>(next) {
            next = index + 1;
            for slot in 0..self.bucket_size {
                let offset = self.offset(bucket, slot);
                let fingerprint = self.get(offset);
                if fingerprint == Fingerprint::EMPTY {
                    continue;
                }
                if take(HashedItem { index, fingerprint, link: placement.link(fingerprint) }) {
                    self.flip(offset, fingerprint);
                } else {
                    left += 1;
                }
            }
        }
        left
    }

    /// A table that is worth draining is mostly empty, so this is most of the work.
    #[inline(always)]
    fn first_occupied<M: Placement>(self, from: u64) -> Option<Bucket> {
        self.specialized::<M, _>(
            #[inline(always)]
            |slots| {
                let mut bucket = Bucket(from);
                while bucket.0 < slots.buckets.get() {
                    if !slots.is_empty(bucket) {
                        return Some(bucket);
                    }
                    bucket.0 += 1;
                }
                None
            },
        )
    }
}
