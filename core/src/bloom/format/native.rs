//! The header of a native Bloom filter.

use crate::bloom::chain::Chain;
use crate::bloom::layout::native::{BlockedShape, Extras, Native};
use crate::bloom::options::{MAX_ERROR, MAX_WINDOW_SECONDS};
use crate::bloom::raw::{Kind, RawBloom};
use crate::bloom::sizing::MAX_ROUNDS;
use crate::bloom::sub_filter::SubFilter;
use crate::bloom::window::{GENERATIONS, Generation, LATEST, MOST_GENERATIONS, Window};
use crate::error::ensure;
use crate::kernel::hash::Hash;
use crate::limits::{MAX_CAPACITY, MAX_EXPANSION};
use crate::memory::{ArraySource, LINE, MAX_VALUE_BYTES};
use crate::persist::{Magic, Reader, Writer};
use crate::{Error, Result};

pub(super) const MAGIC: Magic = Magic { letters: *b"IBLOOM", version: 1 };

const HAS_KEY: u8 = 1;
const HAS_TIGHTENING: u8 = 2;
const HAS_WINDOW: u8 = 4;
const IS_IRREGULAR: u8 = 8;

pub(super) fn chain_header(chain: &Chain<Native>) -> Vec<u8> {
    let mut header = write_layout(&chain.layout, 0);
    write_chain(&mut header, chain);
    header.0
}

pub(super) fn window_header(window: &Window) -> Vec<u8> {
    let flags = HAS_WINDOW | if window.is_irregular() { IS_IRREGULAR } else { 0 };
    let layout = window.layout().with_error(window.generation_error);
    let mut header = write_layout(&layout, flags);
    header.u32(window.seconds).u64(window.capacity).u8(window.generations.len() as u8);
    for Generation { chain, start, renewed, .. } in &window.generations {
        if flags & IS_IRREGULAR != 0 {
            header.f64(chain.layout.error);
        }
        write_chain(header.u64(*start).u64(*renewed), chain);
    }
    header.0
}

fn write_layout(layout: &Native, flags: u8) -> Writer {
    let Extras { key, tightening } = layout.extras();
    let flags = flags | key.map_or(0, |_| HAS_KEY) | tightening.map_or(0, |_| HAS_TIGHTENING);
    let mut header = MAGIC.writer();
    header.u8(flags).f64(layout.error).u16(layout.expansion);
    if let Some(key) = key {
        header.u64(key.0).u64(key.1);
    }
    if let Some(ratio) = tightening {
        header.f64(ratio);
    }
    header
}

fn write_chain(header: &mut Writer, chain: &Chain<Native>) {
    header.u16(chain.sub_filters.len() as u16);
    for SubFilter { shape, items, .. } in chain.sub_filters.iter() {
        header.u64(shape.capacity).u64(*items).u64(shape.lines).u8(shape.rounds).u8(shape.lanes);
    }
}

pub(super) fn decode(header: &[u8], arrays: &mut ArraySource) -> Result<RawBloom> {
    let mut header = MAGIC.reader(header)?;
    let flags = header.u8()?;
    if flags & !(HAS_KEY | HAS_TIGHTENING | HAS_WINDOW | IS_IRREGULAR) != 0 {
        return Err(Error::unsupported(format!("a Bloom filter with flags {flags}")));
    }
    let layout = read_layout(&mut header, flags)?;
    let kind = match flags & HAS_WINDOW {
        0 => Kind::Native(read_chain(&mut header, layout, arrays)?),
        _ => Kind::Window(Box::new(read_window(&mut header, &layout, flags, arrays)?)),
    };
    header.finish().map(|()| RawBloom(kind))
}

fn read_layout(header: &mut Reader, flags: u8) -> Result<Native> {
    let (error, expansion) = (header.f64()?, header.u16()?);
    ensure(error > 0.0 && error <= MAX_ERROR, "the error rate is out of range")?;
    ensure(expansion <= MAX_EXPANSION, "the expansion is out of range")?;
    let mut extras = Extras::default();
    if flags & HAS_KEY != 0 {
        extras.key = Some(Hash(header.u64()?, header.u64()?));
    }
    if flags & HAS_TIGHTENING != 0 {
        let ratio = header.f64()?;
        ensure(ratio > 0.0 && ratio < 1.0, "the tightening ratio is out of range")?;
        extras.tightening = Some(ratio);
    }
    Ok(Native::from_parts(error, expansion, extras))
}

fn read_chain(
    header: &mut Reader,
    layout: Native,
    arrays: &mut ArraySource,
) -> Result<Chain<Native>> {
    Chain::decode(layout, header.u16()?.into(), |position| {
        let (capacity, items, lines) = (header.u64()?, header.u64()?, header.u64()?);
        let (rounds, lanes) = (header.u8()?, header.u8()?);
        ensure((1..=(MAX_VALUE_BYTES / LINE) as u64).contains(&lines), "a size is out of range")?;
        ensure((1..=MAX_ROUNDS).contains(&rounds), "a number of rounds is out of range")?;
        ensure((1..=8).contains(&lanes), "a number of lanes is out of range")?;
        let shape = BlockedShape { capacity, lines, position: position as u16, rounds, lanes };
        SubFilter::new(shape, arrays)?.with_items(items)
    })
}

fn read_window(
    header: &mut Reader,
    layout: &Native,
    flags: u8,
    arrays: &mut ArraySource,
) -> Result<Window> {
    let (seconds, capacity, count) = (header.u32()?, header.u64()?, usize::from(header.u8()?));
    let is_irregular = flags & IS_IRREGULAR != 0;
    let most = if is_irregular { MOST_GENERATIONS } else { GENERATIONS };
    ensure((1..=MAX_WINDOW_SECONDS).contains(&seconds), "the window is out of range")?;
    ensure((1..=MAX_CAPACITY).contains(&capacity), "the capacity is out of range")?;
    ensure((1..=most).contains(&count), "the number of generations is out of range")?;
    let mut window = Window::empty(layout.error, seconds, capacity);
    for serial in 0..count as u64 {
        let error = if is_irregular { header.f64()? } else { layout.error };
        ensure(error > 0.0 && error <= layout.error, "a generation's error is out of range")?;
        let (start, renewed) = (header.u64()?, header.u64()?);
        let chain = read_chain(header, layout.with_error(error), arrays)?;
        ensure(start <= LATEST, "a generation's time is out of range")?;
        ensure(renewed <= chain.items(), "more items are renewed than were added")?;
        window.generations.push(Generation { chain, start, renewed, serial });
    }
    Ok(window)
}
