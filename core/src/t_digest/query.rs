//! Quantiles, ranks and means. Every query of an empty digest gives `None`.

use super::digest::{Contents, Digest};
use super::segment::Segment;

/// Without `ceil`, which is a call on the baseline of x86-64.
#[inline]
fn round_half_down(rank: f64) -> u64 {
    let whole = rank as i64;
    (whole + i64::from(rank - whole as f64 > 0.5)) as u64
}

/// The index of the segment that holds `rank`, which is below the total.
#[inline]
fn holder_of(segments: &[Segment], rank: f64) -> usize {
    segments.partition_point(|segment| segment.end() <= rank)
}

#[inline]
fn rank_among(segments: &[Segment], value: f64) -> f64 {
    let above = segments.partition_point(|segment| segment.mean() < value).min(segments.len() - 1);
    let is_in_lower = (value < segments[above].low()) & (above > 0);
    segments[above - usize::from(is_in_lower)].rank_of(value)
}

fn mean_among(segments: &[Segment], from: f64, to: f64) -> f64 {
    let unit = 1.0 / (to - from);
    let partly = |segment: &Segment| {
        let (from, to) = (from.max(segment.start()), to.min(segment.end()));
        segment.mean_between(from, to) * ((to - from) * unit)
    };
    let wholly = |segment: &Segment| segment.mean() * ((segment.end() - segment.start()) * unit);
    match &segments[holder_of(segments, from)..=holder_of(segments, to - 1.0)] {
        [first, middle @ .., last] => {
            partly(first) + middle.iter().map(wholly).sum::<f64>() + partly(last)
        }
        within_one => within_one[0].mean_between(from, to),
    }
}

impl Digest {
    /// The number of values, if there is any.
    #[inline]
    fn total(&self) -> Option<f64> {
        // It is below 2^63, and a signed conversion is one instruction.
        Some(self.observations() as i64).filter(|&count| count > 0).map(|count| count as f64)
    }

    /// The least value, exactly.
    #[inline]
    pub fn min(&self) -> Option<f64> {
        self.total().and(Some(self.min))
    }

    /// The greatest value, exactly.
    #[inline]
    pub fn max(&self) -> Option<f64> {
        self.total().and(Some(self.max))
    }

    #[inline]
    fn value_at(&self, rank: f64, total: f64) -> f64 {
        match &self.contents {
            _ if rank < 1.0 => self.min,
            _ if rank >= total - 1.0 => self.max,
            Contents::Exact(exact) => exact.sorted()[rank as usize],
            Contents::Summary(summary) => {
                let segments = summary.segments(self.min, self.max);
                segments[holder_of(segments, rank)].value_at(rank)
            }
        }
    }

    /// The value that `part` of all the values lie below. `None` unless that is from 0 to 1.
    #[inline]
    pub fn quantile(&self, part: f64) -> Option<f64> {
        let total = self.total().filter(|_| (0.0..=1.0).contains(&part))?;
        Some(self.value_at(part * total, total))
    }

    /// The value with `rank` values below it. `None` if there are not that many others.
    #[inline]
    pub fn by_rank(&self, rank: u64) -> Option<f64> {
        let total = self.total().filter(|_| rank < self.observations())?;
        Some(self.value_at(rank as f64, total))
    }

    /// The value with `rank` values above it. `None` if there are not that many others.
    #[inline]
    pub fn by_reverse_rank(&self, rank: u64) -> Option<f64> {
        self.by_rank(self.observations().checked_sub(rank)?.checked_sub(1)?)
    }

    /// The values below `value` with half of those that equal it, and the total.
    #[inline]
    fn below_and_total(&self, value: f64) -> Option<(f64, f64)> {
        let total = self.total().filter(|_| !value.is_nan())?;
        let below = match &self.contents {
            _ if value < self.min => 0.0,
            _ if value > self.max => total,
            Contents::Exact(exact) => exact.rank_of(value),
            Contents::Summary(summary) => rank_among(summary.segments(self.min, self.max), value),
        };
        Some((below, total))
    }

    /// The part of the values that lie below `value`, with half of its equals. `None` for NaN.
    #[inline]
    pub fn cdf(&self, value: f64) -> Option<f64> {
        self.below_and_total(value).map(|(below, total)| below / total)
    }

    /// How many values lie below `value`, with half of its equals, rounded down. `None` for NaN.
    #[inline]
    pub fn rank(&self, value: f64) -> Option<u64> {
        self.below_and_total(value).map(|(below, _)| round_half_down(below))
    }

    /// How many values lie above `value`, with half of its equals, rounded down. `None` for NaN.
    #[inline]
    pub fn reverse_rank(&self, value: f64) -> Option<u64> {
        self.below_and_total(value).map(|(below, total)| round_half_down(total - below))
    }

    /// The mean of the values between two quantiles. `None` unless 0 ≤ `low` < `high` ≤ 1.
    pub fn trimmed_mean(&self, low: f64, high: f64) -> Option<f64> {
        let total = self.total().filter(|_| 0.0 <= low && low < high && high <= 1.0)?;
        let from = ((low * total) as u64).min(self.observations() - 1);
        let to = ((high * total).ceil() as u64).max(from + 1);
        let mean = match &self.contents {
            Contents::Exact(exact) => exact.mean_between(from as usize, to as usize),
            Contents::Summary(summary) => {
                mean_among(summary.segments(self.min, self.max), from as f64, to as f64)
            }
        };
        // Rounding must not take it beyond the values.
        Some(mean.clamp(self.min, self.max))
    }
}
