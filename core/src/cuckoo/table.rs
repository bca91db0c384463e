//! One table: buckets of packed slots, lowest bit first, where 0 is an empty slot.
//!
//! A place is the bit offset of a slot. As many slots as fit in a word are compared at once.

use smallvec::SmallVec;

use crate::cpu::prefetch;
use crate::divisor::Divisor;
use crate::storage::Segments;

/// A slot starts at any bit of a byte, and is read in one word.
pub(super) const MAX_WIDTH: u8 = 56;

/// How a layout finds a fingerprint's other bucket, and whom it evicts.
pub(super) trait Moves: Copy {
    /// Its own inverse.
    fn other_bucket(self, table: &Table, bucket: u64, print: u64) -> u64;

    /// The slot to empty at this step of making room for `print`.
    fn victim(self, table: &Table, bucket: u64, print: u64, step: u16) -> u8;
}

/// An item as one table sees it.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    pub print: u64,
    pub buckets: [u64; 2],
}

pub(super) struct Table {
    pub slots: Segments,
    pub buckets: Divisor,
    /// The slots in use. Only the native layout stores it, or acts on it.
    pub used: u64,
    /// The lowest bit of each slot that one word holds.
    ones: u64,
    word_bits: u16,
    bucket_bits: u16,
    pub width: u8,
    pub bucket_size: u8,
}

impl Table {
    /// Saturates, so that a forged size is refused as too large.
    pub fn bytes_for(buckets: u64, bucket_size: u8, width: u8) -> usize {
        buckets.saturating_mul(u64::from(bucket_size) * u64::from(width)).div_ceil(8) as usize
    }

    pub fn new(slots: Segments, buckets: u64, bucket_size: u8, width: u8) -> Self {
        let bucket_bits = u16::from(bucket_size) * u16::from(width);
        let latest_start = 8 - (1 << bucket_bits.trailing_zeros().min(3));
        let word_bits = match bucket_bits + latest_start <= 64 {
            true => bucket_bits,
            false => u16::from(MAX_WIDTH / width * width),
        };
        let ones = (0..word_bits).step_by(width.into()).fold(0, |ones, bit| ones | 1 << bit);
        let buckets = Divisor::new(buckets);
        Self { slots, buckets, used: 0, ones, word_bits, bucket_bits, width, bucket_size }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        Self::bytes_for(self.buckets.get(), self.bucket_size, self.width)
    }

    #[inline(always)]
    pub fn slot_count(&self) -> u64 {
        self.buckets.get() * u64::from(self.bucket_size)
    }

    #[inline(always)]
    pub fn place(&self, bucket: u64, slot: u8) -> u64 {
        bucket * u64::from(self.bucket_bits) + u64::from(slot) * u64::from(self.width)
    }

    #[inline(always)]
    fn bits_from(&self, place: u64) -> u64 {
        self.slots.word((place / 8) as usize) >> (place % 8)
    }

    #[inline(always)]
    pub fn get(&self, place: u64) -> u64 {
        self.bits_from(place) & ((1 << self.width) - 1)
    }

    #[inline(always)]
    fn flip(&mut self, place: u64, bits: u64) {
        self.slots.flip((place / 8) as usize, bits << (place % 8));
    }

    #[inline(always)]
    pub fn fill(&mut self, empty: u64, print: u64) {
        self.flip(empty, print);
        self.used += 1;
    }

    #[inline(always)]
    pub fn clear(&mut self, place: u64, print: u64) {
        self.flip(place, print);
        self.used = self.used.saturating_sub(1);
    }

    #[inline(always)]
    pub fn prefetch(&self, bucket: u64) {
        let start = self.slots.tail((self.place(bucket, 0) / 8) as usize).as_ptr();
        prefetch(start);
        // The word that is read may reach into the next line.
        prefetch(start.wrapping_add(7));
    }

    /// The top bit of each slot of `word` that holds `print`.
    #[inline(always)]
    fn equal(&self, word: u64, print: u64) -> u64 {
        let tops = self.ones << (self.width - 1);
        let (rest, differing) = (tops - self.ones, word ^ print.wrapping_mul(self.ones));
        !(((differing & rest) + rest) | differing) & tops
    }

    /// Folds over a bucket's words: each one's place, and its slots that hold `print`.
    #[inline(always)]
    fn scan<T>(&self, bucket: u64, print: u64, start: T, each: impl Fn(T, u64, u64) -> T) -> T {
        let mut place = self.place(bucket, 0);
        let end = place + u64::from(self.bucket_bits);
        let mut result = each(start, place, self.equal(self.bits_from(place), print));
        while end - place > u64::from(self.word_bits) {
            place += u64::from(self.word_bits);
            let inside = u64::MAX >> (64 - (end - place).min(64));
            result = each(result, place, self.equal(self.bits_from(place), print) & inside);
        }
        result
    }

    #[inline(always)]
    pub fn count(&self, bucket: u64, print: u64) -> u32 {
        self.scan(bucket, print, 0, |count, _, matches| count + matches.count_ones())
    }

    /// The first place in a bucket that holds `print`.
    #[inline(always)]
    pub fn find(&self, bucket: u64, print: u64) -> Option<u64> {
        self.scan(bucket, print, None, |found: Option<u64>, place, matches| {
            let top = (matches != 0).then(|| place + u64::from(matches.trailing_zeros()));
            found.or(top.map(|top| top + 1 - u64::from(self.width)))
        })
    }

    /// The first place in either bucket that holds `print`.
    #[inline(always)]
    pub fn find_either(&self, [first, second]: [u64; 2], print: u64) -> Option<u64> {
        self.find(first, print).or(self.find(second, print))
    }

    #[inline(always)]
    pub fn copies(&self, Probe { print, buckets: [first, second] }: Probe) -> u32 {
        self.count(first, print) + self.count(second, print)
    }

    /// Puts the fingerprint in an empty slot of its buckets, if there is one.
    #[inline(always)]
    pub fn settle(&mut self, probe: Probe) -> bool {
        let empty = self.find_either(probe.buckets, 0);
        empty.map(|empty| self.fill(empty, probe.print)).is_some()
    }

    /// Makes room in the first bucket by moving up to `steps` fingerprints, or changes nothing.
    #[inline(always)]
    pub fn evict(&mut self, moves: impl Moves, probe: Probe, steps: u16) -> bool {
        let mut undo = SmallVec::<[(u64, u64); 32]>::new();
        let (mut bucket, mut print) = (probe.buckets[0], probe.print);
        for step in 0..steps {
            let place = self.place(bucket, moves.victim(self, bucket, print, step));
            let evicted = self.get(place);
            self.flip(place, evicted ^ print);
            undo.push((place, evicted ^ print));
            (bucket, print) = (moves.other_bucket(self, bucket, evicted), evicted);
            if let Some(empty) = self.find(bucket, 0) {
                self.fill(empty, print);
                return true;
            }
        }
        undo.into_iter().for_each(|(place, bits)| self.flip(place, bits));
        false
    }

    /// Offers every fingerprint, with its bucket, to `take`, and clears those that it takes.
    /// Tells whether that left the table empty.
    #[inline(always)]
    pub fn drain(&mut self, mut take: impl FnMut(u64, u64) -> bool) -> bool {
        let mut emptied = true;
        for bucket in 0..self.buckets.get() {
            if self.count(bucket, 0) == self.bucket_size.into() {
                continue;
            }
            for slot in 0..self.bucket_size {
                let place = self.place(bucket, slot);
                match self.get(place) {
                    0 => {}
                    print if take(bucket, print) => self.clear(place, print),
                    _ => emptied = false,
                }
            }
        }
        emptied
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Ceiling;
    use crate::storage::Supply;

    #[test]
    fn packed_slots_act_like_an_array_at_every_width() {
        let mut random = fastrand::Rng::with_seed(3);
        for (width, size) in (2..=MAX_WIDTH).flat_map(|w| [1, 2, 3, 4, 9, 255].map(|s| (w, s))) {
            // Enough for several segments, so that some buckets straddle two.
            let buckets = 100_000 / (u64::from(width) * u64::from(size)) + 2;
            let bytes = Table::bytes_for(buckets, size, width);
            let slots = Supply::zeroed(&Ceiling::FORMAT, 0).segments(bytes).unwrap();
            let mut table = Table::new(slots, buckets, size, width);
            let prints = [0, 1, 1 << (width - 1), (1 << width) - 1];
            let model: Vec<u64> =
                (0..table.slot_count()).map(|_| prints[random.usize(..4)]).collect();
            (0..).zip(&model).for_each(|(slot, &print)| table.fill(slot * u64::from(width), print));
            for (bucket, slots) in (0..).zip(model.chunks(size.into())) {
                for print in prints {
                    let first = slots.iter().position(|&slot| slot == print);
                    let count = slots.iter().filter(|&&slot| slot == print).count();
                    assert_eq!(
                        table.find(bucket, print),
                        first.map(|s| table.place(bucket, s as u8))
                    );
                    assert_eq!(table.count(bucket, print) as usize, count);
                }
            }
        }
    }
}
