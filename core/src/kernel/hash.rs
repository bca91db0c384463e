//! The hash functions. Stored data depends on every bit of them.

/// 2^64 divided by the golden ratio, made odd.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The 128 bits from which a filter derives everything about an item.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hash(pub u64, pub u64);

impl From<u128> for Hash {
    #[inline(always)]
    fn from(bits: u128) -> Self {
        Self(bits as u64, (bits >> 64) as u64)
    }
}

#[inline(always)]
pub(crate) fn xxh3(item: &[u8]) -> Hash {
    xxhash_rust::xxh3::xxh3_128(item).into()
}

/// Both halves of a product, xored. Different odd multipliers give unrelated words.
#[inline(always)]
pub(crate) fn fold(word: u64, multiplier: u64) -> u64 {
    let product = u128::from(word) * u128::from(multiplier);
    product as u64 ^ (product >> 64) as u64
}

/// Maps a word evenly onto `0..range`, by its high bits.
#[inline(always)]
pub(crate) fn reduce(word: u64, range: u64) -> u64 {
    ((u128::from(word) * u128::from(range)) >> 64) as u64
}

/// MurmurHash64A.
///
/// The `murmur2` crate is the tests' reference. It is not used here because it copies the tail
/// bytes in a loop and cannot be inlined into a vector path.
#[inline(always)]
pub(crate) fn murmur64(item: &[u8], seed: u64) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let (words, tail) = item.as_chunks::<8>();
    let mut state = seed ^ (item.len() as u64).wrapping_mul(M);
    for word in words {
        let mixed = u64::from_le_bytes(*word).wrapping_mul(M);
        state = (state ^ (mixed ^ (mixed >> 47)).wrapping_mul(M)).wrapping_mul(M);
    }
    let with_tail = (state ^ last_bytes(item, tail.len())).wrapping_mul(M);
    state = if tail.is_empty() { state } else { with_tail };
    state = (state ^ (state >> 47)).wrapping_mul(M);
    state ^ (state >> 47)
}

/// MurmurHash2 of one item under each of several seeds. The item's words are mixed without the
/// seed, so that work is shared, and the rest is one vector operation a word.
#[inline(always)]
pub(crate) fn murmur32<const N: usize>(item: &[u8], seeds: [u32; N]) -> [u32; N] {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = item.as_chunks::<4>();
    let mut states = seeds;
    for state in &mut states {
        *state ^= item.len() as u32;
    }
    for word in words {
        let mixed = u32::from_le_bytes(*word).wrapping_mul(M);
        let mixed = (mixed ^ (mixed >> 24)).wrapping_mul(M);
        for state in &mut states {
            *state = state.wrapping_mul(M) ^ mixed;
        }
    }
    let (last, multiplier) =
        (last_bytes(item, tail.len()) as u32, if tail.is_empty() { 1 } else { M });
    for state in &mut states {
        *state = (*state ^ last).wrapping_mul(multiplier);
        *state = (*state ^ (*state >> 13)).wrapping_mul(M);
        *state ^= *state >> 15;
    }
    states
}

/// The last `count` bytes of `item`, fewer than eight, as a little-endian number.
#[inline(always)]
fn last_bytes(item: &[u8], count: usize) -> u64 {
    match item.last_chunk::<8>() {
        // One overlapping load: a loop over a varying count would be mispredicted.
        Some(word) => u64::from_le_bytes(*word) >> 1 >> (63 - 8 * count),
        None => item.iter().rev().take(count).fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn murmur_matches_the_reference_at_every_length() {
        assert_eq!(murmur64(b"item-0", 0), 0xe4c8_ae19_b4d9_044d);
        assert_eq!(murmur32(b"item-0", [0]), [0xa9f9_ed3e]);
        let mut random = fastrand::Rng::with_seed(2);
        for length in 0..100 {
            let item: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
            let seed = random.u64(..);
            assert_eq!(murmur64(&item, seed), murmur2::murmur64a(&item, seed));
            let seeds = [0, 1919, seed as u32];
            assert_eq!(murmur32(&item, seeds), seeds.map(|seed| murmur2::murmur2(&item, seed)));
        }
    }
}
