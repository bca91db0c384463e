//! Remainders by a divisor that rarely changes, without a division.
//!
//! The reciprocal is rounded down, so the quotient that it gives is exact or one too small, and a
//! single correction settles the remainder.

macro_rules! divisor {
    ($name:ident, $word:ty, $wide:ty) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct $name {
            pub value: $word,
            pub reciprocal: $word,
        }

        impl $name {
            /// `value` is not zero.
            pub const fn new(value: $word) -> Self {
                Self { value, reciprocal: <$word>::MAX / value }
            }

            #[inline(always)]
            pub fn get(self) -> $word {
                self.value
            }

            #[inline(always)]
            pub fn remainder(self, dividend: $word) -> $word {
                let quotient = (dividend as $wide * self.reciprocal as $wide) >> <$word>::BITS;
                let rest = dividend - quotient as $word * self.value;
                rest.min(rest.wrapping_sub(self.value))
            }
        }
    };
}

divisor!(Divisor, u64, u128);
divisor!(Divisor32, u32, u64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remainders_are_exact() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let divisor = (random.u64(..) >> random.u32(0..64)).max(1);
            for dividend in [0, divisor - 1, divisor, u64::MAX, random.u64(..)] {
                assert_eq!(Divisor::new(divisor).remainder(dividend), dividend % divisor);
                let (dividend, divisor) = (dividend as u32, (divisor as u32).max(1));
                assert_eq!(Divisor32::new(divisor).remainder(dividend), dividend % divisor);
            }
        }
    }
}
