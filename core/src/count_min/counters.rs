//! A count-min sketch, with the budget in its caller's hands.

use crate::Result;
use crate::kernel::batch;
use crate::kernel::grid::{Grid, Places};
use crate::memory::{ArraySource, Budget, allocated_size};

pub(super) const FULL: u32 = u32::MAX;

/// A [`CountMin`](crate::CountMin) sketch whose caller supplies the budget.
pub struct RawCountMin {
    pub(super) grid: Grid<4>,
    pub(super) total: u64,
}

/// What became of one increment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was applied, and this is the item's estimate now.
    Estimate(u32),
    /// The estimate would have passed the largest count.
    Overflow,
    /// The estimate would have fallen below zero.
    Underflow,
}

impl Default for Outcome {
    fn default() -> Self {
        Self::Estimate(0)
    }
}

/// What to do with an increment that is too large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnOverflow {
    /// Leave the counters as they are.
    Refuse,
    /// What RedisBloom does, and so what its replica must do.
    Saturate,
}

/// Asked only when an increment would overflow.
pub type OverflowRule<'a> = &'a dyn Fn() -> OnOverflow;

/// The width and depth for an error, as a part of the total, exceeded with this probability.
pub fn dimensions(error: f64, probability: f64) -> (u64, u64) {
    (libm::ceil(2.0 / error) as u64, libm::ceil(-libm::log2(probability)) as u64)
}

impl RawCountMin {
    pub(super) const BOXED: usize = allocated_size(size_of::<Self>());

    /// An empty sketch.
    pub fn new(width: u64, depth: u64, budget: &dyn Budget) -> Result<Self> {
        let grid = Grid::new(width, depth, &mut ArraySource::zeroed(budget, Self::BOXED))?;
        Ok(Self { grid, total: 0 })
    }

    /// The counters in a row.
    pub fn width(&self) -> u32 {
        self.grid.width()
    }

    /// The rows.
    pub fn depth(&self) -> u32 {
        self.grid.depth()
    }

    /// The sum of all increments.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The least of an item's counters.
    #[inline(always)]
    fn estimate(&self, places: Places) -> u32 {
        let cells = self.grid.cells();
        places.fold(FULL, |least, place| least.min(u32::from_le_bytes(cells[place])))
    }

    /// Tells `answer`, a block at a time, each item's estimate.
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
}
