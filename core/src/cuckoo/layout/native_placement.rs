//! Which of its two buckets a native fingerprint takes, and whom it evicts.

use std::hint::select_unpredictable;

use crate::cuckoo::geometry::{Bucket, Fingerprint, Geometry, HashedItem, Link, Probe};
use crate::cuckoo::placement::Placement;
use crate::cuckoo::slots::Slots;
use crate::cuckoo::table::Table;
use crate::kernel::divisor::Divisor;
use crate::kernel::hash::{GOLDEN, fold, reduce};

pub(super) const DEFAULT_BUCKET_SIZE: u8 = 4;
/// The slots of a bucket that an eviction chooses among.
const LOOKAHEAD: u8 = 4;

#[derive(Clone, Copy)]
pub(in crate::cuckoo) struct NativePlacement {
    pub base_width: u8,
}

impl Placement for NativePlacement {
    #[inline(always)]
    fn specialize<R>(geometry: Geometry, mut work: impl FnMut(Geometry) -> R) -> R {
        let usual = |words| Geometry { bucket_size: DEFAULT_BUCKET_SIZE, words, ..geometry };
        match (geometry.bucket_size, geometry.words) {
            (DEFAULT_BUCKET_SIZE, 1) => work(usual(1)),
            (DEFAULT_BUCKET_SIZE, 2) => work(usual(2)),
            _ => work(geometry),
        }
    }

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
        self.visit_refuges(
            slots,
            bucket,
            #[inline(always)]
            |slot, refuge| victim = select_unpredictable(slots.has_room(refuge), slot, victim),
        );
        victim
    }
}

impl NativePlacement {
    /// Tells `visit` where each of a bucket's first few fingerprints would go if it were evicted.
    #[inline(always)]
    pub fn visit_refuges<const WRITES: bool>(
        self,
        slots: Slots<WRITES>,
        bucket: Bucket,
        mut visit: impl FnMut(u8, Bucket),
    ) {
        let held_in = slots.contents(bucket);
        for slot in 0..slots.bucket_size.min(LOOKAHEAD) {
            visit(slot, Self::other_bucket(slots.buckets, bucket, self.link(held_in(slot))));
        }
    }

    /// Puts the fingerprint in the emptier of its buckets, which puts off evictions, or else makes
    /// room in up to `steps`. It fails if they have `most_copies` of it already.
    #[inline(always)]
    pub fn place(self, slots: Slots<true>, probe: Probe, most_copies: u32, steps: u16) -> bool {
        let Probe { fingerprint, buckets } = probe;
        let (first, second) =
            (slots.survey(buckets[0], fingerprint), slots.survey(buckets[1], fingerprint));
        if first.copies + second.copies >= most_copies {
            return false;
        }
        if first.empty + second.empty == 0 {
            // A longer walk in a small table only goes round in circles.
            let steps = u64::from(steps).min(8 * slots.buckets.get() + 16) as u16;
            return slots.evict(self, probe, steps);
        }
        let is_second = second.empty > first.empty;
        let offset = select_unpredictable(is_second, second.first_empty, first.first_empty);
        slots.flip(offset, fingerprint);
        true
    }

    /// The same for an item, which it counts among the table's.
    #[inline(always)]
    pub fn place_in(self, table: &mut Table, hashed: HashedItem, most: u32, steps: u16) -> bool {
        let is_placed = table.slots_mut().specialized::<Self, _>(
            #[inline(always)]
            |slots| self.place(slots, slots.probe::<Self>(hashed), most, steps),
        );
        table.used += u64::from(is_placed);
        is_placed
    }
}
