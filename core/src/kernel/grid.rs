//! The rows of cells that count-min and Top-K share, hashed as RedisBloom hashes them.
//!
//! An item has one cell in each row: row r uses column MurmurHash2(item, r) mod width.

use std::ops::Deref;

use arrayvec::ArrayVec;

use crate::kernel::batch;
use crate::kernel::divisor::Divisor32;
use crate::kernel::hash::murmur32;
use crate::kernel::prefetch::prefetch;
use crate::kernel::vector::dispatch;
use crate::memory::{ArraySource, Defragmenter, allocated_size};
use crate::{Error, Result};

/// `CMS.INITBYPROB` reaches this at a probability of 1e-308.
const MAX_DEPTH: u32 = 1024;
/// The rows that are hashed together, in one or two vectors.
const LANES: usize = 8;
/// The groups of lanes that are worked out before the first of them is used.
const IN_FLIGHT: usize = 48;
const FINGERPRINT_SEED: u32 = 1919;

type Columns = ArrayVec<[u32; LANES], { IN_FLIGHT + MAX_DEPTH as usize / LANES + 1 }>;

pub(crate) fn fingerprint(item: &[u8]) -> u32 {
    murmur32(item, [FINGERPRINT_SEED])[0]
}

/// The array is always in its saved form.
pub(crate) struct Grid {
    width: Divisor32,
    depth: u16,
    /// The bytes of one cell.
    cell: u8,
    bytes: Box<[u8]>,
}

impl Grid {
    pub fn new(width: u64, depth: u64, cell: u8, arrays: &mut ArraySource) -> Result<Self> {
        let (Ok(width @ 1..), Ok(depth @ 1..=MAX_DEPTH)) = (width.try_into(), depth.try_into())
        else {
            return Err(Error::invalid(format!(
                "width must be in the range [1, {}], and depth in [1, {MAX_DEPTH}]",
                u32::MAX
            )));
        };
        let bytes = arrays.whole(width as usize * depth as usize * usize::from(cell))?;
        Ok(Self { width: Divisor32::new(width), depth: depth as u16, cell, bytes })
    }

    pub fn width(&self) -> u32 {
        self.width.get()
    }

    #[inline(always)]
    pub fn depth(&self) -> u32 {
        self.depth.into()
    }

    pub fn has_dimensions_of(&self, other: &Self) -> bool {
        (self.width(), self.depth) == (other.width(), other.depth)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    pub fn cells<const CELL: usize>(&self) -> &[[u8; CELL]] {
        debug_assert_eq!(CELL, self.cell.into());
        self.bytes.as_chunks().0
    }

    #[inline(always)]
    pub fn cells_mut<const CELL: usize>(&mut self) -> &mut [[u8; CELL]] {
        debug_assert_eq!(CELL, self.cell.into());
        self.bytes.as_chunks_mut().0
    }

    /// The columns of the rows from `first` on. The lane after the last row holds the
    /// fingerprint, which so costs nothing.
    #[inline(always)]
    fn locate(&self, item: &[u8], first: u32) -> [u32; LANES] {
        let (mut seeds, depth) = ([0; LANES], self.depth());
        for (row, seed) in (first..).zip(&mut seeds) {
            *seed = if row == depth { FINGERPRINT_SEED } else { row };
        }
        let mut columns = murmur32(item, seeds);
        for (row, column) in (first..).zip(&mut columns) {
            let remainder = self.width.remainder(*column);
            *column = if row == depth { *column } else { remainder };
        }
        columns
    }

    /// The batch loop over a grid that `owner` holds: `each` is called in order, with the owner,
    /// the element's position and its item's cells.
    #[inline(always)]
    pub fn visit<O: Deref, T>(
        mut owner: O,
        grid: impl Fn(&O::Target) -> &Self,
        (elements, item): (&[T], impl Fn(&T) -> &[u8]),
        mut each: impl FnMut(&mut O, usize, Places),
    ) {
        let (width, depth) = (grid(&owner).width() as usize, grid(&owner).depth as usize);
        let (groups, is_cached) =
            (depth / LANES + 1, batch::is_cached(grid(&owner).bytes.len(), 1));
        dispatch(
            #[inline(always)]
            || {
                let (columns, mut position) = (&mut Columns::new(), 0);
                for run in elements.chunks(IN_FLIGHT.div_ceil(groups)) {
                    let grid = grid(&owner);
                    columns.clear();
                    for element in run {
                        columns.push(grid.locate(item(element), 0));
                        for group in 1..groups {
                            columns.push(grid.locate(item(element), (group * LANES) as u32));
                        }
                    }
                    let all =
                        columns.chunks_exact(groups).map(|own| Places::new(own, width, depth));
                    if !is_cached {
                        let (cells, size) = (grid.bytes.as_ptr(), usize::from(grid.cell));
                        let places = all.clone().flatten();
                        places.for_each(|place| prefetch(cells.wrapping_add(place * size)));
                    }
                    for places in all {
                        each(&mut owner, position, places);
                        position += 1;
                    }
                }
            },
        );
    }

    #[inline]
    pub fn memory(&self) -> usize {
        allocated_size(self.bytes.len())
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.slice(&mut self.bytes);
    }
}

/// The positions of one item's cells, row by row.
#[derive(Clone)]
pub(crate) struct Places<'a> {
    columns: std::slice::Iter<'a, u32>,
    width: usize,
    row: usize,
    pub fingerprint: u32,
}

impl<'a> Places<'a> {
    #[inline(always)]
    fn new(groups: &'a [[u32; LANES]], width: usize, depth: usize) -> Self {
        let (columns, rest) = groups.as_flattened().split_at(depth);
        Self { columns: columns.iter(), width, row: 0, fingerprint: rest[0] }
    }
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
