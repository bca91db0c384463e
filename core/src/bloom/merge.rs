//! The union of native filters that were reserved alike.
//!
//! Such filters put an item on the same bits of the sub-filter at each position, so the union of
//! each position is an OR. Its items are estimated from the bits, since the filters may overlap.

use super::chain::{BOXED, BloomLayout, Chain};
use super::layout::native::{BlockedShape, Native, lanes};
use super::raw::{Kind, RawBloom};
use super::shape::Shape;
use super::sizing;
use super::sub_filter::SubFilter;
use crate::kernel::vector::dispatch;
use crate::memory::{ArraySource, Budget, LINE};
use crate::persist::Value;
use crate::{Error, Result};

/// Lines are merged this many bytes at a time, in a buffer that stays in the L1 cache.
const STEP: usize = 8 << 10;

impl RawBloom {
    fn mergeable(&self) -> Result<&Chain<Native>> {
        match &self.0 {
            Kind::Native(chain) => Ok(chain),
            Kind::Window(_) => Err(Error::invalid("filters with a WINDOW cannot be merged")),
            Kind::RedisBloom(_) => Err(Error::invalid("only native filters can be merged")),
        }
    }

    /// An empty filter into which this one can be merged.
    pub fn empty_like(&self, budget: &dyn Budget) -> Result<Self> {
        let chain = self.mergeable()?;
        let arrays = &mut ArraySource::zeroed(budget, BOXED);
        Ok(Self(Kind::Native(Chain::new(
            chain.layout.clone(),
            chain.sub_filters[0].shape,
            arrays,
        )?)))
    }

    /// Adds the items of `sources`, unless the error rate would no longer hold.
    pub fn merge(&mut self, sources: &[&Self], budget: &dyn Budget) -> Result<()> {
        let own = self.mergeable()?;
        let sources: Vec<_> =
            sources.iter().map(|source| source.mergeable()).collect::<Result<_>>()?;
        let all = || sources.iter().copied().chain([own]);
        let longest = all().max_by_key(|chain| chain.sub_filters.len()).unwrap_or(own);
        all().try_for_each(|chain| check_alike(chain, longest))?;

        let counts = (0..longest.sub_filters.len()).map(|position| {
            let sub_filters: Vec<_> =
                all().filter_map(|chain| chain.sub_filters.get(position)).collect();
            union_items(&sub_filters, own.layout.share(&sub_filters[0].shape))
        });
        let counts: Vec<u64> = counts.collect::<Result<_>>()?;
        let arrays = &mut ArraySource::zeroed(budget, self.memory());
        let missing = longest.sub_filters[own.sub_filters.len()..].iter();
        let missing: Vec<_> = missing
            .map(|sub_filter| SubFilter::new(sub_filter.shape, arrays))
            .collect::<Result<_>>()?;

        let Kind::Native(own) = &mut self.0 else { unreachable!("it was mergeable") };
        own.sub_filters.edit(|sub_filters| sub_filters.extend(missing));
        for (position, (sub_filter, items)) in own.sub_filters.iter_mut().zip(counts).enumerate() {
            sub_filter.items = items;
            for source in sources.iter().filter_map(|chain| chain.sub_filters.get(position)) {
                for (into, from) in sub_filter.bits.parts_mut().zip(source.bits.parts()) {
                    dispatch(
                        #[inline(always)]
                        || or(into, from),
                    );
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn or(into: &mut [u8], from: &[u8]) {
    for (into, from) in into.iter_mut().zip(from) {
        *into |= from;
    }
}

fn check_alike(chain: &Chain<Native>, longest: &Chain<Native>) -> Result<()> {
    let (ours, theirs) = (&chain.layout, &longest.layout);
    let mut pairs = chain.sub_filters.iter().zip(longest.sub_filters.iter());
    let differs = [
        (ours.error != theirs.error, "error rates"),
        (ours.expansion != theirs.expansion, "expansions"),
        (ours.extras().key != theirs.extras().key, "seeds"),
        (ours.tightening() != theirs.tightening(), "tightening ratios"),
        (pairs.any(|(one, other)| one.shape != other.shape), "capacities"),
    ];
    match differs.into_iter().find(|(differs, _)| *differs) {
        Some((_, what)) => {
            Err(Error::invalid(format!("the filters do not match: their {what} differ")))
        }
        None => Ok(()),
    }
}

/// The items in the union of one position's sub-filters, if it would keep its share of the error.
fn union_items(sub_filters: &[&SubFilter<BlockedShape>], share: f64) -> Result<u64> {
    let shape = sub_filters[0].shape;
    let most = sub_filters.iter().map(|sub_filter| sub_filter.items).max().unwrap_or(0);
    let sum =
        sub_filters.iter().fold(0, |sum: u64, sub_filter| sum.saturating_add(sub_filter.items));
    if sum == most {
        return Ok(sum);
    }
    let items = (libm::round(estimated_items(sub_filters)) as u64).clamp(most, sum);
    if items > shape.capacity.max(most) && shape.error_with(items) > share {
        return Err(Error::invalid(format!(
            "the union would break the error rate: about {items} items in a sub-filter made for \
             {}; reserve every filter for the total",
            shape.capacity
        )));
    }
    Ok(items.min(2 * crate::limits::MAX_CAPACITY))
}

/// The distinct items that would set as many bits as the union of these sub-filters has.
pub(super) fn estimated_items(sub_filters: &[&SubFilter<BlockedShape>]) -> f64 {
    let shape = sub_filters[0].shape;
    let load =
        |(set, lines): (usize, u64)| lines as f64 * sizing::line_load(set as u32, shape.lanes);
    let lines =
        lines_by_bits_set(sub_filters).into_iter().enumerate().filter(|&(_, lines)| lines > 0);
    lines.map(load).sum::<f64>() / f64::from(shape.rounds)
}

/// How many lines of the union have 0, 1, .. 512 bits set.
fn lines_by_bits_set(sub_filters: &[&SubFilter<BlockedShape>]) -> [u64; 8 * LINE + 1] {
    let mut pieces: Vec<_> = sub_filters
        .iter()
        .map(|sub_filter| sub_filter.bits.parts().flat_map(|part| part.chunks(STEP)))
        .collect();
    let (first, others) = pieces.split_first_mut().expect("a position has a sub-filter");
    dispatch(
        #[inline(always)]
        || {
            let (mut histogram, mut buffer) = ([0; 8 * LINE + 1], [0; STEP]);
            for piece in first {
                let union = &mut buffer[..piece.len()];
                union.copy_from_slice(piece);
                for other in others.iter_mut().filter_map(Iterator::next) {
                    or(union, other);
                }
                for &line in union.as_chunks().0 {
                    histogram[lanes(line).map(u64::count_ones).iter().sum::<u32>() as usize] += 1;
                }
            }
            histogram
        },
    )
}
