//! The two encodings: a snapshot's typed fields, and packed little-endian records.

use std::collections::VecDeque;

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::ensure;
use crate::storage::copied;
use crate::{Error, Result};

pub trait Sink {
    fn unsigned(&mut self, value: u64);
    fn double(&mut self, value: f64);
    fn bytes(&mut self, value: &[u8]);
}

/// The other end of a [`Sink`]. What it gives is untrusted.
pub trait Source {
    fn unsigned(&mut self) -> Result<u64>;
    fn double(&mut self) -> Result<f64>;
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

#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Unsigned(u64),
    Double(f64),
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

/// What starts a native header: six letters, the version and 0xff. RedisBloom's headers start
/// with an item count, which is never that large.
pub(crate) struct Magic {
    pub letters: [u8; 6],
    pub version: u8,
}

impl Magic {
    pub fn starts(&self, header: &[u8]) -> bool {
        header.starts_with(&self.letters) && header.get(7) == Some(&0xff)
    }

    pub fn writer(&self) -> Writer {
        let mut writer = Writer(Vec::with_capacity(128));
        writer.array(self.letters).u8(self.version).u8(0xff);
        writer
    }

    pub fn reader<'a>(&self, header: &'a [u8]) -> Result<Reader<'a>> {
        ensure(self.starts(header), "the header is not ours")?;
        match header[6] {
            version if version == self.version => Ok(Reader(&header[8..])),
            version => Err(Error::unsupported(format!("header version {version}"))),
        }
    }
}

#[derive(Default)]
pub(crate) struct Writer(pub Vec<u8>);

pub(crate) struct Reader<'a>(pub &'a [u8]);

impl Writer {
    pub fn array<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.0.extend_from_slice(&bytes);
        self
    }
}

impl Reader<'_> {
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Error::Corrupt("it is cut short"))?;
        self.0 = rest;
        Ok(*first)
    }

    pub fn finish(self) -> Result<()> {
        ensure(self.0.is_empty(), "it has bytes left over")
    }
}

macro_rules! numbers {
    ($($number:ident)*) => {$(
        impl Writer {
            pub fn $number(&mut self, value: $number) -> &mut Self {
                self.array(value.to_le_bytes())
            }
        }

        impl Reader<'_> {
            pub fn $number(&mut self) -> Result<$number> {
                self.array().map($number::from_le_bytes)
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 f64);
