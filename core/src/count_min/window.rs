//! A window of count-min sketches. Its whole is their sum, counter by counter.
//!
//! A decrement is taken from the oldest slices first. It may then take another item's share of a
//! counter, but the share that it leaves in its place expires later, so no estimate is too low.
//!
//! Invariant: each counter of the whole is the sum of the slices', or full if that does not fit.
//! So the whole is not saved, and a full counter recovers as its slices expire.

use super::counters::{Counters, Outcome, OverflowRule, for_cell_size, full, read, write};
use crate::Result;
use crate::kernel::grid::{Grid, Places};
use crate::kernel::vector::dispatch;
use crate::memory::{Budget, Defragmenter};
use crate::persist::{Format, Sink, Source, Value};
use crate::sketch::{Slice, Sliding, Whole, unboxed_memory};
use crate::window::Generations;

/// Counters are summed this many at a time, so that the sums stay in the L1 cache.
const SUM_STEP: usize = 2048;

impl Slice for Counters {
    const ALL_FORMATS: &'static [Format] =
        &[Self::FORMATS[0], Self::FORMATS[1], Format { name: "IBcmsWin-", version: 1 }];
    const FORMAT_IN_WINDOW: usize = super::format::WITH_CELL_SIZE;

    type Whole = Self;
    /// It would be as large as a slice, so reads add up the few counters that they need instead.
    type Remainder = ();

    fn blank(&self, budget: &dyn Budget) -> Result<Self> {
        Self::new(self.grid.width().into(), self.grid.depth().into(), self.cell_size, budget)
    }

    fn clear(&mut self) {
        for_cell_size!(self.cell_size, SIZE => self.grid.cells_mut::<SIZE>().fill([0; SIZE]));
        self.total = 0;
    }

    /// A full counter outlasts the decrements that empty the total.
    fn is_unused(&self) -> bool {
        self.total == 0 && self.grid.bytes().iter().all(|&byte| byte == 0)
    }

    fn has_parameters_of(&self, other: &Self) -> bool {
        self.grid.has_dimensions_of(&other.grid) && self.cell_size == other.cell_size
    }

    fn remainder_memory((): &()) -> usize {
        0
    }
}

impl Whole<Self> for Counters {
    fn blank_for(slice: &Self, budget: &dyn Budget) -> Result<Self> {
        slice.blank(budget)
    }

    /// A full counter does not say how much would be left, so `catch_up` sums that anew.
    fn forget(&mut self, expired: &Self) {
        for_cell_size!(self.cell_size, SIZE => dispatch(
            #[inline(always)]
            || {
                for (sum, cell) in self.grid.cells_mut::<SIZE>().iter_mut().zip(expired.grid.cells::<SIZE>()) {
                    let count = read(*sum);
                    *sum = write(if count == full::<SIZE>() { count } else { count - read(*cell) });
                }
            },
        ));
    }

    fn catch_up(&mut self, slices: &mut Generations<Self>) {
        sum_up(self, slices, Stale::FullCounters);
    }

    fn save_rest(&self, _sink: &mut dyn Sink) {}

    fn load_rest(
        slices: &mut Generations<Self>,
        _source: &mut dyn Source,
        budget: &dyn Budget,
    ) -> Result<Self> {
        let mut whole = slices.newest().contents.blank(budget)?;
        sum_up(&mut whole, slices, Stale::All);
        Ok(whole)
    }

    fn allocated(&self) -> usize {
        unboxed_memory(self)
    }

    fn relocate_parts(&mut self, defragmenter: &mut Defragmenter) {
        self.relocate(defragmenter);
    }
}

#[inline(always)]
fn add<const SIZE: usize>(count: u64, more: u64) -> u64 {
    (count + more).min(full::<SIZE>())
}

#[inline(always)]
fn sum_at<'a, const SIZE: usize>(slices: impl Iterator<Item = &'a Counters>, place: usize) -> u64 {
    slices.fold(0, |sum, slice| add::<SIZE>(sum, read(slice.grid.cells::<SIZE>()[place])))
}

/// Sets `sums` to the sums of the slices' counters from `start` on.
#[inline(always)]
pub(super) fn sum_run<const SIZE: usize>(
    sums: &mut [[u8; SIZE]],
    slices: &[&Counters],
    start: usize,
) {
    sums.fill([0; SIZE]);
    for slice in slices {
        for (sum, cell) in sums.iter_mut().zip(&slice.grid.cells::<SIZE>()[start..]) {
            *sum = write(add::<SIZE>(read(*sum), read(*cell)));
        }
    }
}

pub(super) fn total_of<'a>(slices: impl IntoIterator<Item = &'a Counters>) -> u64 {
    slices.into_iter().fold(0, |total, slice| total.saturating_add(slice.total))
}

/// The counters of a whole that may not be the sums of the slices'.
#[derive(Clone, Copy, PartialEq)]
enum Stale {
    All,
    FullCounters,
}

/// Makes `whole` the sum of the current slices.
fn sum_up(whole: &mut Counters, slices: &Generations<Counters>, stale: Stale) {
    whole.total = total_of(slices.current());
    let slices: Vec<_> = slices.current().collect();
    for_cell_size!(whole.cell_size, SIZE => dispatch(
        #[inline(always)]
        || {
            for (step, sums) in whole.grid.cells_mut::<SIZE>().chunks_mut(SUM_STEP).enumerate() {
                let has_full = sums.iter().fold(false, |any, sum| any | (*sum == write(full::<SIZE>())));
                if has_full || stale == Stale::All {
                    sum_run(sums, &slices, step * SUM_STEP);
                }
            }
        },
    ));
}

/// The estimates of the sum of `slices`, which have the parameters of `whole`.
#[cold]
pub(super) fn query_slices(
    whole: &Counters,
    slices: &[&Counters],
    block: &[&[u8]],
    counts: &mut [u64],
) {
    let estimate = |places: Places| {
        for_cell_size!(whole.cell_size, SIZE => {
            places.map(|place| sum_at::<SIZE>(slices.iter().copied(), place)).min()
        })
    };
    Grid::visit(
        &whole.grid,
        |grid| grid,
        (block, |item| item),
        |_, item, places| {
            counts[item] = estimate(places).unwrap_or(0);
        },
    );
}

pub(super) fn increment(
    sliding: &mut Sliding<Counters>,
    block: &[(&[u8], i64)],
    on_overflow: OverflowRule,
    outcomes: &mut [Outcome],
) {
    let (slices, whole) = sliding.for_writing();
    for_cell_size!(whole.cell_size, SIZE => Grid::visit(
        whole,
        |whole| &whole.grid,
        (block, |pair| pair.0),
        #[inline(always)]
        |whole, item, places| {
            let by = block[item].1;
            outcomes[item] = whole.apply::<SIZE>(places.clone(), by, on_overflow);
            match outcomes[item] {
                Outcome::Estimate(_) if by >= 0 => slices.for_adding().0.shift::<SIZE>(places, by),
                Outcome::Estimate(_) => {
                    let left = take_oldest::<SIZE>(slices, whole, places, by.unsigned_abs());
                    outcomes[item] = Outcome::Estimate(left);
                }
                Outcome::Overflow | Outcome::Underflow => {}
            }
        },
    ));
}

/// Takes `amount` from an item's counters in the slices, and gives the estimate that is left.
#[cold]
fn take_oldest<const SIZE: usize>(
    slices: &mut Generations<Counters>,
    whole: &mut Counters,
    places: Places,
    amount: u64,
) -> u64 {
    let take = |count: u64, owed: &mut u64| {
        let taken = count.min(*owed);
        *owed -= taken;
        count - taken
    };
    for place in places.clone() {
        let mut owed = amount;
        let cells = slices.current_mut().map(|slice| &mut slice.grid.cells_mut::<SIZE>()[place]);
        // A full counter may hold all that is owed, so the newer ones keep theirs.
        for cell in cells.take_while(|cell| read(**cell) < full::<SIZE>()) {
            *cell = write(take(read(*cell), &mut owed));
        }
        whole.grid.cells_mut::<SIZE>()[place] = write(sum_at::<SIZE>(slices.current(), place));
    }
    let mut owed = amount;
    slices.current_mut().for_each(|slice| slice.total = take(slice.total, &mut owed));
    whole.total = total_of(slices.current());
    whole.estimate::<SIZE>(places)
}
