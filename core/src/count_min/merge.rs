//! Weighted sums of count-min sketches.

use super::raw::{FULL, RawCountMin};
use crate::kernel::vector::dispatch;
use crate::{Error, Result};

/// Counters are merged this many at a time, in sums that stay in the L1 cache.
const MERGE_STEP: usize = 1024;

/// An operand of a merge.
#[derive(Clone, Copy)]
pub struct Weighted<'a> {
    /// Nothing stands for the destination itself.
    pub sketch: Option<&'a RawCountMin>,
    /// What its counts are multiplied by.
    pub weight: i64,
}

impl RawCountMin {
    /// Replaces the counters with a weighted sum, if every one of them fits.
    pub fn merge(&mut self, sources: &[Weighted]) -> Result<()> {
        let size = |sketch: &Self| (sketch.width(), sketch.depth());
        if sources.iter().filter_map(|source| source.sketch).any(|other| size(other) != size(self))
        {
            return Err(Error::invalid("width/depth is not equal"));
        }
        let total = sources.iter().try_fold(0_i128, |total, Weighted { sketch, weight }| {
            total.checked_add(i128::from(sketch.unwrap_or(self).total) * i128::from(*weight))
        });
        let total = total.and_then(|total| u64::try_from(total).ok()).ok_or(Error::Overflow)?;
        // Under 2^31 in all, no sum leaves 64 bits, and those sums are vectorised.
        let weights = sources.iter().map(|source| u128::from(source.weight.unsigned_abs()));
        match weights.sum::<u128>() < 1 << 31 {
            true => {
                self.merge_as(sources, |count, weight| i64::from(count) * i64::from(weight as i32))
            }
            false => self.merge_as(sources, |count, weight| i128::from(count) * i128::from(weight)),
        }?;
        self.total = total;
        Ok(())
    }

    fn merge_as<Sum>(&mut self, sources: &[Weighted], term: impl Fn(u32, i64) -> Sum) -> Result<()>
    where
        Sum: Copy + Default + Ord + From<u32> + std::ops::AddAssign + TryInto<u32>,
    {
        let subtracts = sources.iter().any(|source| source.weight < 0);
        dispatch(
            #[inline(always)]
            || {
                let (len, sums) = (self.grid.cells().len(), &mut [Sum::default(); MERGE_STEP]);
                // The first pass only checks, so that a refused merge changes nothing.
                for is_writing in [false, true] {
                    for start in (0..len).step_by(MERGE_STEP) {
                        let sums = &mut sums[..MERGE_STEP.min(len - start)];
                        sums.fill(Sum::default());
                        for &Weighted { sketch, weight } in sources {
                            let cells = &sketch.unwrap_or(self).grid.cells()[start..];
                            for (sum, cell) in sums.iter_mut().zip(cells) {
                                *sum += term(u32::from_le_bytes(*cell), weight);
                            }
                        }
                        if subtracts {
                            self.keep_full(sources, start, sums);
                        }
                        if is_writing {
                            for (cell, sum) in self.grid.cells_mut()[start..].iter_mut().zip(sums) {
                                *cell = (*sum).try_into().unwrap_or(0_u32).to_le_bytes();
                            }
                        } else if sums.iter().fold(false, |bad, &sum| bad | sum.try_into().is_err())
                        {
                            return Err(Error::Overflow);
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// Nothing can be taken from a full counter, so a sum that has one among its terms is full.
    fn keep_full<Sum: Copy + Ord + From<u32>>(
        &self,
        sources: &[Weighted],
        start: usize,
        sums: &mut [Sum],
    ) {
        for source in sources.iter().filter(|source| source.weight > 0) {
            let cells = &source.sketch.unwrap_or(self).grid.cells()[start..];
            for (sum, _) in sums.iter_mut().zip(cells).filter(|(_, cell)| **cell == [0xff; 4]) {
                *sum = Sum::from(FULL).max(*sum);
            }
        }
    }
}
