//! A count-min sketch (Cormode and Muthukrishnan, 2005), in RedisBloom's layout.
//!
//! An increment adds to one 32-bit counter in each row, and the estimate is the least of them.
//! It exceeds the true count by more than 2 / width of the total with probability 2^-depth.
//!
//! Invariant: an estimate is never below the true count. So a counter never wraps, and one that
//! is full stays full, since it no longer says how much it holds.

use crate::batch;
use crate::budget::Budget;
use crate::codec::{Sink, Source};
use crate::cpu::dispatch;
use crate::grid::{Grid, Places};
use crate::storage::{Mover, Supply, charged};
use crate::{Error, Format, Result, Value};

const FULL: u32 = u32::MAX;
/// Counters are merged this many at a time, in sums that stay in the L1 cache.
const MERGE_STEP: usize = 1024;

pub struct CountMin {
    grid: Grid<4>,
    total: u64,
}

/// What became of one increment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Estimate(u32),
    Overflow,
    Underflow,
}

impl Default for Outcome {
    fn default() -> Self {
        Self::Estimate(0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnOverflow {
    Refuse,
    /// What RedisBloom does, and so what its replica must do.
    Saturate,
}

/// Asked only when an increment would overflow.
pub type OverflowRule<'a> = &'a dyn Fn() -> OnOverflow;

/// An operand of a merge.
#[derive(Clone, Copy)]
pub struct Weighted<'a> {
    /// Nothing stands for the destination itself.
    pub sketch: Option<&'a CountMin>,
    pub weight: i64,
}

/// The width and depth for an error, as a part of the total, exceeded with this probability.
pub fn dimensions(error: f64, probability: f64) -> (u64, u64) {
    (libm::ceil(2.0 / error) as u64, libm::ceil(-libm::log2(probability)) as u64)
}

impl CountMin {
    const BOXED: usize = charged(size_of::<Self>());

    pub fn new(width: u64, depth: u64, budget: &dyn Budget) -> Result<Self> {
        let grid = Grid::new(width, depth, &mut Supply::zeroed(budget, Self::BOXED))?;
        Ok(Self { grid, total: 0 })
    }

    pub fn width(&self) -> u32 {
        self.grid.width()
    }

    pub fn depth(&self) -> u32 {
        self.grid.depth()
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    /// The least of an item's counters.
    #[inline(always)]
    fn estimate(&self, places: Places) -> u32 {
        let cells = self.grid.cells();
        places.fold(FULL, |least, place| least.min(u32::from_le_bytes(cells[place])))
    }

    #[inline]
    pub fn query<'a>(&self, items: impl Iterator<Item = &'a [u8]>, answer: impl FnMut(&[u32])) {
        batch::answers(items, |block, counts| self.query_block(block, counts), answer);
    }

    fn query_block(&self, block: &[&[u8]], counts: &mut [u32]) {
        Grid::visit(
            self,
            |sketch| &sketch.grid,
            (block, |item| item),
            #[inline(always)]
            |sketch, item, places| counts[item] = sketch.estimate(places),
        );
    }

    /// Applies each increment that leaves its own item's estimate in range.
    #[inline]
    pub fn increment<'a>(
        &mut self,
        pairs: impl Iterator<Item = (&'a [u8], i64)>,
        on_overflow: OverflowRule,
        answer: impl FnMut(&[Outcome]),
    ) {
        let apply =
            |block: &[_], outcomes: &mut [_]| self.increment_block(block, on_overflow, outcomes);
        batch::answers(pairs, apply, answer);
    }

    fn increment_block(
        &mut self,
        block: &[(&[u8], i64)],
        rule: OverflowRule,
        outcomes: &mut [Outcome],
    ) {
        Grid::visit(
            self,
            |sketch| &sketch.grid,
            (block, |pair| pair.0),
            #[inline(always)]
            |sketch, item, places| outcomes[item] = sketch.apply(places, block[item].1, rule),
        );
    }

    #[inline(always)]
    fn apply(&mut self, places: Places, increment: i64, on_overflow: OverflowRule) -> Outcome {
        let least = self.estimate(places.clone());
        let moved = |count: u32| i64::from(count).saturating_add(increment);
        if moved(least) < 0 {
            return Outcome::Underflow;
        }
        if moved(least) > FULL.into() && on_overflow() == OnOverflow::Refuse {
            return Outcome::Overflow;
        }
        let clamped =
            |count: u32| if count == FULL { FULL } else { moved(count).min(FULL.into()) as u32 };
        let cells = self.grid.cells_mut();
        for place in places {
            cells[place] = clamped(u32::from_le_bytes(cells[place])).to_le_bytes();
        }
        self.total = self.total.saturating_add_signed(increment);
        Outcome::Estimate(clamped(least))
    }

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

impl Value for CountMin {
    const FORMATS: &'static [Format] = &[Format { name: "CMSk-TYPE", version: 0 }];

    fn save(&self, sink: &mut dyn Sink) {
        for field in [self.width().into(), self.depth().into(), self.total] {
            sink.unsigned(field);
        }
        sink.bytes(self.grid.bytes());
    }

    fn load(_format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let (width, depth, total) = (source.unsigned()?, source.unsigned()?, source.unsigned()?);
        Ok(Self { grid: Grid::new(width, depth, &mut Supply::stored(source, budget, 0))?, total })
    }

    #[inline]
    fn memory(&self) -> usize {
        Self::BOXED + self.grid.memory()
    }

    fn relocate(&mut self, mover: &mut Mover) {
        self.grid.relocate(mover);
    }
}
