//! How a Bloom filter is stored. docs/formats.md describes the bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::chain::Chain;
use super::native::{Extras, Lines, MAX_ROUNDS, Native};
use super::sub_filter::SubFilter;
use super::window::{GENERATIONS, Generation, LATEST, MOST_GENERATIONS, Window};
use super::{Bloom, Kind, MAX_ERROR, MAX_WINDOW_SECONDS, any_kind};
use crate::budget::{Budget, MAX_VALUE_BYTES};
use crate::codec::{Magic, Reader, Sink, Source, Writer};
use crate::error::ensure;
use crate::hash::Hash;
use crate::storage::{LINE, Mover, Segments, Supply};
use crate::transfer::{ArrayId, ArrayInfo, Chunked};
use crate::{Error, Format, Layout, MAX_CAPACITY, MAX_EXPANSION, Result, Value};

const MAGIC: Magic = Magic { letters: *b"IBLOOM", version: 1 };

const HAS_KEY: u8 = 1;
const HAS_TIGHTENING: u8 = 2;
const HAS_WINDOW: u8 = 4;
const IS_IRREGULAR: u8 = 8;

impl Value for Bloom {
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
                self.sub_filters()
                    .flat_map(|sub| sub.bits.parts())
                    .for_each(|part| sink.bytes(part));
            }
        }
    }

    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        match Layout::ALL[format] {
            Layout::Native => decode(&source.bytes()?, &mut Supply::stored(source, budget, 0)),
            Layout::RedisBloom => Ok(Self(Kind::RedisBloom(Chain::load(source, budget)?))),
        }
    }

    #[inline(always)]
    fn memory(&self) -> usize {
        Self::BOXED + any_kind!(&self.0, filter => filter.memory())
    }

    fn relocate(&mut self, mover: &mut Mover) {
        if let Kind::Window(window) = &mut self.0 {
            // A stand-in, because a box can only be moved by value.
            let boxed = std::mem::replace(window, Box::new(Window::empty(0.0, 0, 0)));
            *window = mover.boxed(boxed);
        }
        any_kind!(&mut self.0, filter => filter.relocate(mover));
    }
}

impl Chunked for Bloom {
    const PARTIAL: Format = Format { name: "IBpartBF-", version: 1 };

    fn layout(&self) -> Layout {
        if matches!(self.0, Kind::RedisBloom(_)) { Layout::RedisBloom } else { Layout::Native }
    }

    fn header(&self) -> Vec<u8> {
        match &self.0 {
            Kind::RedisBloom(chain) => chain.header(),
            Kind::Native(chain) => {
                let mut header = write_plan(&chain.plan, 0);
                write_chain(&mut header, chain);
                header.0
            }
            Kind::Window(window) => {
                let flags = HAS_WINDOW | if window.is_irregular() { IS_IRREGULAR } else { 0 };
                let plan = window.plan().with_error(window.generation_error);
                let mut header = write_plan(&plan, flags);
                header.u32(window.seconds).u64(window.capacity).u8(window.generations.len() as u8);
                for Generation { chain, start, renewed, .. } in &window.generations {
                    if flags & IS_IRREGULAR != 0 {
                        header.f64(chain.plan.error);
                    }
                    write_chain(header.u64(*start).u64(*renewed), chain);
                }
                header.0
            }
        }
    }

    fn arrays(&self) -> Vec<ArrayInfo> {
        let describe = |sub: Stored| ArrayInfo { id: sub.id, len: sub.bits.len(), record_len: 1 };
        self.sub_filters().map(describe).collect()
    }

    fn from_header(header: &[u8], supply: &mut Supply) -> Result<(Self, Vec<ArrayInfo>)> {
        let filter = match MAGIC.starts(header) {
            true => decode(header, supply)?,
            false => Self(Kind::RedisBloom(Chain::from_header(header, supply)?)),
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
            Kind::Window(window) => window.turn(),
            _ => 0,
        }
    }
}

/// A sub-filter of any layout.
struct Stored<'a> {
    id: ArrayId,
    bits: &'a Segments,
}

/// An array's id is its generation's serial number, above its place in the chain.
fn split(ArrayId(id): ArrayId) -> (u64, usize) {
    (id >> u16::BITS, usize::from(id as u16))
}

impl Bloom {
    fn sub_filters(&self) -> Box<dyn Iterator<Item = Stored<'_>> + '_> {
        fn of<S>(serial: u64, subs: &[SubFilter<S>]) -> impl Iterator<Item = Stored<'_>> {
            let ids = (serial << u16::BITS..).map(ArrayId);
            ids.zip(subs).map(|(id, sub)| Stored { id, bits: &sub.bits })
        }
        match &self.0 {
            Kind::Native(chain) => Box::new(of(0, &chain.subs)),
            Kind::RedisBloom(chain) => Box::new(of(0, &chain.subs)),
            Kind::Window(window) => Box::new(
                window.generations.iter().flat_map(|each| of(each.serial, &each.chain.subs)),
            ),
        }
    }

    /// Its bits and its items.
    fn sub_filter(&self, id: ArrayId) -> Option<(&Segments, u64)> {
        fn of<S>(subs: &[SubFilter<S>], place: usize) -> Option<(&Segments, u64)> {
            subs.get(place).map(|sub| (&sub.bits, sub.items))
        }
        let (serial, place) = split(id);
        match &self.0 {
            Kind::Native(chain) => of(&chain.subs, place),
            Kind::RedisBloom(chain) => of(&chain.subs, place),
            Kind::Window(window) => {
                of(&window.generations.iter().find(|each| each.serial == serial)?.chain.subs, place)
            }
        }
    }

    /// For a filter that is being loaded, whose generations are numbered from 0.
    fn sub_filter_mut(&mut self, id: ArrayId) -> (&mut Segments, &mut u64) {
        fn of<S>(sub: &mut SubFilter<S>) -> (&mut Segments, &mut u64) {
            (&mut sub.bits, &mut sub.items)
        }
        let (serial, place) = split(id);
        match &mut self.0 {
            Kind::Native(chain) => of(&mut chain.subs[place]),
            Kind::RedisBloom(chain) => of(&mut chain.subs[place]),
            Kind::Window(window) => of(&mut window.generations[serial as usize].chain.subs[place]),
        }
    }
}

fn write_plan(plan: &Native, flags: u8) -> Writer {
    let Extras { key, tightening } = plan.extras();
    let flags = flags | key.map_or(0, |_| HAS_KEY) | tightening.map_or(0, |_| HAS_TIGHTENING);
    let mut header = MAGIC.writer();
    header.u8(flags).f64(plan.error).u16(plan.expansion);
    if let Some(key) = key {
        header.u64(key.0).u64(key.1);
    }
    if let Some(ratio) = tightening {
        header.f64(ratio);
    }
    header
}

fn write_chain(header: &mut Writer, chain: &Chain<Native>) {
    header.u16(chain.subs.len() as u16);
    for SubFilter { shape, items, .. } in chain.subs.iter() {
        header.u64(shape.capacity).u64(*items).u64(shape.lines).u8(shape.rounds).u8(shape.lanes);
    }
}

fn decode(header: &[u8], supply: &mut Supply) -> Result<Bloom> {
    let mut header = MAGIC.reader(header)?;
    let flags = header.u8()?;
    if flags & !(HAS_KEY | HAS_TIGHTENING | HAS_WINDOW | IS_IRREGULAR) != 0 {
        return Err(Error::unsupported(format!("a Bloom filter with flags {flags}")));
    }
    let plan = read_plan(&mut header, flags)?;
    let kind = match flags & HAS_WINDOW {
        0 => Kind::Native(read_chain(&mut header, plan, supply)?),
        _ => Kind::Window(Box::new(read_window(&mut header, &plan, flags, supply)?)),
    };
    header.finish().map(|()| Bloom(kind))
}

fn read_plan(header: &mut Reader, flags: u8) -> Result<Native> {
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

fn read_chain(header: &mut Reader, plan: Native, supply: &mut Supply) -> Result<Chain<Native>> {
    Chain::decode(plan, header.u16()?.into(), |position| {
        let (capacity, items, lines) = (header.u64()?, header.u64()?, header.u64()?);
        let (rounds, lanes) = (header.u8()?, header.u8()?);
        ensure((1..=(MAX_VALUE_BYTES / LINE) as u64).contains(&lines), "a size is out of range")?;
        ensure((1..=MAX_ROUNDS).contains(&rounds), "a number of rounds is out of range")?;
        ensure((1..=8).contains(&lanes), "a number of lanes is out of range")?;
        let shape = Lines { capacity, lines, position: position as u16, rounds, lanes };
        SubFilter::new(shape, supply)?.with_items(items)
    })
}

fn read_window(
    header: &mut Reader,
    plan: &Native,
    flags: u8,
    supply: &mut Supply,
) -> Result<Window> {
    let (seconds, capacity, count) = (header.u32()?, header.u64()?, usize::from(header.u8()?));
    let is_irregular = flags & IS_IRREGULAR != 0;
    let most = if is_irregular { MOST_GENERATIONS } else { GENERATIONS };
    ensure((1..=MAX_WINDOW_SECONDS).contains(&seconds), "the window is out of range")?;
    ensure((1..=MAX_CAPACITY).contains(&capacity), "the capacity is out of range")?;
    ensure((1..=most).contains(&count), "the number of generations is out of range")?;
    let mut window = Window::empty(plan.error, seconds, capacity);
    for serial in 0..count as u64 {
        let error = if is_irregular { header.f64()? } else { plan.error };
        ensure(error > 0.0 && error <= plan.error, "a generation's error is out of range")?;
        let (start, renewed) = (header.u64()?, header.u64()?);
        let chain = read_chain(header, plan.with_error(error), supply)?;
        ensure(start <= LATEST, "a generation's time is out of range")?;
        ensure(renewed <= chain.items(), "more items are renewed than were added")?;
        window.generations.push(Generation { chain, start, renewed, serial });
    }
    Ok(window)
}
