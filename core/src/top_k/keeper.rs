//! The cells and the list of one Top-K sketch.

use std::hint::select_unpredictable as select;

use super::decay::{Decay, Random};
use super::list::List;
use super::options::{TopKOptions, check};
use crate::Result;
use crate::kernel::grid::{Grid, Places};
use crate::memory::{ArraySource, Budget, allocated_size};

/// The bytes of a cell.
pub(super) const CELL: u8 = 8;

/// The item that an add pushed off the list, if any.
pub type Expelled<'a> = Option<&'a [u8]>;

pub struct Keeper {
    pub(super) grid: Grid,
    pub(super) decay: Decay,
    pub(super) random: Random,
    pub(super) list: List,
}

/// A cell's fingerprint and count.
#[inline(always)]
fn unpack(cell: [u8; 8]) -> (u32, u32) {
    let cell = u64::from_le_bytes(cell);
    (cell as u32, (cell >> 32) as u32)
}

#[inline(always)]
fn pack(fingerprint: u32, count: u32) -> [u8; 8] {
    (u64::from(fingerprint) | u64::from(count) << 32).to_le_bytes()
}

impl Keeper {
    pub(super) const BOXED: usize = allocated_size(size_of::<Self>());

    /// An empty sketch.
    pub fn new(options: TopKOptions, budget: &dyn Budget) -> Result<Self> {
        let TopKOptions { k, width, depth, decay } = check(options)?;
        let arrays = &mut ArraySource::zeroed(budget, Self::BOXED);
        arrays.reserve(List::memory_for(k))?;
        let grid = Grid::new(width, depth, CELL, arrays)?;
        Ok(Self { grid, decay: Decay::new(decay), random: Random(0), list: List::new(k)? })
    }

    /// What it was created with.
    pub fn options(&self) -> TopKOptions {
        let (width, depth) = (self.grid.width().into(), self.grid.depth().into());
        TopKOptions { k: self.list.k(), width, depth, decay: self.decay.rate() }
    }

    /// Counts each item with its weight.
    pub fn add(&mut self, pairs: &[(&[u8], u32)], answer: &mut dyn FnMut(Expelled)) {
        Grid::visit(
            self,
            |top| &top.grid,
            (pairs, |pair| pair.0),
            #[inline(always)]
            |top, position, places| {
                let (item, weight) = pairs[position];
                let estimate = top.count_in_cells(places, weight);
                answer(top.list.offer(item, estimate).as_deref());
            },
        );
    }

    /// Counts an item's weight, and gives its estimate.
    #[inline(always)]
    pub(super) fn count_in_cells(&mut self, places: Places, weight: u32) -> u32 {
        let (cells, fingerprint) = (self.grid.cells_mut(), places.fingerprint);
        // The item's own cells come first, highest first, since RedisBloom gives it several.
        let (mut best_rank, mut best) = (i64::MAX, 0);
        for place in places {
            let (owner, count) = unpack(cells[place]);
            let rank = select(owner == fingerprint, -1 - i64::from(count), count.into());
            (best_rank, best) = select(rank < best_rank, (rank, place), (best_rank, best));
        }
        let (owner, count) = unpack(cells[best]);
        let (owner, count) = if weight == 1 {
            // The same as below, without a branch that depends on a cell or a draw.
            let worn = count.saturating_sub(self.decay.wears(count, &mut self.random).into());
            let taken = select(worn == 0, (fingerprint, 1), (owner, worn));
            select(owner == fingerprint, (fingerprint, count.saturating_add(1)), taken)
        } else if weight == 0 {
            return 0;
        } else if owner == fingerprint {
            (fingerprint, count.saturating_add(weight))
        } else {
            let worn = self.decay.wear_down(count, weight, &mut self.random);
            worn.map_or_else(
                |count_left| (owner, count_left),
                |weight_left| (fingerprint, weight_left),
            )
        };
        cells[best] = pack(owner, count);
        select(owner == fingerprint, count, 0)
    }

    /// Every cell's fingerprint and count.
    pub(super) fn cells(&self) -> impl ExactSizeIterator<Item = (u32, u32)> {
        self.grid.cells().iter().map(|&cell| unpack(cell))
    }

    #[inline(always)]
    pub(super) fn estimate(&self, places: Places) -> u32 {
        // Nothing predicts the row that an item is in, so one minimum stands in for branches. The
        // high half of a key is 0 only for the item's own cells, and the low one falls with the count.
        let (cells, mask) =
            (self.grid.cells(), u64::from_le_bytes(pack(places.fingerprint, u32::MAX)));
        let key = |place: usize| (u64::from_le_bytes(cells[place]) ^ mask).rotate_left(32);
        let least = places.fold(u64::from(u32::MAX), |least, place| least.min(key(place)));
        !(least as u32)
    }

    /// Each item's estimate, with what `elsewhere` knows of it.
    pub(super) fn count(
        &self,
        items: &[&[u8]],
        counts: &mut [u32],
        elsewhere: impl Fn(&Places) -> u32,
    ) {
        Grid::visit(
            self,
            |top| &top.grid,
            (items, |item| item),
            #[inline(always)]
            |top, item, places| {
                counts[item] = elsewhere(&places).saturating_add(top.estimate(places));
            },
        );
    }
}
