//! The counters of one count-min sketch, in any of their sizes.

use crate::Result;
use crate::kernel::grid::{Grid, Places};
use crate::memory::{ArraySource, Budget, allocated_size};

/// The bytes of a counter. RedisBloom before 8.12 has only four.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CellSize {
    /// Counts up to 255.
    One = 1,
    /// Counts up to 65,535.
    Two = 2,
    /// Counts up to 2^32 − 1.
    #[default]
    Four = 4,
    /// Counts up to 2^63 − 1.
    Eight = 8,
}

impl CellSize {
    /// Nothing unless `bytes` is 1, 2, 4 or 8.
    pub fn from_bytes(bytes: u64) -> Option<Self> {
        let all = [Self::One, Self::Two, Self::Four, Self::Eight];
        all.into_iter().find(|size| u64::from(size.bytes()) == bytes)
    }

    /// 1, 2, 4 or 8.
    pub fn bytes(self) -> u8 {
        self as u8
    }
}

/// Runs `$body` with a cell size as the constant `$name`, so that each size gets loops of its own.
macro_rules! for_cell_size {
    ($size:expr, $name:ident => $body:expr) => {
        for_cell_size!($size, $name => $body; One Two Four Eight)
    };
    ($size:expr, $name:ident => $body:expr; $($variant:ident)*) => {
        match $size {
            $($crate::count_min::CellSize::$variant => {
                const $name: usize = $crate::count_min::CellSize::$variant as usize;
                $body
            })*
        }
    };
}
pub(super) use for_cell_size;

/// The count at which a counter stops. Two of them add up without overflow.
#[inline(always)]
pub(super) const fn full<const SIZE: usize>() -> u64 {
    if SIZE == 8 { i64::MAX as u64 } else { u64::MAX >> (64 - 8 * SIZE) }
}

#[inline(always)]
fn bits<const SIZE: usize>(cell: [u8; SIZE]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..SIZE].copy_from_slice(&cell);
    u64::from_le_bytes(bytes)
}

#[inline(always)]
pub(super) fn read<const SIZE: usize>(cell: [u8; SIZE]) -> u64 {
    bits(cell).min(full::<SIZE>())
}

#[inline(always)]
pub(super) fn write<const SIZE: usize>(count: u64) -> [u8; SIZE] {
    *count.to_le_bytes().first_chunk().expect("no cell has more than eight bytes")
}

/// A counter after an increment that does not take it below zero.
#[inline(always)]
fn moved<const SIZE: usize>(count: u64, by: i64) -> u64 {
    if count == full::<SIZE>() { count } else { count.wrapping_add_signed(by).min(full::<SIZE>()) }
}

pub struct Counters {
    pub(super) grid: Grid,
    pub(super) cell_size: CellSize,
    pub(super) total: u64,
}

/// What became of one increment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was applied, and this is the item's estimate now.
    Estimate(u64),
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

impl Counters {
    pub(super) const BOXED: usize = allocated_size(size_of::<Self>());

    pub(super) fn new(
        width: u64,
        depth: u64,
        cell_size: CellSize,
        budget: &dyn Budget,
    ) -> Result<Self> {
        let arrays = &mut ArraySource::zeroed(budget, Self::BOXED);
        Ok(Self { grid: Grid::new(width, depth, cell_size.bytes(), arrays)?, cell_size, total: 0 })
    }

    /// The least of an item's counters.
    #[inline(always)]
    pub(super) fn estimate<const SIZE: usize>(&self, places: Places) -> u64 {
        let cells = self.grid.cells::<SIZE>();
        places.fold(full::<SIZE>(), |least, place| least.min(read(cells[place])))
    }

    pub(super) fn query(&self, block: &[&[u8]], counts: &mut [u64]) {
        for_cell_size!(self.cell_size, SIZE => Grid::visit(
            self,
            |sketch| &sketch.grid,
            (block, |item| item),
            #[inline(always)]
            |sketch, item, places| counts[item] = sketch.estimate::<SIZE>(places),
        ));
    }

    pub(super) fn increment(
        &mut self,
        block: &[(&[u8], i64)],
        rule: OverflowRule,
        outcomes: &mut [Outcome],
    ) {
        for_cell_size!(self.cell_size, SIZE => Grid::visit(
            self,
            |sketch| &sketch.grid,
            (block, |pair| pair.0),
            #[inline(always)]
            |sketch, item, places| {
                outcomes[item] = sketch.apply::<SIZE>(places, block[item].1, rule);
            },
        ));
    }

    /// Applies an increment, if it leaves its item's estimate in range.
    #[inline(always)]
    pub(super) fn apply<const SIZE: usize>(
        &mut self,
        places: Places,
        by: i64,
        on_overflow: OverflowRule,
    ) -> Outcome {
        if let Ok(more) = by.try_into()
            && let Some(estimate) = self.try_add::<SIZE>(places.clone(), more)
        {
            return Outcome::Estimate(estimate);
        }
        let least = self.estimate::<SIZE>(places.clone());
        let Some(wanted) = least.checked_add_signed(by) else { return Outcome::Underflow };
        if wanted > full::<SIZE>() && on_overflow() == OnOverflow::Refuse {
            return Outcome::Overflow;
        }
        self.shift::<SIZE>(places, by);
        Outcome::Estimate(moved::<SIZE>(least, by))
    }

    /// The usual increment, in one pass: it adds first, and takes that back if a counter has passed
    /// its top. Gives the estimate.
    #[inline(always)]
    fn try_add<const SIZE: usize>(&mut self, places: Places, more: u64) -> Option<u64> {
        let (cells, mut least, mut any_bits) = (self.grid.cells_mut::<SIZE>(), u64::MAX, 0);
        for place in places.clone() {
            let (count, sum) = (bits(cells[place]), bits(cells[place]).wrapping_add(more));
            cells[place] = write(sum);
            (least, any_bits) = (least.min(sum), any_bits | count | sum);
        }
        if any_bits > full::<SIZE>() {
            places.for_each(|place| cells[place] = write(bits(cells[place]).wrapping_sub(more)));
            return None;
        }
        self.total = self.total.saturating_add(more);
        Some(least)
    }

    #[inline(always)]
    pub(super) fn shift<const SIZE: usize>(&mut self, places: Places, by: i64) {
        let cells = self.grid.cells_mut::<SIZE>();
        for place in places {
            cells[place] = write(moved::<SIZE>(read(cells[place]), by));
        }
        self.total = self.total.saturating_add_signed(by);
    }
}
