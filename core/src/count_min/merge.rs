//! Weighted sums of count-min sketches.

use super::counters::{Counters, for_cell_size, full, read, write};
use super::window::{sum_run, total_of};
use crate::kernel::vector::dispatch;
use crate::{Error, Result};

/// Counters are merged this many at a time, in sums that stay in the L1 cache.
const MERGE_STEP: usize = 1024;

pub(super) enum Source<'a> {
    Destination,
    One(&'a Counters),
    /// What remains of a window. It is summed a step at a time, so a merge takes no memory.
    Slices {
        like: &'a Counters,
        slices: Vec<&'a Counters>,
    },
}

pub(super) struct Term<'a> {
    pub source: Source<'a>,
    pub weight: i64,
}

impl Source<'_> {
    fn total(&self, destination: &Counters) -> u64 {
        match self {
            Self::Destination => destination.total,
            Self::One(counters) => counters.total,
            Self::Slices { slices, .. } => total_of(slices.iter().copied()),
        }
    }

    /// Its counters from `start` on: at least as many as `room` holds, where they may be put.
    #[inline(always)]
    fn cells<'c, const SIZE: usize>(
        &'c self,
        destination: &'c Counters,
        start: usize,
        room: &'c mut [[u8; SIZE]],
    ) -> &'c [[u8; SIZE]] {
        match self {
            Self::Destination => &destination.grid.cells()[start..],
            Self::One(counters) => &counters.grid.cells()[start..],
            Self::Slices { slices, .. } => {
                sum_run(room, slices, start);
                room
            }
        }
    }
}

impl Counters {
    /// Replaces the counters with a weighted sum, if every one of them fits.
    pub(super) fn merge(&mut self, sources: &[Term]) -> Result<()> {
        for Term { source, .. } in sources {
            let (Source::One(other) | Source::Slices { like: other, .. }) = source else {
                continue;
            };
            if !other.grid.has_dimensions_of(&self.grid) {
                return Err(Error::invalid("width/depth is not equal"));
            }
            if other.cell_size != self.cell_size {
                return Err(Error::invalid("cell size is not equal"));
            }
        }
        let total = sources.iter().try_fold(0_i128, |total, Term { source, weight }| {
            total.checked_add(i128::from(source.total(self)) * i128::from(*weight))
        });
        let total = total.and_then(|total| u64::try_from(total).ok()).ok_or(Error::Overflow)?;
        let weights = sources.iter().map(|source| u128::from(source.weight.unsigned_abs()));
        let weights: u128 = weights.sum();
        for_cell_size!(self.cell_size, SIZE => if SIZE < 8 && weights < 1 << 31 {
            // No sum leaves 64 bits, and those sums are vectorised.
            let term = |count, weight| count as i64 * i64::from(weight as i32);
            self.merge_as::<SIZE, i64>(sources, term)
        } else if SIZE < 8 || weights <= u64::MAX.into() {
            let term = |count, weight| i128::from(count) * i128::from(weight);
            self.merge_as::<SIZE, i128>(sources, term)
        } else {
            Err(Error::Overflow)
        })?;
        self.total = total;
        Ok(())
    }

    fn merge_as<const SIZE: usize, Sum>(
        &mut self,
        sources: &[Term],
        term: impl Fn(u64, i64) -> Sum,
    ) -> Result<()>
    where
        Sum: Copy + Default + Ord + From<i64> + std::ops::AddAssign + TryInto<u64>,
    {
        let fitting = Sum::default()..=Sum::from(full::<SIZE>() as i64);
        let subtracts = sources.iter().any(|source| source.weight < 0);
        dispatch(
            #[inline(always)]
            || {
                let (len, sums) =
                    (self.grid.cells::<SIZE>().len(), &mut [Sum::default(); MERGE_STEP]);
                let room = &mut [[0; SIZE]; MERGE_STEP];
                // The first pass only checks, so that a refused merge changes nothing.
                for is_writing in [false, true] {
                    for start in (0..len).step_by(MERGE_STEP) {
                        let sums = &mut sums[..MERGE_STEP.min(len - start)];
                        sums.fill(Sum::default());
                        for &Term { ref source, weight } in sources {
                            let cells = source.cells(self, start, room);
                            for (sum, cell) in sums.iter_mut().zip(cells) {
                                *sum += term(read(*cell), weight);
                            }
                        }
                        if subtracts {
                            self.keep_full::<SIZE, _>(sources, start, sums, room);
                        }
                        if is_writing {
                            for (cell, sum) in
                                self.grid.cells_mut::<SIZE>()[start..].iter_mut().zip(sums)
                            {
                                *cell = write((*sum).try_into().unwrap_or(0));
                            }
                        } else if sums.iter().fold(false, |bad, sum| bad | !fitting.contains(sum)) {
                            return Err(Error::Overflow);
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// Nothing can be taken from a full counter, so a sum that has one among its terms is full.
    fn keep_full<const SIZE: usize, Sum: Copy + Ord + From<i64>>(
        &self,
        sources: &[Term],
        start: usize,
        sums: &mut [Sum],
        room: &mut [[u8; SIZE]],
    ) {
        for Term { source, .. } in sources.iter().filter(|term| term.weight > 0) {
            let cells = source.cells(self, start, room);
            for (sum, _) in
                sums.iter_mut().zip(cells).filter(|(_, cell)| read(**cell) == full::<SIZE>())
            {
                *sum = Sum::from(full::<SIZE>() as i64).max(*sum);
            }
        }
    }
}
