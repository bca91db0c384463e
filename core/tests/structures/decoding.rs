//! Damaged and forged snapshots: each is refused, or gives a value that works and saves.
//!
//! `FUZZ_ROUNDS` sets the number of mutations of each sample.

use ironbloom_core::embedding::{Field, Fields};

use crate::samples::{Exercise, TIGHT, Visitor, visit_all};
use crate::*;

struct Fuzz {
    random: fastrand::Rng,
    rounds: usize,
}

impl Fuzz {
    fn number(&mut self, old: u64) -> u64 {
        let power = 1_u64 << self.random.u32(..64);
        let choices = [
            0,
            1,
            old.wrapping_add(1),
            old.wrapping_sub(1),
            old ^ power,
            power,
            power - 1,
            u64::MAX,
        ];
        self.random.choice(choices).unwrap()
    }

    fn double(&mut self, old: f64) -> f64 {
        let choices = [
            0.0,
            -old,
            old * 2.0,
            0.5,
            1.0,
            5e-324,
            1e-300,
            1e15,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ];
        self.random.choice(choices).unwrap()
    }

    fn bytes(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        let start = self.random.usize(..=bytes.len().min(250));
        let width = self.random.choice([1, 2, 4, 8]).unwrap().min(bytes.len() - start);
        let mut word = [0; 8];
        word[..width].copy_from_slice(&bytes[start..][..width]);
        match self.random.u8(..20) {
            0 => bytes.truncate(start),
            1 => bytes.push(0),
            2 => bytes.fill(0xff),
            3 => bytes.fill(0),
            4..8 => bytes[start..][..width]
                .copy_from_slice(&self.double(f64::from_le_bytes(word)).to_le_bytes()[..width]),
            _ => bytes[start..][..width]
                .copy_from_slice(&self.number(u64::from_le_bytes(word)).to_le_bytes()[..width]),
        }
        bytes
    }

    fn mutate(&mut self, Fields(fields): &mut Fields) {
        // Headers come first, and hold most of what can go wrong.
        let reach = self.random.choice([1, 2, 12, usize::MAX]).unwrap().min(fields.len());
        let field = &mut fields[self.random.usize(..reach)];
        *field = match field.clone() {
            Field::Unsigned(old) => Field::Unsigned(self.number(old)),
            Field::Double(old) => Field::Double(self.double(old)),
            Field::Bytes(old) => Field::Bytes(old.map(|old| self.bytes(old.into()).into())),
        };
    }
}

impl Visitor for Fuzz {
    fn visit<T: Exercise>(&mut self, name: &str, value: T) {
        let mut accepted = 0;
        for _ in 0..self.rounds {
            let mut fields = value.fields();
            (0..self.random.u8(1..4)).for_each(|_| self.mutate(&mut fields));
            let Ok(mut loaded) = T::load(value.format(), &mut fields, TIGHT) else { continue };
            accepted += 1;
            loaded.exercise();
            let saved = loaded
                .try_clone(FREE)
                .unwrap_or_else(|error| panic!("{name} saved what it cannot load: {error}"));
            assert_eq!(saved.digest(), loaded.digest(), "{name}");
        }
        assert!(0 < accepted && accepted < self.rounds, "{name}: {accepted} accepted");
    }
}

#[test]
fn whatever_loads_can_be_used_and_loads_again() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    visit_all(&mut Fuzz { random: fastrand::Rng::with_seed(6), rounds });
}
