//! One argument of a command, and the numbers that it may spell.

use std::ops::RangeBounds;

/// Bytes that a client sent. The server's strings are read in place through this.
pub trait Argument {
    fn bytes(&self) -> &[u8];

    /// Reads what [`ordinary_double`] leaves: zero, infinities, hexadecimal and the like. Servers
    /// differ on those, so the server decides. It never gives NaN.
    fn unusual_double(&self) -> Option<f64>;

    /// Whether this is the keyword, in any case.
    #[inline]
    fn is(&self, keyword: &str) -> bool {
        self.bytes().eq_ignore_ascii_case(keyword.as_bytes())
    }

    #[inline]
    fn integer(&self) -> Option<i64> {
        integer(self.bytes())
    }

    #[inline(always)]
    fn double(&self) -> Option<f64> {
        ordinary_double(self.bytes()).or_else(|| self.unusual_double())
    }

    /// A number above 0 and below 1.
    fn ratio(&self) -> Option<f64> {
        self.double().filter(|&value| value > 0.0 && value < 1.0)
    }
}

/// A decimal number of ordinary size, which every server reads alike.
#[inline(always)]
pub fn ordinary_double(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_normal())
}

/// Every server takes only the one spelling that it would print: no `+`, `-0` or leading zero.
#[inline]
fn integer(text: &[u8]) -> Option<i64> {
    match text {
        [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        [b'1'..=b'9', ..] => magnitude(text)?.try_into().ok(),
        [b'-', b'1'..=b'9', ..] => 0_i64.checked_sub_unsigned(magnitude(&text[1..])?),
        _ => None,
    }
}

#[inline]
fn magnitude(digits: &[u8]) -> Option<u64> {
    /// No `i64` has more, and this many cannot overflow a `u64`.
    const MOST_DIGITS: usize = 19;
    if digits.len() > MOST_DIGITS {
        return None;
    }
    let mut value = 0;
    for digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        value = value * 10 + u64::from(digit - b'0');
    }
    Some(value)
}

/// `value` as a `T`, if it lies in `range`.
#[inline]
pub fn within<T: TryFrom<i64> + PartialOrd>(value: i64, range: impl RangeBounds<T>) -> Option<T> {
    T::try_from(value).ok().filter(|value| range.contains(value))
}

#[inline]
pub fn integer_in<T: TryFrom<i64> + PartialOrd>(
    argument: &(impl Argument + ?Sized),
    range: impl RangeBounds<T>,
) -> Option<T> {
    within(argument.integer()?, range)
}

/// The arguments as items for the core.
#[inline(always)]
pub fn items(arguments: &[impl Argument]) -> impl Iterator<Item = &[u8]> {
    arguments.iter().map(Argument::bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_has_one_spelling() {
        for value in [0, 7, -7, 10, -10, 1234567890, i64::MAX, i64::MIN] {
            assert_eq!(integer(value.to_string().as_bytes()), Some(value));
        }
        let too_large = ["9223372036854775808", "-9223372036854775809", "18446744073709551617"];
        let misspelled = ["", "-", "-0", "+1", "01", "-01", " 1", "1 ", "1.0", "1e3", "1\0", "a"];
        for text in misspelled.iter().chain(&too_large) {
            assert_eq!(integer(text.as_bytes()), None, "{text:?}");
        }
    }

    #[test]
    fn unusual_doubles_are_left_to_the_server() {
        for (text, value) in [("0.5", 0.5), ("-1e3", -1000.0), ("+.25", 0.25), ("7", 7.0)] {
            assert_eq!(ordinary_double(text.as_bytes()), Some(value));
        }
        for text in ["0", "inf", "nan", "1e999", "1e-320", "0x10", " 1", "1 ", ""] {
            assert_eq!(ordinary_double(text.as_bytes()), None, "{text:?}");
        }
    }
}
