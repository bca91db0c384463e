//! Moving fingerprints: between an item's two buckets, and from one table to another.

use super::geometry::{Geometry, Key, Probe};
use super::slots::Slots;
use crate::kernel::divisor::Divisor;

/// How a layout finds a fingerprint's other bucket, and whom it evicts.
pub(super) trait Moves: Copy {
    fn link(self, print: u64) -> u64;

    fn first_bucket(buckets: Divisor, index: u64) -> u64;

    /// Its own inverse.
    fn other_bucket(buckets: Divisor, bucket: u64, link: u64) -> u64;

    /// The slot to empty at this step of making room for `print`.
    fn victim(self, slots: Slots<true>, bucket: u64, print: u64, step: u16) -> u8;
}

impl Geometry {
    #[inline(always)]
    pub fn probe<M: Moves>(&self, key: Key) -> Probe {
        let first = M::first_bucket(self.buckets, key.index);
        Probe {
            print: self.low_bits(key.print),
            buckets: [first, M::other_bucket(self.buckets, first, key.link)],
        }
    }
}

impl Slots<'_, true> {
    /// Makes room in the first bucket by moving up to `steps` fingerprints, or changes nothing.
    #[inline(always)]
    pub fn evict<M: Moves>(self, moves: M, probe: Probe, steps: u16) -> bool {
        let mut undo = smallvec::SmallVec::<[(u64, u64); 32]>::new();
        let (mut bucket, mut print) = (probe.buckets[0], probe.print);
        for step in 0..steps {
            let place = self.place(bucket, moves.victim(self, bucket, print, step));
            let evicted = self.get(place);
            self.flip(place, evicted ^ print);
            undo.push((place, evicted ^ print));
            (bucket, print) = (M::other_bucket(self.buckets, bucket, moves.link(evicted)), evicted);
            if let Some(empty) = self.find(bucket, 0) {
                self.flip(empty, print);
                return true;
            }
        }
        undo.into_iter().for_each(|(place, bits)| self.flip(place, bits));
        false
    }

    /// Offers every fingerprint to `take`, as a key for older tables, and clears those that it
    /// takes. Tells how many are left.
    #[inline(always)]
    pub fn drain(self, moves: impl Moves, mut take: impl FnMut(Key) -> bool) -> u64 {
        let mut left = 0;
        for index in 0..self.buckets.get() {
            if self.count(index, 0) == self.bucket_size.into() {
                continue;
            }
            for slot in 0..self.bucket_size {
                let place = self.place(index, slot);
                match self.get(place) {
                    0 => {}
                    print if take(Key { index, print, link: moves.link(print) }) => {
                        self.flip(place, print)
                    }
                    _ => left += 1,
                }
            }
        }
        left
    }
}
