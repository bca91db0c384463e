//! Which of its two buckets a native fingerprint takes, and whom it evicts.

use std::hint::select_unpredictable;

use crate::cuckoo::geometry::{Bucket, Fingerprint, Link, Probe};
use crate::cuckoo::placement::Placement;
use crate::cuckoo::slots::Slots;
use crate::cuckoo::table::Table;
use crate::kernel::divisor::Divisor;
use crate::kernel::hash::{GOLDEN, fold, reduce};

/// The slots of a bucket that an eviction chooses among.
pub(super) const LOOKAHEAD: u8 = 4;

#[derive(Clone, Copy)]
pub(in crate::cuckoo) struct NativePlacement {
    pub base_width: u8,
}

impl Placement for NativePlacement {
    #[inline(always)]
    fn link(self, fingerprint: Fingerprint) -> Link {
        Link(fold(fingerprint.0 & ((1 << self.base_width) - 1), GOLDEN) | 1)
    }

    #[inline(always)]
    fn first_bucket(buckets: Divisor, index: u64) -> Bucket {
        Bucket(buckets.remainder(index))
    }

    #[inline(always)]
    fn other_bucket(buckets: Divisor, bucket: Bucket, link: Link) -> Bucket {
        let other = buckets.remainder(link.0).wrapping_sub(bucket.0);
        Bucket(other.min(other.wrapping_add(buckets.get())))
    }

    /// One whose other bucket has room, else one by hash. Those buckets are read all at once.
    #[inline(always)]
    fn victim(self, slots: Slots<true>, bucket: Bucket, fingerprint: Fingerprint, step: u16) -> u8 {
        let draw = fold(fold(fingerprint.0 ^ u64::from(step) << 48, GOLDEN) ^ bucket.0, GOLDEN);
        let mut victim = reduce(draw, slots.bucket_size.into()) as u8;
        for slot in 0..slots.bucket_size.min(LOOKAHEAD) {
            let refuge = self.bucket_after_eviction(slots, bucket, slot);
            let has_room = slots.count(refuge, Fingerprint::EMPTY) > 0;
            victim = select_unpredictable(has_room, slot, victim);
        }
        victim
    }
}

impl NativePlacement {
    /// Where a slot's fingerprint would go if it were evicted.
    #[inline(always)]
    pub fn bucket_after_eviction<const WRITES: bool>(
        self,
        slots: Slots<WRITES>,
        bucket: Bucket,
        slot: u8,
    ) -> Bucket {
        Self::other_bucket(slots.buckets, bucket, self.link(slots.get(slots.offset(bucket, slot))))
    }

    #[inline(always)]
    pub fn place(self, table: &mut Table, probe: Probe, steps: u16) -> bool {
        let slots = table.slots_mut();
        // A longer walk in a small table only goes round in circles.
        let steps = u64::from(steps).min(8 * slots.buckets.get() + 16) as u16;
        let is_placed = balance(slots, probe, u32::MAX) || slots.evict(self, probe, steps);
        table.used += u64::from(is_placed);
        is_placed
    }
}

/// Puts the fingerprint in the emptier of its buckets, which puts off evictions, unless they
/// have `most` copies of it already.
#[inline(always)]
pub(super) fn balance(
    slots: Slots<true>,
    Probe { fingerprint, buckets }: Probe,
    most: u32,
) -> bool {
    let (first, second) =
        (slots.survey(buckets[0], fingerprint), slots.survey(buckets[1], fingerprint));
    let offset =
        select_unpredictable(second.empty > first.empty, second.first_empty, first.first_empty);
    let fits = first.empty + second.empty > 0 && first.copies + second.copies < most;
    if fits {
        slots.flip(offset, fingerprint);
    }
    fits
}
