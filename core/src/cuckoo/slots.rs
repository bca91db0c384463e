//! Reading and changing a table's slots. As many as fit in a word are compared at once.

use std::hint::select_unpredictable;
use std::ops::Deref;

use super::geometry::{Bucket, Fingerprint, Geometry, Probe, SlotOffset};
use crate::memory::View;

/// After every slot, so that the least of several finds is the first.
const NOWHERE: SlotOffset = SlotOffset(u64::MAX);

/// As many slots of a bucket as one word holds.
#[derive(Clone, Copy)]
struct Word {
    offset: SlotOffset,
    bits: u64,
    ones: u64,
    tops: u64,
    /// The top bits of the slots that belong to the bucket.
    inside: u64,
    width: u8,
}

impl Word {
    /// Every bit of the slots that belong to the bucket.
    #[inline(always)]
    fn all_inside(self) -> u64 {
        u64::MAX >> self.inside.leading_zeros()
    }

    /// The top bit of each slot that holds `fingerprint`.
    #[inline(always)]
    fn matches(self, fingerprint: Fingerprint) -> u64 {
        let (rest, differing) =
            (self.tops - self.ones, self.bits ^ fingerprint.0.wrapping_mul(self.ones));
        !(((differing & rest) + rest) | differing) & self.inside
    }

    /// Zero unless a slot holds `fingerprint`. It is cheaper than `matches`, because a borrow may
    /// mark slots above a true match too.
    #[inline(always)]
    fn any_match(self, fingerprint: Fingerprint) -> u64 {
        let differing = self.bits ^ fingerprint.0.wrapping_mul(self.ones);
        differing.wrapping_sub(self.ones) & !differing & self.inside
    }

    #[inline(always)]
    fn first(self, fingerprint: Fingerprint) -> SlotOffset {
        let matches = self.any_match(fingerprint);
        let top_bit = self.offset.0 + u64::from(matches.trailing_zeros());
        let offset = SlotOffset(top_bit + 1 - u64::from(self.width));
        select_unpredictable(matches == 0, NOWHERE, offset)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Survey {
    pub copies: u32,
    pub empty: u32,
    pub first_empty: SlotOffset,
}

/// A table's slots. It is a copy of all that a loop needs, which so stays in registers.
#[derive(Clone, Copy)]
pub(super) struct Slots<'a, const WRITES: bool> {
    pub geometry: Geometry,
    pub view: View<'a, WRITES>,
}

impl<const WRITES: bool> Deref for Slots<'_, WRITES> {
    type Target = Geometry;

    #[inline(always)]
    fn deref(&self) -> &Geometry {
        &self.geometry
    }
}

impl<const WRITES: bool> Slots<'_, WRITES> {
    #[inline(always)]
    fn bits_from(self, offset: SlotOffset) -> u64 {
        self.view.word((offset.0 / 8) as usize) >> (offset.0 % 8)
    }

    #[inline(always)]
    pub fn get(self, offset: SlotOffset) -> Fingerprint {
        self.fingerprint_in(self.bits_from(offset))
    }

    /// Gives what each slot of a bucket holds now. A bucket of one word is read only once.
    #[inline(always)]
    pub fn contents(self, bucket: Bucket) -> impl Fn(u8) -> Fingerprint {
        let first_word = self.bits_from(self.offset(bucket, 0));
        #[inline(always)]
        move |slot| match self.words {
            1 => self.fingerprint_in(first_word >> (slot * self.width)),
            _ => self.get(self.offset(bucket, slot)),
        }
    }

    #[inline(always)]
    pub fn prefetch(self, bucket: Bucket) {
        self.view.prefetch_word((self.offset(bucket, 0).0 / 8) as usize);
    }

    #[inline(always)]
    pub fn prefetch_both(self, [first, second]: [Bucket; 2]) {
        self.prefetch(first);
        self.prefetch(second);
    }

    /// Folds over a bucket's words.
    #[inline(always)]
    fn scan<T>(self, bucket: Bucket, start: T, each: impl Fn(T, Word) -> T) -> T {
        let (first, Geometry { ones, tops, width, .. }) = (self.offset(bucket, 0), self.geometry);
        let word =
            Word { offset: first, bits: self.bits_from(first), ones, tops, inside: tops, width };
        let mut result = each(start, word);
        for earlier_words in 1..self.words {
            let done = u16::from(earlier_words) * self.word_bits;
            let (offset, left) = (SlotOffset(first.0 + u64::from(done)), self.bucket_bits - done);
            let inside = tops & u64::MAX >> (64 - left.min(64));
            result = each(result, Word { offset, bits: self.bits_from(offset), inside, ..word });
        }
        result
    }

    #[inline(always)]
    pub fn count(self, bucket: Bucket, fingerprint: Fingerprint) -> u32 {
        self.scan(bucket, 0, |count, word| count + word.matches(fingerprint).count_ones())
    }

    #[inline(always)]
    pub fn copies(self, Probe { fingerprint, buckets: [first, second] }: Probe) -> u32 {
        self.count(first, fingerprint) + self.count(second, fingerprint)
    }

    #[inline(always)]
    fn any_match(self, bucket: Bucket, fingerprint: Fingerprint) -> u64 {
        self.scan(bucket, 0, |any, word| any | word.any_match(fingerprint))
    }

    #[inline(always)]
    pub fn has(self, Probe { fingerprint, buckets: [first, second] }: Probe) -> bool {
        self.any_match(first, fingerprint) | self.any_match(second, fingerprint) != 0
    }

    #[inline(always)]
    pub fn is_empty(self, bucket: Bucket) -> bool {
        self.scan(bucket, 0, |any, word| any | word.bits & word.all_inside()) == 0
    }

    #[inline(always)]
    pub fn has_room(self, bucket: Bucket) -> bool {
        self.any_match(bucket, Fingerprint::EMPTY) != 0
    }

    /// All that an add needs to know of a bucket, from one reading.
    #[inline(always)]
    pub fn survey(self, bucket: Bucket, fingerprint: Fingerprint) -> Survey {
        self.scan(
            bucket,
            Survey { copies: 0, empty: 0, first_empty: NOWHERE },
            #[inline(always)]
            |survey, word| Survey {
                copies: survey.copies + word.matches(fingerprint).count_ones(),
                empty: survey.empty + word.matches(Fingerprint::EMPTY).count_ones(),
                first_empty: survey.first_empty.min(word.first(Fingerprint::EMPTY)),
            },
        )
    }

    /// The first slot in a bucket that holds `fingerprint`, or `NOWHERE`.
    #[inline(always)]
    fn first(self, bucket: Bucket, fingerprint: Fingerprint) -> SlotOffset {
        self.scan(bucket, NOWHERE, |found, word| found.min(word.first(fingerprint)))
    }

    #[inline(always)]
    pub fn find(self, bucket: Bucket, fingerprint: Fingerprint) -> Option<SlotOffset> {
        Some(self.first(bucket, fingerprint)).filter(|&offset| offset != NOWHERE)
    }
}

impl Slots<'_, true> {
    /// Fills an empty slot with `fingerprint`, or clears one that holds it.
    #[inline(always)]
    pub fn flip(self, offset: SlotOffset, fingerprint: Fingerprint) {
        self.view.flip((offset.0 / 8) as usize, fingerprint.0 << (offset.0 % 8));
    }

    /// Puts the fingerprint in an empty slot of its buckets, if there is one.
    #[inline(always)]
    pub fn try_place(self, probe: Probe) -> bool {
        self.flip_first(Fingerprint::EMPTY, probe)
    }

    /// Takes one copy of the fingerprint out of its buckets, if there is one.
    #[inline(always)]
    pub fn try_clear(self, probe: Probe) -> bool {
        self.flip_first(probe.fingerprint, probe)
    }

    /// Flips the first slot that holds `sought` in the first bucket, or else in the second.
    #[inline(always)]
    fn flip_first(self, sought: Fingerprint, Probe { fingerprint, buckets }: Probe) -> bool {
        let (first, second) = (self.first(buckets[0], sought), self.first(buckets[1], sought));
        let offset = select_unpredictable(first == NOWHERE, second, first);
        if offset != NOWHERE {
            self.flip(offset, fingerprint);
        }
        offset != NOWHERE
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuckoo::geometry::MAX_WIDTH;
    use crate::memory::{ArraySource, Ceiling};

    #[test]
    fn packed_slots_act_like_an_array_at_every_width() {
        let mut random = fastrand::Rng::with_seed(3);
        for (width, size) in (2..=MAX_WIDTH).flat_map(|w| [1, 2, 3, 4, 9, 255].map(|s| (w, s))) {
            // Enough for several segments, so that some buckets straddle two.
            let geometry =
                Geometry::new(100_000 / (u64::from(width) * u64::from(size)) + 2, size, width);
            let mut array =
                ArraySource::zeroed(&Ceiling::FORMAT, 0).segments(geometry.bytes()).unwrap();
            let slots = Slots { geometry, view: array.view_mut() };
            let fingerprints = [0, 1, 1 << (width - 1), (1 << width) - 1].map(Fingerprint);
            let model: Vec<_> =
                (0..slots.slot_count()).map(|_| fingerprints[random.usize(..4)]).collect();
            (0..).zip(&model).for_each(|(slot, &fingerprint)| {
                slots.flip(SlotOffset(slot * u64::from(width)), fingerprint)
            });
            for (bucket, contents) in (0..).map(Bucket).zip(model.chunks(size.into())) {
                assert_eq!(slots.is_empty(bucket), contents.iter().all(|slot| slot.0 == 0));
                for fingerprint in fingerprints {
                    let first = contents.iter().position(|&slot| slot == fingerprint);
                    let count = contents.iter().filter(|&&slot| slot == fingerprint).count();
                    assert_eq!(
                        slots.find(bucket, fingerprint),
                        first.map(|s| slots.offset(bucket, s as u8))
                    );
                    assert_eq!(slots.count(bucket, fingerprint) as usize, count);
                }
            }
        }
    }
}
