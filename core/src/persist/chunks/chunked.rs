//! What a filter offers so that it can be moved in chunks.

use std::borrow::Cow;
use std::ops::Range;

use crate::memory::ArraySource;
use crate::persist::{Format, Value};
use crate::{Layout, Result};

/// Names one of a value's arrays for as long as the value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayId(pub(crate) u64);

/// One of a value's arrays, as a dump sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayInfo {
    pub(crate) id: ArrayId,
    pub(crate) len: usize,
    /// A chunk ends at a multiple of this.
    pub(crate) record_len: usize,
}

/// A value that is a header and some arrays.
pub trait Chunked: Value {
    /// How a half-loaded one is saved.
    const PARTIAL: Format;

    /// Whose chunks it has.
    fn layout(&self) -> Layout;
    /// Everything but the arrays.
    fn header(&self) -> Vec<u8>;

    /// The arrays that follow `header`, in order.
    fn arrays(&self) -> Vec<ArrayInfo>;

    /// An empty value, and the arrays that it waits for.
    fn from_header(header: &[u8], arrays: &mut ArraySource) -> Result<(Self, Vec<ArrayInfo>)>;

    /// Gives nothing for an array that has expired.
    fn read(&self, array: ArrayId, range: Range<usize>) -> Option<Cow<'_, [u8]>>;

    /// Puts some bytes of an array in their place.
    fn write(&mut self, array: ArrayId, offset: usize, bytes: &[u8]) -> Result<()>;

    /// Counts the writes that may have moved items from one chunk to another, if any can.
    fn rearrangements(&self) -> Option<u64> {
        None
    }

    /// The items in an array, where adds may go on during a dump.
    fn items_in(&self, _array: ArrayId) -> Option<u64> {
        None
    }

    /// Takes what `items_in` gave at the end of a dump.
    fn raise_items(&mut self, _array: ArrayId, _items: u64) {}

    /// For a dump whose format has no room for those counts: works them out from the bits, and
    /// tells whether the header had too few.
    fn recount(&mut self) -> bool {
        false
    }

    /// A few bits of the header that each chunk repeats, so that two dumps are not easily mixed.
    fn stamp(&self) -> u64;
}
