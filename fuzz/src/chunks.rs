//! `LOADCHUNK`. An input is a byte of flags, a header, and then cursors with their chunks.

use std::any::Any;

use ironbloom_core::Layout;
use ironbloom_core::embedding::chunks::{self, Chunked, Dump, Partial};
use ironbloom_core::embedding::{Sink, Source};

use crate::common::samples::{Exercise, TIGHT, Visitor, visit_all};
use crate::common::{RawBloom, RawCuckoo};
use crate::framing::{Input, Output};
use crate::loaded;

const CUCKOO: u8 = 1;
const FROM_PRIMARY: u8 = 2;

pub fn check(input: &[u8]) {
    let [flags, rest @ ..] = input else { return };
    let from_primary = flags & FROM_PRIMARY != 0;
    if flags & CUCKOO == 0 {
        load::<RawBloom>(Input(rest), from_primary);
    } else {
        load::<RawCuckoo>(Input(rest), from_primary);
    }
}

/// A chunk that is refused is passed over, as a client may go on after an error.
fn load<T: Chunked + Exercise>(mut input: Input, from_primary: bool) {
    let Ok(header) = input.bytes() else { return };
    let Ok(mut partial) = Partial::<T>::begin(&header, TIGHT) else { return };
    while !partial.is_complete() {
        let Some((cursor, chunk)) = next_chunk(&mut input) else { return loaded::check(partial) };
        let _ = partial.receive(cursor, &chunk, from_primary);
    }
    let mut filter = partial.finish();
    if !from_primary {
        filter.recount();
    }
    while let Some((cursor, chunk)) = next_chunk(&mut input) {
        if filter.layout() == Layout::RedisBloom && !chunks::is_surplus(&filter, cursor, &chunk) {
            let _ = chunks::overwrite(&mut filter, cursor, &chunk);
        }
    }
    loaded::check(filter);
}

/// The cursor is one that the parsers let through.
fn next_chunk(input: &mut Input) -> Option<(u64, Box<[u8]>)> {
    let cursor = input.unsigned().ok()?.clamp(1, i64::MAX as u64);
    Some((cursor, input.bytes().ok()?))
}

struct Seeds(Vec<Vec<u8>>);

impl Seeds {
    fn add(&mut self, filter: &impl Chunked, flags: u8) {
        // As an AOF holds it.
        let mut plain = Output(vec![flags | FROM_PRIMARY]);
        chunks::dump_all(filter, |cursor, chunk| {
            if cursor != 1 {
                plain.unsigned(cursor);
            }
            plain.bytes(chunk);
        });
        // As `SCANDUMP` gives it.
        let mut scanned = Output(vec![flags]);
        scanned.bytes(&filter.header());
        let (dump, mut offset) = (Dump::begin(filter), 0);
        while let Some(step) = dump.step(filter, offset).expect("nothing changes it") {
            offset = step.end;
            let is_native = filter.layout() == Layout::Native;
            scanned.unsigned(if is_native { chunks::TICKETS.start } else { 1 + offset as u64 });
            scanned.bytes(&step.data);
        }
        self.0.extend([plain.0, scanned.0]);
    }
}

impl Visitor for Seeds {
    fn visit<T: Exercise>(&mut self, _name: &str, value: T) {
        let value: &dyn Any = &value;
        if let Some(filter) = value.downcast_ref::<RawBloom>() {
            self.add(filter, 0);
        }
        if let Some(filter) = value.downcast_ref::<RawCuckoo>() {
            self.add(filter, CUCKOO);
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Seeds(Vec::new());
    visit_all(&mut seeds);
    seeds.0
}
