//! Fields as flat bytes. They have no tags, so that few mutations are wasted.

use ironbloom_core::embedding::{Sink, Source};
use ironbloom_core::{Error, Result};

const CUT_SHORT: Error = Error::Corrupt("the input is cut short");

pub struct Input<'a>(pub &'a [u8]);

impl Input<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*taken)
    }
}

impl Source for Input<'_> {
    fn unsigned(&mut self) -> Result<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn double(&mut self) -> Result<f64> {
        self.take().map(f64::from_le_bytes)
    }

    fn bytes(&mut self) -> Result<Box<[u8]>> {
        let len = usize::from(u16::from_le_bytes(self.take()?));
        Ok(self.0.split_off(..len).ok_or(CUT_SHORT)?.into())
    }
}

pub struct Output(pub Vec<u8>);

impl Sink for Output {
    fn unsigned(&mut self, value: u64) {
        self.0.extend(value.to_le_bytes());
    }

    fn double(&mut self, value: f64) {
        self.0.extend(value.to_le_bytes());
    }

    fn bytes(&mut self, value: &[u8]) {
        self.0.extend(u16::try_from(value.len()).expect("samples are small").to_le_bytes());
        self.0.extend(value);
    }
}
