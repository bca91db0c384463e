//! A saved value is a sequence of typed fields, as a server's snapshots hold them.

use std::collections::VecDeque;

use xxhash_rust::xxh3::Xxh3Default;

use crate::memory::copied;
use crate::{Error, Result};

/// What a value is saved to.
pub trait Sink {
    /// A whole number.
    fn unsigned(&mut self, value: u64);
    /// A double, bit for bit.
    fn double(&mut self, value: f64);
    /// A string of bytes.
    fn bytes(&mut self, value: &[u8]);
}

/// The other end of a [`Sink`]. What it gives is untrusted.
pub trait Source {
    /// A whole number.
    fn unsigned(&mut self) -> Result<u64>;
    /// A double, bit for bit.
    fn double(&mut self) -> Result<f64>;
    /// A string of bytes.
    fn bytes(&mut self) -> Result<Box<[u8]>>;
}

/// Narrows a decoded number.
pub(crate) fn narrow<T: TryFrom<u64>>(value: u64) -> Result<T> {
    T::try_from(value).map_err(|_| Error::Corrupt("a number is out of range"))
}

/// A hash of everything that a value saves.
#[derive(Default)]
pub(crate) struct Digest(pub Xxh3Default);

impl Sink for Digest {
    fn unsigned(&mut self, value: u64) {
        self.0.update(&value.to_le_bytes());
    }

    fn double(&mut self, value: f64) {
        self.unsigned(value.to_bits());
    }

    fn bytes(&mut self, value: &[u8]) {
        self.unsigned(value.len() as u64);
        self.0.update(value);
    }
}

/// One field of a saved value.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// A whole number.
    Unsigned(u64),
    /// A double.
    Double(f64),
    /// A string, unless there was no memory to copy it.
    Bytes(Result<Box<[u8]>>),
}

/// A saved value in memory. Loading takes over its arrays without copying them again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(pub VecDeque<Field>);

const WRONG_FIELD: Error = Error::Corrupt("a field is missing or of the wrong type");

impl Sink for Fields {
    fn unsigned(&mut self, value: u64) {
        self.0.push_back(Field::Unsigned(value));
    }

    fn double(&mut self, value: f64) {
        self.0.push_back(Field::Double(value));
    }

    fn bytes(&mut self, value: &[u8]) {
        self.0.push_back(Field::Bytes(copied(value)));
    }
}

impl Source for Fields {
    fn unsigned(&mut self) -> Result<u64> {
        let Some(Field::Unsigned(value)) = self.0.pop_front() else { return Err(WRONG_FIELD) };
        Ok(value)
    }

    fn double(&mut self) -> Result<f64> {
        let Some(Field::Double(value)) = self.0.pop_front() else { return Err(WRONG_FIELD) };
        Ok(value)
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let Some(Field::Bytes(value)) = self.0.pop_front() else { return Err(WRONG_FIELD) };
        value
    }
}
