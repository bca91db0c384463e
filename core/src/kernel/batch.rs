//! The batch loop.
//!
//! A cache miss costs about 160 ns when it is waited for and 5 when it overlaps others. So every
//! structure works on a block of items in two passes: the first finds and prefetches their places,
//! and the second touches them.

use smallvec::SmallVec;

/// Enough misses to keep memory busy, and few enough that their lines stay in the L1 cache.
pub const BLOCK: usize = 128;

/// Data of this many bytes stays in the cache, so it is read without prefetching.
const CACHED: usize = 512 << 10;

/// Whether an array of `len` bytes stays in the cache when each item reads `arrays` arrays. Those
/// of a chain compete for the same cache, so a hundred small ones are as cold as one large one.
#[inline(always)]
pub(crate) fn is_cached(len: usize, arrays: usize) -> bool {
    len * arrays <= CACHED
}

/// One value an item, on the stack for up to a block. Fill it in place: a move copies it all.
pub type PerItem<T> = SmallVec<[T; BLOCK]>;

/// Hands `items` to `work` a block at a time, with room for its answers, until it fails.
#[inline(always)]
pub(crate) fn blocks<T: Copy + Default, A: Copy + Default, E>(
    mut items: impl Iterator<Item = T>,
    mut work: impl FnMut(&[T], &mut [A]) -> Result<(), E>,
) -> Result<(), E> {
    // Clearing a whole block would be a good part of the time of a single item.
    if items.size_hint() == (1, Some(1)) {
        return work(items.next().as_slice(), &mut [A::default()]);
    }
    let block = &mut [T::default(); BLOCK];
    loop {
        let mut len = 0;
        while len < BLOCK
            && let Some(item) = items.next()
        {
            block[len] = item;
            len += 1;
        }
        if len > 0 {
            work(&block[..len], &mut [A::default(); BLOCK][..len])?;
        }
        if len < BLOCK {
            return Ok(());
        }
    }
}

/// Runs `work`, which cannot fail, and hands each block's answers to `answer`.
#[inline(always)]
pub(crate) fn answers<T: Copy + Default, A: Copy + Default>(
    items: impl Iterator<Item = T>,
    mut work: impl FnMut(&[T], &mut [A]),
    mut answer: impl FnMut(&[A]),
) {
    let Ok(()) = blocks(
        items,
        #[inline(always)]
        |block, answers| {
            work(block, answers);
            answer(answers);
            Ok::<_, std::convert::Infallible>(())
        },
    );
}

/// Hashes a block. Indexing the result with a position needs no bounds check.
#[inline(always)]
pub(crate) fn hashed<H: Copy + Default>(block: &[&[u8]], hash: impl Fn(&[u8]) -> H) -> [H; BLOCK] {
    let mut hashes = [H::default(); BLOCK];
    for (slot, item) in hashes.iter_mut().zip(block) {
        *slot = hash(item);
    }
    hashes
}
