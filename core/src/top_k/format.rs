//! RedisBloom's snapshot format for Top-K. docs/formats.md describes it.

use zerocopy::little_endian::{U32, U64};

use super::decay::{Decay, Random};
use super::keeper::{CELL, Keeper};
use super::list::List;
use super::options::{TopKOptions, check};
use crate::error::ensure;
use crate::kernel::grid::{Grid, fingerprint};
use crate::memory::{ArraySource, Budget, Defragmenter};
use crate::persist::{Format, Reader, Sink, Source, Value, Writer, narrow, record};
use crate::{Error, Result};

record! {
    /// One node of the heap.
    struct Record {
        fingerprint: U32,
        length: U32,
        /// RedisBloom leaves a stale pointer here. The first record's holds our generator.
        spare: U64,
        count: U32,
        padding: U32,
    }
}

const RECORD_BYTES: usize = size_of::<Record>();

/// `spare` goes into the first record.
pub(super) fn save_list(list: &List, mut spare: u64, sink: &mut dyn Sink) {
    let mut records = Writer(Vec::with_capacity(list.k() as usize * RECORD_BYTES));
    for (item, count) in list.records() {
        records.record(Record {
            fingerprint: U32::new(if count > 0 { fingerprint(item) } else { 0 }),
            length: U32::new(item.len() as u32),
            spare: std::mem::take(&mut spare).into(),
            count: count.into(),
            padding: U32::ZERO,
        });
    }
    sink.bytes(&records.0);
    let mut terminated = Vec::new();
    for (item, _) in list.records() {
        item.clone_into(&mut terminated);
        terminated.push(0);
        sink.bytes(&terminated);
    }
}

/// Gives the first record's spare bytes too. The value already holds `held` bytes.
pub(super) fn load_list(
    k: u32,
    held: usize,
    source: &mut dyn Source,
    budget: &dyn Budget,
) -> Result<(List, u64)> {
    let records = source.bytes()?;
    ensure(records.len() == k as usize * RECORD_BYTES, "the list has the wrong length")?;
    budget.admit(held, List::memory_for(k))?;

    let (mut records, mut first_spare) = (Reader(&records), None);
    let mut record = |_| {
        let Record { spare, count, .. } = records.record()?;
        first_spare.get_or_insert(spare.get());
        let terminated = source.bytes()?;
        let item = terminated.strip_suffix(&[0]).ok_or(Error::Corrupt("an item has no end"))?;
        Ok((item.into(), count.get()))
    };
    let list = List::from_records((0..k).map(&mut record).collect::<Result<_>>()?)?;
    Ok((list, first_spare.unwrap_or(0)))
}

impl Value for Keeper {
    const FORMATS: &'static [Format] = &[Format { name: "TopK-TYPE", version: 0 }];

    fn save(&self, sink: &mut dyn Sink) {
        let TopKOptions { k, width, depth, decay } = self.options();
        [k.into(), width, depth].into_iter().for_each(|field| sink.unsigned(field));
        sink.double(decay);
        sink.bytes(self.grid.bytes());
        save_list(&self.list, self.random.0, sink);
    }

    fn load(_format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let (k, width, depth) =
            (narrow(source.unsigned()?)?, source.unsigned()?, source.unsigned()?);
        let TopKOptions { decay, .. } =
            check(TopKOptions { k, width, depth, decay: source.double()? })?;
        let grid = Grid::new(width, depth, CELL, &mut ArraySource::stored(source, budget, 0))?;
        let (list, random) = load_list(k, grid.memory(), source, budget)?;
        Ok(Self { grid, decay: Decay::new(decay), random: Random(random), list })
    }

    #[inline]
    fn memory(&self) -> usize {
        Self::BOXED + self.grid.memory() + self.list.memory()
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        self.grid.relocate(defragmenter);
        self.list.relocate(defragmenter);
    }
}
