//! The native layout: fingerprints as wide as the error rate needs, in any even number of buckets.
//!
//! ```text
//! (a, b)      = the item's 128-bit hash;  w0 = the first table's width;  w = this table's
//! base        = 1 + (b * (2^w0 - 1) >> 64)
//! fingerprint = base | (b << w0) mod 2^w
//! first       = a mod buckets
//! second      = ((fold(base, GOLDEN) | 1) - first) mod buckets
//! ```
//!
//! A table's buckets are a multiple of the last one's, and its fingerprints extend the last one's,
//! so items that collide in it collide in every older table. An odd number less `first` is never
//! `first`, so the two buckets differ.
//!
//! A lookup compares 2 * bucket size slots in each table. The first table takes at most half of
//! the error budget, and table t gets 1 / (t * (t + 1)) of the rest, so the rate holds after any
//! growth.
//!
//! Copies of one item could fill both of its buckets. So the third copy and later ones are
//! counted in a map, under the whole hash. So is an item for which a table that is not yet full
//! cannot make room, as happens when many items come twice.

use super::native_placement::{DEFAULT_BUCKET_SIZE, NativePlacement};
use crate::cuckoo::geometry::{Fingerprint, Geometry, HashedItem, MAX_WIDTH, Pairs, Probe};
use crate::cuckoo::options::{CuckooOptions, MAX_ERROR};
use crate::cuckoo::placement::Placement;
use crate::cuckoo::repeats::Repeats;
use crate::cuckoo::sizing::{DEFAULT_ERRORS, buckets_for, room, width_for};
use crate::cuckoo::slots::Slots;
use crate::cuckoo::table::Table;
use crate::cuckoo::tables::{AddOptions, CuckooLayout, Parameters, Tables};
use crate::kernel::hash::{Hash, reduce, xxh3};
use crate::kernel::selection::Selection;
use crate::memory::ArraySource;
use crate::{Error, Result};

const COPIES_IN_TABLE: u32 = 2;
/// The most evictions for one item in a filter with repeats, where long walks are often in vain.
const STEPS_WITH_REPEATS: u16 = 32;

pub(in crate::cuckoo) struct Native {
    pub error: f64,
    pub placement: NativePlacement,
    pub repeats: Repeats,
    /// Only for the stamp, since a compaction resets the count of deletes.
    pub compactions: u64,
}

/// What repeats are counted under.
#[inline(always)]
fn identity(hashed: HashedItem) -> Hash {
    Hash(hashed.index, hashed.fingerprint.0)
}

impl CuckooLayout for Native {
    type Placement = NativePlacement;

    #[inline(always)]
    fn hashed(&self, item: &[u8]) -> HashedItem {
        let (Hash(index, bits), base_width) = (xxh3(item), self.placement.base_width);
        let fingerprint =
            Fingerprint((1 + reduce(bits, (1 << base_width) - 1)) | bits << base_width);
        HashedItem { index, fingerprint, link: self.placement.link(fingerprint) }
    }

    fn table(
        &self,
        parameters: &Parameters,
        position: usize,
        buckets: u64,
        arrays: &mut ArraySource,
    ) -> Result<Table> {
        let width = self.width(parameters.bucket_size, position);
        if width > MAX_WIDTH {
            return Err(Error::CannotGrow("its error budget is spent; use a larger EXPANSION"));
        }
        let geometry = Geometry::new(buckets, parameters.bucket_size, width);
        Ok(Table::new(arrays.segments(geometry.bytes())?, geometry))
    }

    #[inline(always)]
    fn target(filter: &Tables<Self>) -> usize {
        filter.tables.iter().rposition(|table| room(table) > 0).unwrap_or(0)
    }

    #[inline(always)]
    fn room(table: &Table) -> u64 {
        room(table)
    }

    #[inline(always)]
    fn insert_in_target(&self, parameters: &Parameters, slots: Slots<true>, probe: Probe) -> bool {
        self.placement.place(slots, probe, COPIES_IN_TABLE, self.steps(parameters))
    }

    /// Tries the older tables with room, so that what deletes free in them is used again.
    #[inline(always)]
    fn insert_elsewhere(
        filter: &mut Tables<Self>,
        hashed: HashedItem,
        adding: AddOptions,
    ) -> Result<()> {
        let (placement, steps) = (filter.layout.placement, filter.layout.steps(&filter.parameters));
        let mut has_room = false;
        for table in filter.tables.iter_mut().rev().filter(|table| room(table) > 0) {
            let is_target = !std::mem::replace(&mut has_room, true);
            let probe = table.geometry.probe::<NativePlacement>(hashed);
            if table.slots().copies(probe) >= COPIES_IN_TABLE {
                break;
            }
            if !is_target && placement.place_in(table, hashed, COPIES_IN_TABLE, steps) {
                return Ok(());
            }
        }
        filter.overflow(hashed, has_room, adding)
    }

    /// Prefetches where the evictions that this block is about to need will look.
    #[inline(always)]
    fn look_ahead(&self, table: &Table, pairs: &Pairs, open: Selection) {
        if table.is_cached(1) || table.used < table.geometry.slot_count() / 4 * 3 {
            return;
        }
        table.slots().specialized::<NativePlacement, _>(
            #[inline(always)]
            |slots| {
                let crowded = open.filter(
                    #[inline(always)]
                    |item| {
                        !slots.has(Probe { fingerprint: Fingerprint::EMPTY, buckets: pairs[item] })
                    },
                );
                for item in crowded.iter() {
                    self.placement.visit_refuges(
                        slots,
                        pairs[item][0],
                        #[inline(always)]
                        |_, refuge| slots.prefetch(refuge),
                    );
                }
            },
        );
    }

    #[inline(always)]
    fn has_repeats(&self) -> bool {
        !self.repeats.is_empty()
    }

    #[inline(always)]
    fn repeats(&self, hashed: HashedItem) -> u64 {
        self.repeats.count(identity(hashed))
    }

    #[inline(always)]
    fn remove_repeat(&mut self, hashed: HashedItem) -> bool {
        self.repeats.decrement(identity(hashed))
    }

    fn error(&self) -> Option<f64> {
        Some(self.error)
    }

    #[inline]
    fn memory(&self) -> usize {
        self.repeats.memory()
    }
}

impl Native {
    pub fn new(error: f64, base_width: u8) -> Self {
        Self {
            error,
            placement: NativePlacement { base_width },
            repeats: Repeats::default(),
            compactions: 0,
        }
    }

    /// The most evictions for one item.
    #[inline(always)]
    fn steps(&self, parameters: &Parameters) -> u16 {
        match self.has_repeats() {
            true => parameters.max_iterations.min(STEPS_WITH_REPEATS),
            false => parameters.max_iterations,
        }
    }

    fn width(&self, bucket_size: u8, position: usize) -> u8 {
        let base_width = self.placement.base_width;
        let left = self.error - 2.0 * f64::from(bucket_size) / ((1_u64 << base_width) - 1) as f64;
        match position {
            0 => base_width,
            _ => width_for(left / (position * (position + 1)) as f64, bucket_size).max(base_width),
        }
    }

    pub fn filter(options: &CuckooOptions, arrays: &mut ArraySource) -> Result<Tables<Self>> {
        let parameters = Parameters {
            bucket_size: options.bucket_size.unwrap_or(DEFAULT_BUCKET_SIZE),
            max_iterations: options.max_iterations.unwrap_or(500),
            expansion: options.expansion.unwrap_or(2),
        };
        let buckets = buckets_for(options.capacity, parameters.bucket_size);
        let asked = options.error.map(|error| error.min(MAX_ERROR));
        let (first, error) = asked.map_or(DEFAULT_ERRORS, |error| (error / 2.0, error));
        Tables::new(
            Self::new(error, width_for(first, parameters.bucket_size)),
            parameters,
            (1, buckets),
            arrays,
        )
    }
}

impl Tables<Native> {
    /// For an item that no table took. Only a new item causes growth, and only once all are full.
    fn overflow(&mut self, hashed: HashedItem, has_room: bool, adding: AddOptions) -> Result<()> {
        if self.layout.repeats.increment(identity(hashed)) {
            return Ok(());
        }
        let refusal = match self.check_growth(adding) {
            // Only items that were chosen to collide get this many.
            _ if self.layout.repeats.len() as u64 >= self.slot_count() && has_room => {
                Some(Error::Full)
            }
            _ if has_room => None,
            Ok(()) if self.has(hashed) => None,
            Ok(()) => return self.grow_with(hashed, adding),
            // Past its capacity, evictions are slow. Free slots can still be had for nothing.
            Err(Error::Full) if self.take_free_slot(hashed) => return Ok(()),
            // Counting what seems to be a repeat would keep every false positive, without end.
            Err(refusal) => Some(refusal),
        };
        if let Some(refusal) = refusal.filter(|_| !(adding.is_replayed)()) {
            return Err(refusal);
        }
        let held = self.memory();
        self.layout.repeats.insert(identity(hashed), 1, held, adding.budget)
    }

    fn take_free_slot(&mut self, hashed: HashedItem) -> bool {
        self.layout.placement.place_in(&mut self.tables[0], hashed, COPIES_IN_TABLE, 0)
    }
}
