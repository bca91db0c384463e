//! Which encoding a Bloom filter takes, and its arrays as chunks see them.

use std::borrow::Cow;
use std::ops::Range;

use super::native::{self, MAGIC, decode};
use crate::bloom::chain::{BOXED, Chain};
use crate::bloom::raw::{Kind, RawBloom, any_kind};
use crate::bloom::sub_filter::SubFilter;
use crate::bloom::window::Window;
use crate::limits::MAX_CAPACITY;
use crate::memory::{ArraySource, Budget, Defragmenter, Segments};
use crate::persist::chunks::{ArrayId, ArrayInfo, Chunked};
use crate::persist::{Format, Sink, Source, Value};
use crate::{Layout, Result};

impl Value for RawBloom {
    const FORMATS: &'static [Format] =
        &[Format { name: "IBbloom--", version: 1 }, Format { name: "MBbloom--", version: 4 }];

    fn format(&self) -> usize {
        self.layout() as usize
    }

    fn save(&self, sink: &mut dyn Sink) {
        match &self.0 {
            Kind::RedisBloom(chain) => chain.save(sink),
            _ => {
                sink.bytes(&self.header());
                self.stored_arrays()
                    .flat_map(|sub_filter| sub_filter.bits.parts())
                    .for_each(|part| sink.bytes(part));
            }
        }
    }

    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        match Layout::ALL[format] {
            Layout::Native => decode(&source.bytes()?, &mut ArraySource::stored(source, budget, 0)),
            Layout::RedisBloom => Ok(Self(Kind::RedisBloom(Chain::load(source, budget)?))),
        }
    }

    #[inline(always)]
    fn memory(&self) -> usize {
        BOXED + any_kind!(&self.0, filter => filter.memory())
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        if let Kind::Window(window) = &mut self.0 {
            // A stand-in, because a box can only be moved by value.
            let boxed = std::mem::replace(window, Box::new(Window::empty(0.0, 0, 0)));
            *window = defragmenter.boxed(boxed);
        }
        any_kind!(&mut self.0, filter => filter.relocate(defragmenter));
    }
}

impl Chunked for RawBloom {
    const PARTIAL: Format = Format { name: "IBpartBF-", version: 1 };

    fn layout(&self) -> Layout {
        if matches!(self.0, Kind::RedisBloom(_)) { Layout::RedisBloom } else { Layout::Native }
    }

    fn header(&self) -> Vec<u8> {
        match &self.0 {
            Kind::RedisBloom(chain) => chain.header(),
            Kind::Native(chain) => native::chain_header(chain),
            Kind::Window(window) => native::window_header(window),
        }
    }

    fn arrays(&self) -> Vec<ArrayInfo> {
        let describe = |sub_filter: StoredArray| ArrayInfo {
            id: sub_filter.id,
            len: sub_filter.bits.len(),
            record_len: 1,
        };
        self.stored_arrays().map(describe).collect()
    }

    fn from_header(header: &[u8], arrays: &mut ArraySource) -> Result<(Self, Vec<ArrayInfo>)> {
        let filter = match MAGIC.starts(header) {
            true => decode(header, arrays)?,
            false => Self(Kind::RedisBloom(Chain::from_header(header, arrays)?)),
        };
        let arrays = filter.arrays();
        Ok((filter, arrays))
    }

    fn read(&self, array: ArrayId, range: Range<usize>) -> Option<Cow<'_, [u8]>> {
        Some(self.sub_filter(array)?.0.read(range))
    }

    fn write(&mut self, array: ArrayId, offset: usize, bytes: &[u8]) -> Result<()> {
        self.sub_filter_mut(array).0.write(offset, bytes);
        Ok(())
    }

    fn items_in(&self, array: ArrayId) -> Option<u64> {
        Some(self.sub_filter(array)?.1)
    }

    fn raise_items(&mut self, array: ArrayId, items: u64) {
        let own = self.sub_filter_mut(array).1;
        *own = items.clamp(*own, 2 * MAX_CAPACITY);
    }

    fn recount(&mut self) -> bool {
        if let Kind::RedisBloom(chain) = &mut self.0 { chain.recount() } else { false }
    }

    fn stamp(&self) -> u64 {
        match &self.0 {
            Kind::Window(window) => window.generations.turn(),
            _ => 0,
        }
    }
}

/// A sub-filter of any layout.
struct StoredArray<'a> {
    id: ArrayId,
    bits: &'a Segments,
}

/// An array's id is its generation's serial number, above its place in the chain.
fn split(ArrayId(id): ArrayId) -> (u64, usize) {
    (id >> u16::BITS, usize::from(id as u16))
}

impl RawBloom {
    fn stored_arrays(&self) -> Box<dyn Iterator<Item = StoredArray<'_>> + '_> {
        fn of<S>(
            serial: u64,
            sub_filters: &[SubFilter<S>],
        ) -> impl Iterator<Item = StoredArray<'_>> {
            let ids = (serial << u16::BITS..).map(ArrayId);
            ids.zip(sub_filters).map(|(id, sub_filter)| StoredArray { id, bits: &sub_filter.bits })
        }
        match &self.0 {
            Kind::Native(chain) => Box::new(of(0, &chain.sub_filters)),
            Kind::RedisBloom(chain) => Box::new(of(0, &chain.sub_filters)),
            Kind::Window(window) => {
                let slices = window.generations.contents();
                Box::new(slices.flat_map(|slice| of(slice.serial, &slice.chain.sub_filters)))
            }
        }
    }

    /// Its bits and its items.
    fn sub_filter(&self, id: ArrayId) -> Option<(&Segments, u64)> {
        fn of<S>(sub_filters: &[SubFilter<S>], place: usize) -> Option<(&Segments, u64)> {
            sub_filters.get(place).map(|sub_filter| (&sub_filter.bits, sub_filter.items))
        }
        let (serial, place) = split(id);
        match &self.0 {
            Kind::Native(chain) => of(&chain.sub_filters, place),
            Kind::RedisBloom(chain) => of(&chain.sub_filters, place),
            Kind::Window(window) => {
                let slice = window.generations.contents().find(|slice| slice.serial == serial)?;
                of(&slice.chain.sub_filters, place)
            }
        }
    }

    /// For a filter that is being loaded, whose generations are numbered from 0.
    fn sub_filter_mut(&mut self, id: ArrayId) -> (&mut Segments, &mut u64) {
        fn of<S>(sub_filter: &mut SubFilter<S>) -> (&mut Segments, &mut u64) {
            (&mut sub_filter.bits, &mut sub_filter.items)
        }
        let (serial, place) = split(id);
        match &mut self.0 {
            Kind::Native(chain) => of(&mut chain.sub_filters[place]),
            Kind::RedisBloom(chain) => of(&mut chain.sub_filters[place]),
            Kind::Window(window) => {
                let slice = window.generations.contents_mut().nth(serial as usize);
                of(&mut slice.expect("the header listed it").chain.sub_filters[place])
            }
        }
    }
}
