//! The draws that wear another item's count down.

use crate::hash::{GOLDEN, fold};

/// With the usual decay of 0.9, the chance is below 2^-32 from a count of 211 on.
const TABLED: usize = 256;
/// The losses of one increment that are drawn one by one. Any more take their expected weight.
const EXACT_DRAWS: u32 = 4;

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
    /// rate^count, in units of 2^-32, less one unit where it would be 1.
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
            // Flushed to zero, since multiplying subnormal numbers is slow.
            chance = if next == 0 { 0.0 } else { chance * rate };
            next
        });
        Self { rate, log: libm::log(rate), thresholds }
    }

    pub fn rate(&self) -> f64 {
        self.rate
    }

    fn chance(&self, count: u32) -> f64 {
        libm::exp(self.log * f64::from(count))
    }

    /// Whether one unit of weight takes 1 from `count`.
    #[inline(always)]
    pub fn wears(&self, count: u32, random: &mut Random) -> bool {
        let mut limit = self.thresholds[(count as usize).min(TABLED - 1)];
        if self.thresholds[TABLED - 1] > 0 && count as usize >= TABLED {
            limit = threshold(self.chance(count));
        }
        (random.next() as u32) < limit
    }

    /// Spends `weight` on `count`, in a time that depends on neither. Gives the weight that takes
    /// the cell over, the last unit spent included, or else what is left of the count.
    pub fn wear_down(&self, mut count: u32, weight: u32, random: &mut Random) -> Result<u32, u32> {
        let mut weight = f64::from(weight);
        for _ in 0..EXACT_DRAWS {
            let (chance, draw) = (self.chance(count), random.fraction());
            // No loss is at least this likely, which settles a high count without logarithms.
            if draw < 1.0 - weight * chance {
                return Err(count);
            }
            let wait = libm::floor(libm::log(draw) / libm::log1p(-chance)) + 1.0;
            if wait.is_nan() || wait > weight {
                return Err(count);
            }
            (count, weight) = (count - 1, weight - wait);
            if count == 0 {
                return Ok(weight as u32 + 1);
            }
        }
        // Going from c to 0 takes the sum of rate^-i for i up to c, on average.
        let cost = |count: f64| match self.log {
            0.0 => count,
            log => libm::expm1(-log * count) / -libm::expm1(log),
        };
        let lacking = cost(count.into()) - weight;
        if lacking <= 0.0 {
            return Ok(-lacking as u32 + 1);
        }
        let left = match self.log {
            0.0 => lacking,
            log => libm::log1p(lacking * -libm::expm1(log)) / -log,
        };
        // Rounded at random, so that small weights wear as much on average.
        Err((libm::ceil(left - random.fraction()) as u32).clamp(1, count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The count that is left, or the weight that took over as a negative number.
    fn one_by_one(decay: &Decay, mut count: u32, weight: u32, random: &mut Random) -> f64 {
        for spent in 0..weight {
            count -= u32::from(decay.wears(count, random));
            if count == 0 {
                return -f64::from(weight - spent);
            }
        }
        count.into()
    }

    #[test]
    fn a_weight_wears_as_much_as_its_units() {
        let cases = [
            (0.9, 3, 2),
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
                let result = decay.wear_down(count, weight, random);
                at_once += result.map_or_else(f64::from, |weight| -f64::from(weight)) / 4000.0;
                by_units += one_by_one(&decay, count, weight, random) / 4000.0;
            }
            let allowed = 0.1 + 0.03 * f64::abs(by_units);
            assert!((at_once - by_units).abs() < allowed, "{at_once} and {by_units} from {count}");
        }
    }
}
