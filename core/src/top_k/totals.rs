//! The counts of a window's closed slices, summed by fingerprint, so that one lookup finds them.
//!
//! It has fewer cells than the slices have together. A full bucket keeps its highest counts.

use std::hint::select_unpredictable as select;

use crate::Result;
use crate::memory::{Budget, Defragmenter, allocated_size};

const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
struct Bucket {
    fingerprints: [u32; LANES],
    counts: [u32; LANES],
}

pub(super) struct Totals(Box<[Bucket]>);

impl Totals {
    /// For slices of this many cells. It is smaller than one of them, to pay for the window's list.
    pub fn new(cells: usize, budget: &dyn Budget) -> Result<Self> {
        let len = (cells * 3 / 4).div_ceil(LANES);
        budget.admit(0, len * size_of::<Bucket>())?;
        super::list::filled(len.try_into().unwrap_or(u32::MAX), |_| Bucket::default()).map(Self)
    }

    #[inline(always)]
    fn place(&self, fingerprint: u32) -> usize {
        ((u64::from(fingerprint) * self.0.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn get(&self, fingerprint: u32) -> u32 {
        let Bucket { fingerprints, counts } = &self.0[self.place(fingerprint)];
        let lanes = fingerprints.iter().zip(counts);
        lanes.fold(0, |found, (&owner, &count)| found | select(owner == fingerprint, count, 0))
    }

    #[inline(always)]
    pub fn add(&mut self, fingerprint: u32, count: u32) {
        let Bucket { fingerprints, counts } = &mut self.0[self.place(fingerprint)];
        // Its own lane, or else the lowest. With the lane below its rank, one minimum finds it.
        let mut best = u64::MAX;
        for lane in 0..LANES {
            let rank = select(fingerprints[lane] == fingerprint, 0, 1 + u64::from(counts[lane]));
            best = best.min(rank * LANES as u64 + lane as u64);
        }
        let lane = best as usize % LANES;
        let (owner, held) = (fingerprints[lane], counts[lane]);
        fingerprints[lane] = select(count > held, fingerprint, owner);
        counts[lane] = select(owner == fingerprint, held.saturating_add(count), held.max(count));
    }

    pub fn clear(&mut self) {
        self.0.fill(Bucket::default());
    }

    pub fn memory(&self) -> usize {
        allocated_size(size_of_val(&*self.0))
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.slice(&mut self.0);
    }
}
