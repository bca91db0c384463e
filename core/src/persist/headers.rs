//! Packed little-endian records, as headers hold them.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::error::ensure;
use crate::{Error, Result};

/// Declares a record whose bytes are its fields, without padding. They are `u8`s, or the
/// little-endian numbers of `zerocopy`.
macro_rules! record {
    ($item:item) => {
        #[derive(zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
        #[repr(C)]
        $item
    };
}
pub(crate) use record;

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
        writer.record(self.letters).u8(self.version).u8(0xff);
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
    pub fn record(&mut self, record: impl IntoBytes + Immutable) -> &mut Self {
        self.0.extend_from_slice(record.as_bytes());
        self
    }
}

impl Reader<'_> {
    pub fn record<T: FromBytes>(&mut self) -> Result<T> {
        let (record, rest) =
            T::read_from_prefix(self.0).or(Err(Error::Corrupt("it is cut short")))?;
        self.0 = rest;
        Ok(record)
    }

    pub fn finish(self) -> Result<()> {
        ensure(self.0.is_empty(), "it has bytes left over")
    }
}

macro_rules! numbers {
    ($($number:ident)*) => {$(
        impl Writer {
            pub fn $number(&mut self, value: $number) -> &mut Self {
                self.record(value.to_le_bytes())
            }
        }

        impl Reader<'_> {
            pub fn $number(&mut self) -> Result<$number> {
                self.record().map($number::from_le_bytes)
            }
        }
    )*};
}

numbers!(u8 u16 u64 f64);
