//! The rows of cells that count-min and Top-K share, hashed as RedisBloom hashes them.
//!
//! An item has one cell in each row: row r uses column MurmurHash2(item, r) mod width.

use std::ops::Deref;

use smallvec::SmallVec;

use crate::batch::CACHED;
use crate::cpu::prefetch;
use crate::divisor::Divisor32;
use crate::hash::murmur32;
use crate::storage::{Mover, Supply, charged};
use crate::{Error, Result};

/// `CMS.INITBYPROB` reaches this at a probability of 1e-308.
const MAX_DEPTH: u32 = 1024;
/// The rows that are hashed together, in one or two vectors.
const LANES: usize = 8;
/// The cells that are prefetched before the first of them is used.
const IN_FLIGHT: usize = 256;

type Columns = SmallVec<[[u32; LANES]; 2 * IN_FLIGHT / LANES]>;

/// `CELL` is the bytes of one cell. The array is always in its saved form.
pub(crate) struct Grid<const CELL: usize> {
    width: Divisor32,
    depth: u32,
    bytes: Box<[u8]>,
}

impl<const CELL: usize> Grid<CELL> {
    pub fn new(width: u64, depth: u64, supply: &mut Supply) -> Result<Self> {
        let (Ok(width @ 1..), Ok(depth @ 1..=MAX_DEPTH)) = (width.try_into(), depth.try_into())
        else {
            return Err(Error::invalid(format!(
                "width must be in the range [1, {}], and depth in [1, {MAX_DEPTH}]",
                u32::MAX
            )));
        };
        let bytes = supply.whole(width as usize * depth as usize * CELL)?;
        Ok(Self { width: Divisor32::new(width), depth, bytes })
    }

    pub fn width(&self) -> u32 {
        self.width.get()
    }

    #[inline(always)]
    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    pub fn cells(&self) -> &[[u8; CELL]] {
        self.bytes.as_chunks().0
    }

    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [[u8; CELL]] {
        self.bytes.as_chunks_mut().0
    }

    /// Appends an item's columns, padded to whole groups of lanes, and prefetches its cells.
    #[inline(always)]
    fn aim(&self, item: &[u8], columns: &mut Columns) {
        let (width, mut row) = (self.width.get() as usize, self.cells().as_ptr());
        for first in (0..self.depth).step_by(LANES) {
            let mut group =
                murmur32::<LANES>(item, std::array::from_fn(|lane| first + lane as u32));
            for column in &mut group {
                *column = self.width.remainder(*column);
            }
            columns.push(group);
            if self.bytes.len() > CACHED {
                let rows = LANES.min((self.depth - first) as usize);
                for &column in &columns[columns.len() - 1][..rows] {
                    prefetch(row.wrapping_add(column as usize));
                    row = row.wrapping_add(width);
                }
            }
        }
    }

    /// The batch loop over a grid that `owner` holds: `each` is called in order, with the owner,
    /// the item's position and its cells.
    #[inline(always)]
    pub fn visit<'a, O: Deref>(
        mut owner: O,
        grid: impl Fn(&O::Target) -> &Self,
        items: impl Iterator<Item = &'a [u8]>,
        mut each: impl FnMut(&mut O, usize, Places),
    ) {
        let (width, depth) = (grid(&owner).width() as usize, grid(&owner).depth as usize);
        let (mut items, mut position) = (items.fuse(), 0);
        let columns = &mut Columns::new();
        loop {
            columns.clear();
            while columns.len() < IN_FLIGHT / LANES
                && let Some(item) = items.next()
            {
                grid(&owner).aim(item, columns);
            }
            if columns.is_empty() {
                return;
            }
            for groups in columns.chunks_exact(depth.div_ceil(LANES)) {
                let columns = groups.as_flattened()[..depth].iter();
                each(&mut owner, position, Places { columns, width, row: 0 });
                position += 1;
            }
        }
    }

    #[inline]
    pub fn memory(&self) -> usize {
        charged(self.bytes.len())
    }

    pub fn relocate(&mut self, mover: &mut Mover) {
        mover.slice(&mut self.bytes);
    }
}

/// The positions of one item's cells, row by row.
#[derive(Clone)]
pub(crate) struct Places<'a> {
    columns: std::slice::Iter<'a, u32>,
    width: usize,
    row: usize,
}

impl Iterator for Places<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = self.row + *self.columns.next()? as usize;
        self.row += self.width;
        Some(place)
    }
}
