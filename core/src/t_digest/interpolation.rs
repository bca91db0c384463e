//! Straight lines between any two finite doubles, whose difference may overflow.

/// The point that lies `part` of the way from `low` to `high`. It is never outside them or -0, and
/// is `low` if `part` is not a number.
#[inline]
pub(super) fn between(low: f64, high: f64, part: f64) -> f64 {
    let (gap, part) = (high - low, if part > 0.0 { part } else { 0.0 });
    let point = if gap.is_finite() { low + gap * part } else { low * (1.0 - part) + high * part };
    if point < high { point } else { high }
}

/// How far `value` lies from `low` to `high`, from 0 to 1.
#[inline]
pub(super) fn part_of_the_way(value: f64, low: f64, high: f64) -> f64 {
    let part = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
    let part = if part > 0.0 { part } else { 0.0 };
    if part < 1.0 { part } else { 1.0 }
}
