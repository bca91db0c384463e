//! The batch loop.
//!
//! A cache miss costs about 160 ns when it is waited for and a few when it overlaps others. So
//! every structure works on a block of items in two passes: the first hashes and prefetches, the
//! second touches memory. A single item is a block of one.

use smallvec::SmallVec;

/// Enough misses to keep memory busy, and few enough that their lines stay in the L1 cache.
pub const BLOCK: usize = 128;

/// One value an item, on the stack for up to a block.
pub type PerItem<T> = SmallVec<[T; BLOCK]>;

/// Hands `items` to `work` a block at a time, until it fails.
#[inline(always)]
pub(crate) fn blocks<T, E>(
    mut items: impl Iterator<Item = T>,
    mut work: impl FnMut(&[T]) -> Result<(), E>,
) -> Result<(), E> {
    loop {
        let mut block = PerItem::new();
        block.extend(items.by_ref().take(BLOCK));
        if !block.is_empty() {
            work(&block)?;
        }
        if block.len() < BLOCK {
            return Ok(());
        }
    }
}

/// Runs a lookup over `items` and hands each block's answers to `answer`.
#[inline(always)]
pub(crate) fn answers<T, A: Copy + Default>(
    items: impl Iterator<Item = T>,
    mut lookup: impl FnMut(&[T], &mut [A]),
    mut answer: impl FnMut(&[A]),
) {
    let Ok(()) = blocks(items, |block| {
        let answers = &mut [A::default(); BLOCK][..block.len()];
        lookup(block, answers);
        answer(answers);
        Ok::<_, std::convert::Infallible>(())
    });
}

/// The first pass over a block.
#[inline(always)]
pub(crate) fn prepare<T, P>(block: &[T], prepared: &mut PerItem<P>, mut each: impl FnMut(&T) -> P) {
    // Not `extend`: it is not always inlined, and then runs outside the vector path.
    for item in block {
        prepared.push(each(item));
    }
}

/// The positions in a block whose answer is still open, in order.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    positions: [u8; BLOCK],
    len: usize,
}

impl Selection {
    #[inline(always)]
    pub fn all(len: usize) -> Self {
        Self { positions: std::array::from_fn(|position| position as u8), len }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.positions[..self.len].iter().map(|&position| usize::from(position) % BLOCK)
    }

    /// Has no branch on what `keep` says, which no processor could predict.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        let mut kept = 0;
        for next in 0..self.len.min(BLOCK) {
            let position = self.positions[next];
            self.positions[kept % BLOCK] = position;
            kept += usize::from(keep(usize::from(position) % BLOCK));
        }
        self.len = kept;
    }

    /// One memory access for each position, all overlapped: `aim` prefetches it, `keep` reads it.
    #[inline(always)]
    pub fn sift<S: Copy>(
        &mut self,
        spots: &mut [S; BLOCK],
        aim: impl Fn(usize) -> S,
        keep: impl Fn(usize, S) -> bool,
    ) {
        for position in self.iter() {
            spots[position] = aim(position);
        }
        self.retain(
            #[inline(always)]
            |position| keep(position, spots[position]),
        );
    }
}
