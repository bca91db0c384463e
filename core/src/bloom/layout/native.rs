//! The native layout: a blocked Bloom filter that spreads an item over a few cache lines.
//!
//! A sub-filter is an array of 64-byte lines, each eight little-endian 64-bit lanes. In each of
//! its rounds an item picks a line, and one bit in each of `lanes` consecutive lanes:
//!
//! ```text
//! (a, b)           = the item's 128-bit hash
//! (place, pattern) = (a, b)                                  in round 0
//!                    (fold(w, GOLDEN), fold(w, PATTERN))     in round r, with w = a + b * r
//! line             = place * lines >> 64
//!
//!  63  61 60     48 47   42       11    6 5     0
//! | start | unused  | lane 7 | .. | lane 1 | lane 0 |     the bit to use in each lane
//! ```
//!
//! The lanes wrap around: `start` 6 and `lanes` 4 use lanes 6, 7, 0 and 1.
//!
//! Every sub-filter uses the same words, which makes a long chain cheap to search. Their errors
//! are then not independent, but the budget only relies on their sum.

use std::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher13};

use crate::bloom::chain::{BloomLayout, Chain};
use crate::bloom::options::BloomOptions;
use crate::bloom::shape::{Probe, Shape};
use crate::bloom::sizing;
use crate::kernel::hash::{GOLDEN, Hash, fold, reduce, xxh3};
use crate::memory::{ArraySource, Defragmenter, LINE, Line, Segments, allocated_size};
use crate::{Error, Result};

const PATTERN: u64 = 0xd6e8_feb8_6659_fd93;
/// Needs 60 rounds. Only a steep `TIGHTENING` gets here.
const SMALLEST_SHARE: f64 = 1e-80;
/// The first sub-filter's part of the budget. Most filters never grow, so it gets the most.
const FIRST_SHARE: f64 = 0.7;

#[derive(Clone, PartialEq)]
pub(in crate::bloom) struct Native {
    pub error: f64,
    /// 0 for a filter that does not grow.
    pub expansion: u16,
    /// Boxed, since few filters have any.
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::bloom) struct Extras {
    /// With a key the hash is SipHash-1-3, because XXH3 has collisions that hold under any seed.
    pub key: Option<Hash>,
    pub tightening: Option<f64>,
}

impl Native {
    pub fn new(options: &BloomOptions) -> Self {
        let expansion = if options.scales() { options.expansion } else { 0 };
        let extras = Extras { key: options.seed.map(xxh3), tightening: options.tightening };
        Self::from_parts(options.error, expansion, extras)
    }

    pub fn from_parts(error: f64, expansion: u16, extras: Extras) -> Self {
        Self { error, expansion, extras: (extras != Extras::default()).then(|| extras.into()) }
    }

    pub fn with_error(&self, error: f64) -> Self {
        Self { error, ..self.clone() }
    }

    pub fn extras(&self) -> Extras {
        self.extras.as_deref().copied().unwrap_or_default()
    }

    pub fn tightening(&self) -> Option<f64> {
        self.extras().tightening
    }

    pub fn chain(self, capacity: u64, arrays: &mut ArraySource) -> Result<Chain<Self>> {
        let first = self.shape(0, capacity)?;
        Chain::new(self, first, arrays)
    }

    /// The shares of all positions add up to the asked rate. The default ones fall with the square
    /// of the position, where RedisBloom's halve, so a long chain takes far less memory.
    fn share_at(&self, position: u16) -> f64 {
        let position = f64::from(position);
        let part = match self.tightening() {
            _ if self.expansion == 0 => 1.0,
            Some(ratio) => (1.0 - ratio) * libm::pow(ratio, position),
            None if position == 0.0 => FIRST_SHARE,
            None => (1.0 - FIRST_SHARE) / (position * (position + 1.0)),
        };
        self.error * part
    }

    fn shape(&self, position: u16, capacity: u64) -> Result<BlockedShape> {
        let share = self.share_at(position);
        if share < SMALLEST_SHARE {
            return Err(Error::CannotGrow("its error budget is spent; use a TIGHTENING nearer 1"));
        }
        let sizing::Size { lines, rounds, lanes } = sizing::size(capacity, share);
        Ok(BlockedShape { capacity, lines, position, rounds, lanes })
    }
}

#[inline(never)]
fn keyed(key: Hash, item: &[u8]) -> Hash {
    let mut hasher = SipHasher13::new_with_keys(key.0, key.1);
    hasher.write(item);
    let hash = hasher.finish128();
    Hash(hash.h1, hash.h2)
}

impl BloomLayout for Native {
    type Shape = BlockedShape;

    #[inline(always)]
    fn hash(&self, item: &[u8]) -> Hash {
        match self.extras.as_deref() {
            Some(&Extras { key: Some(key), .. }) => keyed(key, item),
            _ => xxh3(item),
        }
    }

    fn expansion(&self) -> Option<u16> {
        Some(self.expansion).filter(|&expansion| expansion > 0)
    }

    fn after(&self, last: &BlockedShape, capacity: u64) -> Result<BlockedShape> {
        self.shape(last.position + 1, capacity)
    }

    fn share(&self, shape: &BlockedShape) -> f64 {
        self.share_at(shape.position)
    }

    #[inline]
    fn memory(&self) -> usize {
        if self.extras.is_some() { allocated_size(size_of::<Extras>()) } else { 0 }
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.extras = self.extras.take().map(|extras| defragmenter.boxed(extras));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::bloom) struct BlockedShape {
    pub capacity: u64,
    pub lines: u64,
    pub position: u16,
    pub rounds: u8,
    pub lanes: u8,
}

/// For each number of lanes and each start, a 1 in the lanes that are used.
static USED: [[[u64; 8]; 8]; 8] = {
    let (mut used, mut cell) = ([[[0; 8]; 8]; 8], 0);
    while cell < 8 * 8 * 8 {
        let (lanes, start, lane) = (cell / 64 + 1, cell / 8 % 8, cell % 8);
        used[lanes - 1][start][lane] = ((lane + 8 - start) % 8 < lanes) as u64;
        cell += 1;
    }
    used
};

impl Shape for BlockedShape {
    type Probe = LineProbe;

    #[inline(always)]
    fn capacity(&self) -> u64 {
        self.capacity
    }

    #[inline(always)]
    fn rounds(&self) -> u32 {
        self.rounds.into()
    }

    fn hashes(&self) -> u32 {
        u32::from(self.rounds) * u32::from(self.lanes)
    }

    fn memory(&self) -> usize {
        Segments::memory_for(self.lines as usize * LINE)
    }

    fn error_with(&self, items: u64) -> f64 {
        let load = items as f64 * f64::from(self.rounds) / self.lines as f64;
        libm::pow(sizing::line_error(load, self.lanes), self.rounds.into())
    }

    fn allocate(&self, arrays: &mut ArraySource) -> Result<Segments> {
        arrays.segments(self.lines as usize * LINE)
    }

    #[inline(always)]
    fn probe(&self) -> LineProbe {
        LineProbe { lines: self.lines, used: &USED[usize::from(self.lanes - 1) % 8] }
    }
}

#[derive(Clone, Copy)]
pub(in crate::bloom) struct LineProbe {
    lines: u64,
    used: &'static [[u64; 8]; 8],
}

#[inline(always)]
pub(in crate::bloom) fn lanes(line: Line) -> [u64; 8] {
    bytemuck::cast::<_, [u64; 8]>(line).map(u64::from_le)
}

// The compiler turns each loop over the lanes into a few vector instructions.
impl LineProbe {
    #[inline(always)]
    fn mask(self, pattern: u64) -> [u64; 8] {
        let mut mask = self.used[(pattern >> 61) as usize];
        for (lane, bit) in mask.iter_mut().enumerate() {
            *bit <<= (pattern >> (6 * lane)) % 64;
        }
        mask
    }
}

impl Probe for LineProbe {
    type Cell = Line;

    const IS_WHOLE: bool = false;
    const EAGER_ROUNDS: u32 = 1;
    const WEEDING_ROUNDS: u32 = 1;

    #[inline(always)]
    fn pick(self, hash: Hash, round: u32) -> (usize, u64) {
        let word = hash.0.wrapping_add(hash.1.wrapping_mul(round.into()));
        let mixed = (fold(word, GOLDEN), fold(word, PATTERN));
        let (place, pattern) = if round == 0 { (hash.0, hash.1) } else { mixed };
        (reduce(place, self.lines) as usize, pattern)
    }

    #[inline(always)]
    fn has(self, line: Line, pattern: u64) -> bool {
        let (mask, lanes, mut clear) = (self.mask(pattern), lanes(line), 0);
        for lane in 0..8 {
            clear |= mask[lane] & !lanes[lane];
        }
        clear == 0
    }

    #[inline(always)]
    fn with(self, line: Line, pattern: u64) -> Line {
        let (mask, mut lanes) = (self.mask(pattern), lanes(line));
        for lane in 0..8 {
            lanes[lane] = (lanes[lane] | mask[lane]).to_le();
        }
        bytemuck::cast(lanes)
    }
}
