//! The header of a native Bloom filter.

use zerocopy::little_endian::{U32, U64};

use crate::bloom::chain::Chain;
use crate::bloom::layout::native::{BlockedShape, Extras, Native};
use crate::bloom::options::MAX_ERROR;
use crate::bloom::raw::{Kind, RawBloom};
use crate::bloom::sizing::MAX_ROUNDS;
use crate::bloom::sub_filter::SubFilter;
use crate::bloom::window::{Slice, Window};
use crate::error::ensure;
use crate::kernel::hash::Hash;
use crate::limits::{CAPACITIES, EXPANSIONS};
use crate::memory::{ArraySource, LINE, MAX_VALUE_BYTES};
use crate::persist::{Magic, Reader, Writer, record};
use crate::window::{Generation, WINDOWS};
use crate::{Error, Result};

pub(super) const MAGIC: Magic = Magic { letters: *b"IBLOOM", version: 1 };

const HAS_KEY: u8 = 1;
const HAS_TIGHTENING: u8 = 2;
const HAS_WINDOW: u8 = 4;
const IS_IRREGULAR: u8 = 8;
const NORENEW: u8 = 16;

record! {
    struct WindowRecord {
        seconds: U32,
        capacity: U64,
        generations: u8,
    }
}

record! {
    struct SubFilterRecord {
        capacity: U64,
        items: U64,
        lines: U64,
        rounds: u8,
        lanes: u8,
    }
}

pub(super) fn chain_header(chain: &Chain<Native>) -> Vec<u8> {
    let mut header = write_layout(&chain.layout, 0);
    write_chain(&mut header, chain);
    header.0
}

pub(super) fn window_header(window: &Window) -> Vec<u8> {
    let flags = HAS_WINDOW | if window.is_irregular() { IS_IRREGULAR } else { 0 };
    let flags = flags | if window.renews { 0 } else { NORENEW };
    let layout = window.layout().with_error(window.generation_error);
    let mut header = write_layout(&layout, flags);
    header.record(WindowRecord {
        seconds: window.generations.seconds().into(),
        capacity: window.capacity.into(),
        generations: window.generations.all().len() as u8,
    });
    for Generation { contents: Slice { chain, renewed, .. }, start } in window.generations.all() {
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
        header.record(SubFilterRecord {
            capacity: shape.capacity.into(),
            items: U64::new(*items),
            lines: shape.lines.into(),
            rounds: shape.rounds,
            lanes: shape.lanes,
        });
    }
}

pub(super) fn decode(header: &[u8], arrays: &mut ArraySource) -> Result<RawBloom> {
    let mut header = MAGIC.reader(header)?;
    let flags = header.u8()?;
    if flags & !(HAS_KEY | HAS_TIGHTENING | HAS_WINDOW | IS_IRREGULAR | NORENEW) != 0 {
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
    ensure(EXPANSIONS.contains(&expansion), "the expansion is out of range")?;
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
        let SubFilterRecord { capacity, items, lines, rounds, lanes } = header.record()?;
        let (capacity, lines) = (capacity.get(), lines.get());
        ensure((1..=(MAX_VALUE_BYTES / LINE) as u64).contains(&lines), "a size is out of range")?;
        ensure((1..=MAX_ROUNDS).contains(&rounds), "a number of rounds is out of range")?;
        ensure((1..=8).contains(&lanes), "a number of lanes is out of range")?;
        let shape = BlockedShape { capacity, lines, position: position as u16, rounds, lanes };
        SubFilter::new(shape, arrays)?.with_items(items.get())
    })
}

fn read_window(
    header: &mut Reader,
    layout: &Native,
    flags: u8,
    arrays: &mut ArraySource,
) -> Result<Window> {
    let WindowRecord { seconds, capacity, generations } = header.record()?;
    let is_irregular = flags & IS_IRREGULAR != 0;
    ensure(WINDOWS.contains(&seconds.get()), "the window is out of range")?;
    ensure(CAPACITIES.contains(&capacity.get()), "the capacity is out of range")?;
    ensure(generations > 0, "a window has no generation")?;
    let mut window = Window::empty(layout.error, seconds.get(), capacity.get());
    window.renews = flags & NORENEW == 0;
    for serial in 0..generations.into() {
        let error = if is_irregular { header.f64()? } else { layout.error };
        ensure(error > 0.0 && error <= layout.error, "a generation's error is out of range")?;
        let (start, renewed) = (header.u64()?, header.u64()?);
        let chain = read_chain(header, layout.with_error(error), arrays)?;
        ensure(renewed <= chain.items(), "more items are renewed than were added")?;
        window.generations.push(Slice { chain, renewed, serial }, start)?;
    }
    Ok(window)
}
