//! The native layout's error model, and the size that a rate needs.
//!
//! A line receives N ~ Poisson(load) items, each setting j of its 512 bits, so one round errs
//! with probability E[(1 - (1 - j/512)^N)^j]. Rounds are independent, and their errors multiply.
//! All of it goes through `libm`, so every platform builds the same filter.

use std::f64::consts::LN_2;

pub(super) const MAX_ROUNDS: u8 = 64;
const LINE_BITS: f64 = 512.0;

/// For a round that errs once in 2^e, with e = 2, 2.25, .. 8: the best j for the quarter below e,
/// and the bits an item. Solved from `line_error`, against which a test holds every rate.
#[rustfmt::skip]
const ROUND: [(u8, f64); 25] = [
    (2, 2.8910), (2, 3.2680), (2, 3.6763), (3, 3.9972), (3, 4.3536), (3, 4.7292), (3, 5.1260),
    (4, 5.4754), (4, 5.8389), (4, 6.2174), (4, 6.6248), (5, 6.9843), (5, 7.3557), (5, 7.7398),
    (5, 8.1372), (5, 8.5485), (6, 8.9127), (6, 9.3047), (6, 9.7082), (6, 10.1272),
    (7, 10.5187), (7, 10.9205), (7, 11.3330), (7, 11.7565), (7, 12.1915),
];
const MOST_EVIDENCE: f64 = 8.0;
/// Rounds weaker than this cost time and save under 1% of the memory.
const LEAST_EVIDENCE: f64 = 4.5;
/// Covers that an item's lanes are not quite independent.
const MARGIN: f64 = 1.004;

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub lines: u64,
    pub rounds: u8,
    pub lanes: u8,
}

/// The chance that an absent item passes one round.
pub(super) fn line_error(load: f64, lanes: u8) -> f64 {
    // Past this every bit is set, and the first term below would underflow.
    if load > 700.0 {
        return libm::pow(-libm::expm1(-load * f64::from(lanes) / LINE_BITS), lanes.into());
    }
    let miss = 1.0 - f64::from(lanes) / LINE_BITS;
    let (mut chance, mut clear, mut error) = (libm::exp(-load), 1.0, 0.0);
    for count in 1..(load + 10.0 * load.sqrt()) as u32 + 30 {
        chance *= load / f64::from(count);
        clear *= miss;
        error += chance * (0..lanes).fold(1.0, |all, _| all * (1.0 - clear));
    }
    error
}

/// The lanes and the bits an item for a round that errs once in 2^`evidence`.
fn round(evidence: f64) -> (u8, f64) {
    let place = (evidence - 2.0).max(0.0) * 4.0;
    let below = (place as usize).min(ROUND.len() - 2);
    let ((_, low), (lanes, high)) = (ROUND[below], ROUND[below + 1]);
    (lanes, (low + (high - low) * (place - below as f64)) * MARGIN)
}

/// The fewest rounds that take no more memory than RedisBloom would: 0.66 bits an item over a
/// classic filter is what our larger first share saves, and a fixed filter is allowed 4.8%.
fn rounds(error: f64) -> (u8, u8, f64) {
    let evidence = -libm::log2(error);
    let classic = evidence / LN_2;
    let allowed = (classic * 1.048).min(classic + 0.66);
    let mut rounds = libm::ceil(evidence / MOST_EVIDENCE);
    loop {
        let (lanes, bits) = round(evidence / rounds);
        if bits * rounds <= allowed || evidence / rounds <= LEAST_EVIDENCE {
            return (rounds as u8, lanes, bits * rounds);
        }
        rounds += 1.0;
    }
}

/// `error` is at most 0.25.
pub(super) fn size(capacity: u64, error: f64) -> Size {
    let (rounds, lanes, bits) = rounds(error);
    // An add that meets a false positive is not counted, so a full filter has absorbed more.
    let hashes = f64::from(rounds) * f64::from(lanes);
    let absorbed = capacity as f64 / (1.0 - error / (1.0 + hashes / 2.0));
    // Small filters vary in how full they get. This is about three standard deviations of that.
    let items = absorbed + absorbed.sqrt();
    Size { lines: libm::ceil(items * bits / LINE_BITS) as u64, rounds, lanes }
}

/// The items that a line with `set` bits has most likely received.
pub(super) fn line_load(set: u32, lanes: u8) -> f64 {
    let clear = (LINE_BITS - f64::from(set)).max(0.5);
    libm::log(clear / LINE_BITS) / libm::log(1.0 - f64::from(lanes) / LINE_BITS)
}

/// The chance that at least one of several independent filters errs.
pub(super) fn any_errs(errors: impl Iterator<Item = f64>) -> f64 {
    errors.fold(0.0, |total, error| total + error * (1.0 - total))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rate_is_met_by_the_model_without_waste() {
        let mut error = 0.25;
        while error > 1e-80 {
            let (rounds, lanes, bits) = rounds(error);
            let load = LINE_BITS * f64::from(rounds) / bits;
            let modelled = line_error(load, lanes).powi(rounds.into());
            assert!(modelled <= error, "{modelled} for {error}");
            assert!(bits <= 1.048 * -error.log2() / LN_2, "{bits} bits for {error}");
            assert!(rounds <= MAX_ROUNDS);
            error *= 0.98;
        }
    }
}
