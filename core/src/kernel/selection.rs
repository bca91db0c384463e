//! A set of the positions in a block, as bits.
//!
//! A list of positions would have to be compacted after each test, by stores whose addresses wait
//! for the loads before them. A processor that does not speculate past such stores, as is common in
//! virtual machines, then overlaps no cache misses at all, and runs five times slower. Bits stay
//! in registers, and need no store.

use std::hint::select_unpredictable;
use std::ops::{BitAnd, BitOr, Sub};

use super::batch::BLOCK;

const WORD: usize = u64::BITS as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Selection(u128);

const _: () = assert!(BLOCK == u128::BITS as usize);

impl Selection {
    pub const NONE: Self = Self(0);

    /// The positions below `len`.
    #[inline(always)]
    pub fn first(len: usize) -> Self {
        Self(u128::MAX.unbounded_shr((BLOCK - len) as u32))
    }

    #[inline(always)]
    pub fn only(position: usize) -> Self {
        Self(1 << position)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// One more than the highest position.
    #[inline(always)]
    pub fn end(self) -> usize {
        BLOCK - self.0.leading_zeros() as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn contains(self, position: usize) -> bool {
        !(self & Self::only(position)).is_empty()
    }

    /// In ascending order. The hot loops use the three below, which take half the instructions.
    #[inline(always)]
    pub fn iter(mut self) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let position = (!self.is_empty()).then(|| self.0.trailing_zeros() as usize % BLOCK)?;
            self.0 &= self.0 - 1;
            Some(position)
        })
    }

    /// Visits the positions in ascending order.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(usize)) {
        let _ = self.filter(
            #[inline(always)]
            |position| {
                visit(position);
                false
            },
        );
    }

    /// Visits the positions in ascending order, up to the first that `is_it`.
    #[inline(always)]
    pub fn find(self, mut is_it: impl FnMut(usize) -> bool) -> Option<usize> {
        for base in [0, WORD] {
            let mut left = (self.0 >> base) as u64;
            while left != 0 {
                let position = base + left.trailing_zeros() as usize;
                if is_it(position) {
                    return Some(position);
                }
                left &= left - 1;
            }
        }
        None
    }

    /// Has no branch on what `keep` says, which no processor could predict.
    #[inline(always)]
    #[must_use]
    pub fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let mut kept = 0;
        for base in [0, WORD] {
            let (mut left, mut kept_here) = ((self.0 >> base) as u64, 0);
            while left != 0 {
                let (position, lowest) =
                    (left.trailing_zeros() as usize, left & left.wrapping_neg());
                kept_here |= select_unpredictable(keep(base + position), lowest, 0);
                left &= left - 1;
            }
            kept |= u128::from(kept_here) << base;
        }
        Self(kept)
    }

    /// Says of each position whether it is in the set.
    #[inline(always)]
    pub fn write_to(self, answers: &mut [bool]) {
        for (answers, bits) in
            answers.chunks_mut(WORD).zip([self.0 as u64, (self.0 >> WORD) as u64])
        {
            for (position, answer) in answers.iter_mut().enumerate() {
                *answer = (bits >> position) & 1 == 1;
            }
        }
    }
}

impl BitAnd for Selection {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Selection {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Selection {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
