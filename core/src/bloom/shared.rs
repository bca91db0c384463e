//! Filling new native filters from many threads at once.
//!
//! A thread sorts its batch's accesses by the segment of the array that they fall in, and locks one
//! segment at a time. So there is one copy of the bits, and no lock or atomic for each item.
//!
//! No thread can tell which of two equal items came first, so the items are counted from the bits
//! afterwards. The result then depends neither on their order nor on the number of threads.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::chain::{BloomLayout, Chain};
use super::layout::native::{BlockedShape, LineProbe, Native};
use super::merge::estimated_items;
use super::options::BloomOptions;
use super::plain::Bloom;
use super::raw::{Kind, RawBloom};
use super::shape::{Probe, Shape};
use crate::kernel::prefetch::prefetch;
use crate::kernel::vector::dispatch;
use crate::memory::{LINE, Line, SystemMemory};
use crate::plain::Plain;
use crate::{Error, Result};

/// This many cache misses overlap.
const PREFETCH_DISTANCE: usize = 24;

/// A line, and the pattern of an item's bits in it.
type Spot = (usize, u64);

/// A new filter that any number of threads add to. [`fill_together`] lends it.
pub struct SharedBloom<'a> {
    layout: &'a Native,
    shape: BlockedShape,
    segments: Vec<Mutex<&'a mut [Line]>>,
    /// Each segment but the last has two to this power of lines.
    shift: u32,
    offered: AtomicU64,
}

impl<'a> SharedBloom<'a> {
    fn new(Chain { sub_filters, layout }: &'a mut Chain<Native>) -> Self {
        let only = &mut sub_filters[0];
        let segments: Vec<_> = only.bits.parts_mut().map(|part| part.as_chunks_mut().0).collect();
        let shift = segments[0].len().next_power_of_two().ilog2();
        let segments = segments.into_iter().map(Mutex::new).collect();
        Self { layout, shape: only.shape, segments, shift, offered: AtomicU64::new(0) }
    }

    /// Adds items. It is fastest with some thousands at a time.
    pub fn insert_many(&self, items: &[impl AsRef<[u8]>]) {
        let (probe, rounds, count) = (self.shape.probe(), self.shape.rounds(), self.segments.len());
        let usual = items.len() * rounds as usize / count;
        let mut by_segment: Vec<Vec<Spot>> =
            (0..count).map(|_| Vec::with_capacity(usual + usual / 4)).collect();
        for item in items {
            let hash = self.layout.hash(item.as_ref());
            for round in 0..rounds {
                let (line, pattern) = probe.pick(hash, round);
                by_segment[line >> self.shift].push((line & ((1 << self.shift) - 1), pattern));
            }
        }
        // Threads start at different segments, so that one does not queue behind another.
        let first = self.offered.fetch_add(items.len() as u64, Relaxed) as usize % count;
        for segment in (first..count).chain(0..first) {
            let mut lines = self.segments[segment].lock().unwrap_or_else(PoisonError::into_inner);
            set_spots(probe, &mut lines, &by_segment[segment]);
        }
    }
}

fn set_spots(probe: LineProbe, lines: &mut [Line], spots: &[Spot]) {
    dispatch(
        #[inline(always)]
        || {
            for &(line, _) in spots.iter().take(PREFETCH_DISTANCE) {
                prefetch(&lines[line]);
            }
            for (place, &(line, pattern)) in spots.iter().enumerate() {
                if let Some(&(later, _)) = spots.get(place + PREFETCH_DISTANCE) {
                    prefetch(&lines[later]);
                }
                lines[line] = probe.with(lines[line], pattern);
            }
        },
    );
}

/// Creates `count` filters alike, and lends them to `fill`, whose threads may all add at once.
///
/// A filter's length is the number of items that it was given, unless its bits show that some were
/// repeats. Then it is an estimate.
///
/// ```
/// use ironbloom_core::bloom::{BloomOptions, fill_together};
///
/// let filters = fill_together(BloomOptions::new(1000, 0.001), 1, |filters| {
///     std::thread::scope(|threads| {
///         threads.spawn(|| filters[0].insert_many(&["ada", "grace"]));
///         threads.spawn(|| filters[0].insert_many(&["alan", "ada"]));
///     });
/// })?;
/// assert!(filters[0].contains("alan") && filters[0].len() == 3);
/// # Ok::<(), ironbloom_core::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Full`] if a filter got more distinct items than its capacity, since it cannot grow
/// meanwhile. Also as [`Bloom::new`], and for a window or RedisBloom's layout.
pub fn fill_together(
    options: BloomOptions,
    count: usize,
    fill: impl FnOnce(&[SharedBloom]),
) -> Result<Vec<Bloom>> {
    let create = |_| match RawBloom::new(options, &SystemMemory)?.0 {
        Kind::Native(chain) => Ok(chain),
        _ => Err(Error::invalid("only a native filter without a window can be filled together")),
    };
    let mut chains: Vec<_> = (0..count).map(create).collect::<Result<_>>()?;
    let shared: Vec<_> = chains.iter_mut().map(SharedBloom::new).collect();
    fill(&shared);
    let offered: Vec<_> = shared.into_iter().map(|filter| filter.offered.into_inner()).collect();
    chains.into_iter().zip(offered).map(|(chain, offered)| counted(chain, offered)).collect()
}

fn counted(mut chain: Chain<Native>, offered: u64) -> Result<Bloom> {
    let only = &mut chain.sub_filters[0];
    let (estimate, capacity) = (estimated_items(&[only]), only.shape.capacity);
    // About four standard errors of the estimate, in a filter that is not overfull.
    let bits = (8 * LINE) as f64 * only.shape.lines as f64;
    let noise = 3.0 * estimate.min(capacity as f64) / bits.sqrt();
    if offered > capacity && estimate > capacity as f64 + noise + 0.5 {
        return Err(Error::Full);
    }
    let has_repeats = estimate + noise < offered as f64;
    only.items = if has_repeats { libm::round(estimate) as u64 } else { offered }.min(capacity);
    Ok(Bloom::from_raw(RawBloom(Kind::Native(chain))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::persist::chunks::dump_all;

    fn bits(filter: &Bloom) -> Vec<Vec<u8>> {
        let mut chunks = Vec::new();
        dump_all(filter.as_raw(), |_, chunk| chunks.push(chunk.to_vec()));
        chunks.split_off(1)
    }

    fn filled(options: BloomOptions, parts: &[&[String]]) -> Result<Bloom> {
        let filters = fill_together(options, 1, |filters| {
            std::thread::scope(|threads| {
                for part in parts {
                    threads
                        .spawn(|| part.chunks(999).for_each(|some| filters[0].insert_many(some)));
                }
            });
        });
        Ok(filters?.remove(0))
    }

    fn items(count: u64) -> Vec<String> {
        (0..count).map(|number| format!("item:{number}")).collect()
    }

    #[test]
    fn threads_set_the_bits_that_one_would() {
        for (count, error) in [(1, 0.01), (100, 0.25), (3000, 1e-3), (9000, 1e-9), (300_000, 1e-3)]
        {
            let (items, options) = (items(count), BloomOptions::new(count, error));
            let (some, others) = items.split_at(items.len() / 3);
            let together = filled(options, &[some, others]).unwrap();
            let mut alone = Bloom::with_options(options).unwrap();
            alone.insert_all(&items).unwrap();
            assert!(bits(&together) == bits(&alone), "{count} at {error}");
            assert_eq!(together.len(), count);
        }
    }

    #[test]
    fn repeats_take_no_room_and_too_many_items_are_refused() {
        let items = items(50_000);
        let filter = filled(BloomOptions::new(50_000, 0.001), &[&items, &items, &items]).unwrap();
        assert!((49_800..=50_000).contains(&filter.len()), "{}", filter.len());
        for capacity in [1, 1000, 49_000] {
            let refusal = filled(BloomOptions::new(capacity, 0.001), &[&items]).unwrap_err();
            assert_eq!(refusal, Error::Full);
        }
    }
}
