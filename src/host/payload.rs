//! What `DUMP` would give. The module API has no call for it that is safe inside a rewrite.

use crc::{CRC_64_REDIS, Crc, Table};
use ironbloom_core::embedding::{Format, Sink, Value};

/// Sixteen bytes a step, since the server waits for it in a merge.
static CHECKSUM: Crc<u64, Table<16>> = Crc::<u64, Table<16>>::new(&CRC_64_REDIS);

pub(super) fn of<T: Value>(value: &T) -> Vec<u8> {
    let mut payload = Payload::new(T::FORMATS[value.format()]);
    value.save(&mut payload);
    payload.finish()
}

struct Payload(Vec<u8>);

impl Payload {
    const MODULE_VALUE: u8 = 7;
    const END: u8 = 0;
    const UNSIGNED: u8 = 2;
    const DOUBLE: u8 = 4;
    const STRING: u8 = 5;
    const LENGTH_IN_64_BITS: u8 = 0x81;
    /// Redis 6.2's, which every later server reads.
    const RDB_VERSION: u16 = 9;

    fn new(format: Format) -> Self {
        const ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
        let digits = format.name.chars().filter_map(|letter| ALPHABET.find(letter));
        let name = digits.fold(0, |name, digit| name << 6 | digit as u64);
        let mut payload = Self(Vec::new());
        payload.number(Self::MODULE_VALUE, name << 10 | u64::from(format.version));
        payload
    }

    fn number(&mut self, opcode: u8, value: u64) {
        self.0.extend([opcode, Self::LENGTH_IN_64_BITS]);
        self.0.extend(value.to_be_bytes());
    }

    fn finish(mut self) -> Vec<u8> {
        self.0.reserve_exact(11);
        self.0.push(Self::END);
        self.0.extend(Self::RDB_VERSION.to_le_bytes());
        self.0.extend(CHECKSUM.checksum(&self.0).to_le_bytes());
        self.0
    }
}

impl Sink for Payload {
    fn unsigned(&mut self, value: u64) {
        self.number(Self::UNSIGNED, value);
    }

    fn double(&mut self, value: f64) {
        self.0.push(Self::DOUBLE);
        self.0.extend(value.to_le_bytes());
    }

    fn bytes(&mut self, value: &[u8]) {
        self.number(Self::STRING, value.len() as u64);
        self.0.extend_from_slice(value);
    }
}
