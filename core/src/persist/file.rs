//! The file format: a value's fields, with a name, two versions and a checksum.
//!
//! ```text
//! 89 49 52 4f 4e 0d 0a 1a   "IRON", between bytes that a transfer as text would change
//! u16                       the version of this layout: 1
//! 9 bytes, u16              the type's name and its version, such as IBbloom-- 1
//! fields                    'u' and a u64, 'd' and an f64, or 's', a u64 length and the bytes
//! 'e', u128                 the end, and XXH3-128 of every byte before that number
//! ```
//!
//! Numbers are little-endian. docs/formats.md lists each type's fields.

use std::io::{self, BufWriter, Read, Write};

use xxhash_rust::xxh3::Xxh3Default;

use super::fields::{Sink, Source};
use super::value::{Format, Value};
use crate::error::ensure;
use crate::memory::Budget;
use crate::{Error, Result};

const SIGNATURE: [u8; 8] = *b"\x89IRON\r\n\x1a";
const VERSION: u16 = 1;
const UNSIGNED: u8 = b'u';
const DOUBLE: u8 = b'd';
const STRING: u8 = b's';
const END: u8 = b'e';
const CUT_SHORT: Error = Error::Corrupt("the file is cut short");

/// Writes a file field by field. The first failure is kept for [`finish`](Self::finish).
pub struct FileWriter<W: Write> {
    output: BufWriter<W>,
    checksum: Xxh3Default,
    outcome: io::Result<()>,
}

impl<W: Write> FileWriter<W> {
    /// Begins the file of a value that has this format.
    pub fn new(output: W, format: Format) -> Self {
        let mut file =
            Self { output: BufWriter::new(output), checksum: Xxh3Default::new(), outcome: Ok(()) };
        file.put(&SIGNATURE);
        file.put(&VERSION.to_le_bytes());
        file.put(format.name.as_bytes());
        file.put(&format.version.to_le_bytes());
        file
    }

    fn put(&mut self, bytes: &[u8]) {
        if self.outcome.is_ok() {
            self.checksum.update(bytes);
            self.outcome = self.output.write_all(bytes);
        }
    }

    fn put_field(&mut self, tag: u8, number: u64) {
        self.put(&[tag]);
        self.put(&number.to_le_bytes());
    }

    /// Ends the file, and flushes it.
    pub fn finish(mut self) -> io::Result<()> {
        self.put(&[END]);
        self.put(&self.checksum.digest128().to_le_bytes());
        self.outcome.and_then(|()| self.output.flush())
    }
}

impl<W: Write> Sink for FileWriter<W> {
    fn unsigned(&mut self, value: u64) {
        self.put_field(UNSIGNED, value);
    }

    fn double(&mut self, value: f64) {
        self.put_field(DOUBLE, value.to_bits());
    }

    fn bytes(&mut self, value: &[u8]) {
        self.put_field(STRING, value.len() as u64);
        self.put(value);
    }
}

/// Reads one file, and nothing beyond its end.
pub struct FileReader<R> {
    input: R,
    checksum: Xxh3Default,
    name: [u8; 9],
    version: u16,
}

impl<R: Read> FileReader<R> {
    /// Reads as far as the type's name.
    pub fn new(input: R) -> Result<Self> {
        let mut file = Self { input, checksum: Xxh3Default::new(), name: [0; 9], version: 0 };
        ensure(file.take()? == SIGNATURE, "it is not an Ironbloom file")?;
        match u16::from_le_bytes(file.take()?) {
            VERSION => {}
            version => return Err(Error::unsupported(format!("file version {version}"))),
        }
        file.name = file.take()?;
        file.version = u16::from_le_bytes(file.take()?);
        Ok(file)
    }

    /// Whether the file has one of this type's formats.
    pub fn holds<T: Value>(&self) -> bool {
        self.format_of::<T>().is_some()
    }

    fn format_of<T: Value>(&self) -> Option<usize> {
        T::FORMATS.iter().position(|format| format.name.as_bytes() == self.name)
    }

    /// Reads the value, and checks the checksum.
    pub fn load<T: Value>(mut self, budget: &dyn Budget) -> Result<T> {
        let (name, version) = (self.name.escape_ascii().to_string(), self.version);
        let format = self.format_of::<T>().ok_or_else(|| {
            Error::invalid(format!("the file holds another kind of structure, of type {name}"))
        })?;
        let format = T::format_with_fields_of(format, version)
            .ok_or_else(|| Error::unsupported(format!("version {version} of {name}")))?;
        let value = T::load(format, &mut self, budget)?;
        ensure(self.take()? == [END], "the file has fields left over")?;
        let expected = self.checksum.digest128().to_le_bytes();
        ensure(self.take()? == expected, "the file's checksum is wrong")?;
        Ok(value)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map_err(read_failure)?;
        self.checksum.update(&bytes);
        Ok(bytes)
    }

    fn take_field(&mut self, tag: u8) -> Result<u64> {
        let [found, number @ ..] = self.take::<9>()?;
        ensure(found == tag, "a field is missing or of the wrong type")?;
        Ok(u64::from_le_bytes(number))
    }
}

impl<R: Read> Source for FileReader<R> {
    fn unsigned(&mut self) -> Result<u64> {
        self.take_field(UNSIGNED)
    }

    fn double(&mut self) -> Result<f64> {
        self.take_field(DOUBLE).map(f64::from_bits)
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        /// A damaged length must not claim memory that no data follows to fill.
        const TRUSTED: u64 = 16 << 20;
        let len = self.take_field(STRING)?;
        let mut bytes = Vec::new();
        while let missing @ 1.. = len - bytes.len() as u64 {
            let step = missing.min(TRUSTED.max(bytes.len() as u64));
            bytes.try_reserve_exact(step as usize).map_err(|_| Error::OutOfMemory)?;
            let read = self.input.by_ref().take(step).read_to_end(&mut bytes);
            if read.map_err(read_failure)? as u64 != step {
                return Err(CUT_SHORT);
            }
        }
        self.checksum.update(&bytes);
        Ok(bytes.into())
    }
}

fn read_failure(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::UnexpectedEof { CUT_SHORT } else { error.into() }
}

/// Writes a value as a whole file.
pub fn write_file<T: Value>(value: &T, output: impl Write) -> Result<()> {
    let mut file = FileWriter::new(output, T::FORMATS[value.format()]);
    value.save(&mut file);
    Ok(file.finish()?)
}

/// Reads a value that is all of `input`.
pub fn read_file<T: Value>(input: impl Read, budget: &dyn Budget) -> Result<T> {
    let mut input = io::BufReader::new(input);
    let value = FileReader::new(&mut input)?.load(budget)?;
    ensure(input.read(&mut [0])? == 0, "the file has bytes after its end")?;
    Ok(value)
}
