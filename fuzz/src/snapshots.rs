//! Every snapshot format. An input is a byte that picks the format, and then its fields.

use std::sync::LazyLock;

use ironbloom_core::embedding::Format;

use crate::common::samples::{Exercise, TIGHT, Visitor, visit_all};
use crate::framing::{Input, Output};
use crate::loaded;

struct Decoder {
    format: Format,
    /// The format's place among its type's.
    index: usize,
    check: fn(usize, &[u8]),
}

/// Taken from the core's samples, so that a new type is fuzzed as soon as it has one.
#[derive(Default)]
struct Samples {
    decoders: Vec<Decoder>,
    seeds: Vec<Vec<u8>>,
}

impl Samples {
    fn position(&self, format: Format) -> Option<usize> {
        self.decoders.iter().position(|decoder| decoder.format == format)
    }
}

impl Visitor for Samples {
    fn visit<T: Exercise>(&mut self, _name: &str, value: T) {
        for (index, &format) in T::FORMATS.iter().enumerate() {
            if self.position(format).is_none() {
                self.decoders.push(Decoder { format, index, check: check_as::<T> });
            }
        }
        let choice = self.position(T::FORMATS[value.format()]).expect("it was just listed");
        let mut seed = Output(vec![choice as u8]);
        value.save(&mut seed);
        self.seeds.push(seed.0);
    }
}

static SAMPLES: LazyLock<Samples> = LazyLock::new(|| {
    let mut samples = Samples::default();
    visit_all(&mut samples);
    samples
});

fn check_as<T: Exercise>(format: usize, fields: &[u8]) {
    if let Ok(value) = T::load(format, &mut Input(fields), TIGHT) {
        loaded::check(value);
    }
}

pub fn check(input: &[u8]) {
    let [choice, fields @ ..] = input else { return };
    let decoder = &SAMPLES.decoders[usize::from(*choice) % SAMPLES.decoders.len()];
    (decoder.check)(decoder.index, fields);
}

pub fn seeds() -> Vec<Vec<u8>> {
    SAMPLES.seeds.clone()
}
