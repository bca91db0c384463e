//! The draws that wear another item's count down.

use crate::kernel::hash::{GOLDEN, fold};

/// However high a count is, a unit of weight wears it at least this often. Otherwise the items
/// that came first would hold their cells for ever.
const LEAST_CHANCE: f64 = 0.25;
/// With the usual decay of 0.9, the least chance applies from a count of 14 on.
const TABLED: usize = 32;
/// A weight up to this is spent unit by unit. A larger one wears what it would on average.
const MOST_DRAWS: u32 = 8;

/// A counter and a mix. Any state is a good one.
#[derive(Clone, Copy)]
pub(super) struct Random(pub u64);

impl Random {
    #[inline(always)]
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        fold(self.0, self.0 ^ 0xe703_7ed1_a0b4_28db)
    }

    /// In (0, 1].
    fn fraction(&mut self) -> f64 {
        ((self.next() >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }
}

pub(super) struct Decay {
    rate: f64,
    /// The rate's logarithm, at most 0.
    log: f64,
    /// The highest count whose chance is still rate^count.
    knee: f64,
    /// Each count's chance, in units of 2^-32, less one unit where it would be 1.
    thresholds: [u32; TABLED],
}

fn threshold(chance: f64) -> u32 {
    (chance * 2_f64.powi(32)) as u32
}

impl Decay {
    pub fn new(rate: f64) -> Self {
        let mut chance = 1.0;
        let thresholds = std::array::from_fn(|_| {
            let next = threshold(chance);
            chance = LEAST_CHANCE.max(chance * rate);
            next
        });
        let log = libm::log(rate);
        let knee = libm::floor((libm::log(LEAST_CHANCE) / log).abs()).min(u32::MAX.into());
        Self { rate, log, knee, thresholds }
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Whether one unit of weight takes 1 from `count`.
    #[inline(always)]
    pub fn wears(&self, count: u32, random: &mut Random) -> bool {
        let limit = match self.thresholds.get(count as usize) {
            Some(&limit) => limit,
            None if f64::from(count) > self.knee => threshold(LEAST_CHANCE),
            None => threshold(libm::exp(self.log * f64::from(count))),
        };
        (random.next() as u32) < limit
    }

    /// Spends `weight` on `count`, in a time that depends on neither. Gives the weight that takes
    /// the cell over, the last unit spent included, or else what is left of the count.
    pub fn wear_down(&self, count: u32, weight: u32, random: &mut Random) -> Result<u32, u32> {
        if weight <= MOST_DRAWS || count == 0 {
            return self.wear_by_units(count, weight, random);
        }
        let lacking = self.cost(count.into()) - f64::from(weight);
        if lacking <= 0.0 {
            return Ok(weight.min(-lacking as u32 + 1));
        }
        // Rounded at random, so that small weights wear as much on average.
        Err((libm::ceil(self.count_costing(lacking) - random.fraction()) as u32).clamp(1, count))
    }

    fn wear_by_units(&self, mut count: u32, weight: u32, random: &mut Random) -> Result<u32, u32> {
        for spent in 0..weight {
            count = count.saturating_sub(self.wears(count, random).into());
            if count == 0 {
                return Ok(weight - spent);
            }
        }
        Err(count)
    }

    /// The weight that takes `count` to 0 on average: the sum of 1 / chance on the way.
    fn cost(&self, count: f64) -> f64 {
        let below_knee = match (self.log, count.min(self.knee)) {
            (0.0, count) => count,
            (log, count) => libm::expm1(-log * count) / -libm::expm1(log),
        };
        below_knee + (count - self.knee).max(0.0) / LEAST_CHANCE
    }

    /// The inverse of `cost`.
    fn count_costing(&self, cost: f64) -> f64 {
        match (self.log, cost - self.cost(self.knee)) {
            (_, beyond @ 0.0..) => self.knee + beyond * LEAST_CHANCE,
            (0.0, _) => cost,
            (log, _) => libm::log1p(cost * -libm::expm1(log)) / -log,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The count that is left, or the weight that took over as a negative number.
    fn signed(result: Result<u32, u32>) -> f64 {
        result.map_or_else(f64::from, |weight| -f64::from(weight))
    }

    #[test]
    fn a_weight_wears_as_much_as_its_units() {
        let cases = [
            (0.9, 12, 9),
            (0.001, 20, 30),
            (0.9, 10, 50),
            (0.9, 40, 300),
            (0.9, 500, 1000),
            (1.0, 90, 70),
            (0.999, 900, 400),
        ];
        for (rate, count, weight) in cases {
            let (decay, random) = (Decay::new(rate), &mut Random(7));
            let (mut at_once, mut by_units) = (0.0, 0.0);
            for _ in 0..4000 {
                at_once += signed(decay.wear_down(count, weight, random)) / 4000.0;
                by_units += signed(decay.wear_by_units(count, weight, random)) / 4000.0;
            }
            let allowed = 0.1 + 0.03 * f64::abs(by_units);
            assert!((at_once - by_units).abs() < allowed, "{at_once} and {by_units} from {count}");
        }
    }
}
