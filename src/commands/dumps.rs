//! The dumps that are under way, so that each goes on with the value that it began with.
//!
//! A native dump's cursor is a ticket that names it. RedisBloom's layout must keep RedisBloom's
//! cursors, so there a dump is known by its key, its cursor and, as far as possible, its connection.

use std::collections::VecDeque;

use ironbloom_core::Layout;
use ironbloom_core::embedding::chunks::{Dump, TICKETS};

/// Past this, the dumps that have waited longest are forgotten, but never the latest. It holds
/// thousands.
const MOST_BYTES: usize = 1 << 20;

/// Who asks for a chunk of which key.
#[derive(Clone, Copy, PartialEq)]
pub struct Reader {
    /// A hash of the database and the name.
    pub key: u64,
    pub client: u64,
}

/// The cursor that came with a chunk, and the bytes given by then.
#[derive(Clone, Copy, Default)]
struct Place {
    cursor: u64,
    offset: usize,
}

impl Place {
    /// Cursor 1 also follows any header, as programs written for RedisBloom may assume.
    fn is_named_by(self, cursor: u64) -> bool {
        self.cursor == cursor || (cursor == 1 && self.offset == 0)
    }
}

/// How well a dump fits a request. The first field counts for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    is_same_client: bool,
    is_next: bool,
}

pub struct OpenDump<Life> {
    reader: Reader,
    pub life: Life,
    pub dump: Dump,
    next: Place,
    /// For a client that lost the latest reply and asks again.
    previous: Option<Place>,
}

impl<Life> OpenDump<Life> {
    pub fn new(reader: Reader, life: Life, dump: Dump) -> Self {
        Self { reader, life, dump, next: Place::default(), previous: None }
    }

    pub fn offset(&self) -> usize {
        self.next.offset
    }

    fn memory(&self) -> usize {
        size_of::<Self>() + self.dump.memory()
    }

    fn fit(&self, reader: Reader, cursor: u64) -> Option<Fit> {
        let is_next = self.next.is_named_by(cursor);
        let is_retry = self.previous.is_some_and(|place| place.is_named_by(cursor));
        // A ticket follows its value through a `RENAME`.
        let is_same_value = TICKETS.contains(&cursor) || self.reader.key == reader.key;
        let is_same_client = self.reader.client == reader.client;
        (is_same_value && (is_next || is_retry)).then_some(Fit { is_same_client, is_next })
    }
}

pub struct OpenDumps<Life> {
    /// From the longest idle to the latest.
    open: VecDeque<OpenDump<Life>>,
    tickets_given: u64,
}

impl<Life> OpenDumps<Life> {
    pub fn new(first_ticket: u64) -> Self {
        Self { open: VecDeque::new(), tickets_given: first_ticket }
    }

    fn ticket(&mut self) -> u64 {
        self.tickets_given = self.tickets_given.wrapping_add(1);
        TICKETS.start + self.tickets_given % (TICKETS.end - TICKETS.start)
    }

    /// Notes that `offset` bytes have been given, and tells the cursor for them.
    pub fn keep(&mut self, mut open: OpenDump<Life>, offset: usize, layout: Layout) -> u64 {
        let cursor = if layout == Layout::Native { self.ticket() } else { 1 + offset as u64 };
        if offset == 0 && layout == Layout::RedisBloom {
            // This connection starts over.
            self.open.retain(|other| other.reader != open.reader);
        }
        open.previous = (offset > 0).then_some(open.next);
        open.next = Place { cursor, offset };
        self.open.push_back(open);

        let mut held: usize = self.open.iter().map(OpenDump::memory).sum();
        while held > MOST_BYTES
            && self.open.len() > 1
            && let Some(oldest) = self.open.pop_front()
        {
            held -= oldest.memory();
        }
        cursor
    }

    /// Takes out the dump that `cursor` goes on with. If it could be any of several, they must all
    /// be sound, and all go on as the longest, which covers what the others do.
    pub fn take(
        &mut self,
        reader: Reader,
        cursor: u64,
        is_sound: impl Fn(&OpenDump<Life>) -> bool,
    ) -> Option<OpenDump<Life>> {
        let best_fit = self.open.iter().filter_map(|open| open.fit(reader, cursor)).max()?;
        let is_candidate =
            |open: &OpenDump<Life>| open.fit(reader, cursor).as_ref() == Some(&best_fit);
        let candidates = || self.open.iter().filter(|open| is_candidate(open));
        if !candidates().all(is_sound) {
            // None may stay, or the reader of a spoiled one could go on with a sound one.
            self.open.retain(|open| !is_candidate(open));
            return None;
        }
        let longest = candidates().max_by_key(|open| open.dump.total())?.dump.clone();
        for open in self.open.iter_mut().filter(|open| is_candidate(open)) {
            open.dump = longest.clone();
        }

        let latest = self.open.iter().rposition(is_candidate)?;
        let mut open = self.open.remove(latest)?;
        if !best_fit.is_next {
            open.next = open.previous?;
        }
        open.reader = reader;
        Some(open)
    }
}

#[cfg(test)]
mod tests {
    use ironbloom_core::bloom::BloomOptions;
    use ironbloom_core::embedding::Ceiling;
    use ironbloom_core::embedding::bloom::RawBloom;

    use super::*;

    const ADA: Reader = Reader { key: 1, client: 1 };
    const GRACE: Reader = Reader { key: 1, client: 2 };
    const STRANGER: Reader = Reader { key: 1, client: 3 };

    fn begin(reader: Reader, life: u8, capacity: u64) -> OpenDump<u8> {
        let filter = RawBloom::new(BloomOptions::new(capacity, 0.01), &Ceiling::FORMAT).unwrap();
        OpenDump::new(reader, life, Dump::begin(&filter))
    }

    fn any(_: &OpenDump<u8>) -> bool {
        true
    }

    #[test]
    fn a_ticket_names_its_dump_for_any_reader_and_allows_one_retry() {
        let mut dumps = OpenDumps::new(u64::MAX);
        let first = dumps.keep(begin(ADA, 7, 100), 0, Layout::Native);
        let open = dumps.take(Reader { key: 9, client: 9 }, first, any).unwrap();
        let second = dumps.keep(open, 64, Layout::Native);
        assert!(TICKETS.contains(&first) && TICKETS.contains(&second) && first != second);

        let retried = dumps.take(ADA, first, any).unwrap();
        assert_eq!((retried.life, retried.offset()), (7, 0));
        assert!(dumps.take(ADA, second, any).is_none());
    }

    #[test]
    fn a_plain_cursor_prefers_its_own_connection_and_needs_its_key() {
        let mut dumps = OpenDumps::new(0);
        assert_eq!(dumps.keep(begin(ADA, 1, 100), 0, Layout::RedisBloom), 1);
        dumps.keep(begin(GRACE, 2, 100), 0, Layout::RedisBloom);
        assert!(dumps.take(Reader { key: 2, ..ADA }, 1, any).is_none());
        assert_eq!(dumps.take(ADA, 1, any).unwrap().life, 1);
    }

    #[test]
    fn an_ambiguous_cursor_goes_on_as_the_longest_or_not_at_all() {
        let mut dumps = OpenDumps::new(0);
        let longest = begin(ADA, 1, 9000).dump.total();
        dumps.keep(begin(ADA, 1, 9000), 0, Layout::RedisBloom);
        dumps.keep(begin(GRACE, 2, 100), 0, Layout::RedisBloom);
        assert_eq!(dumps.take(STRANGER, 1, any).unwrap().dump.total(), longest);

        dumps.keep(begin(GRACE, 2, 100), 0, Layout::RedisBloom);
        assert!(dumps.take(STRANGER, 1, |open| open.life == 2).is_none());
        assert!(dumps.take(GRACE, 1, any).is_none());
    }

    #[test]
    fn the_longest_idle_are_forgotten_first() {
        let mut dumps = OpenDumps::new(0);
        let too_many = MOST_BYTES / begin(ADA, 0, 1).memory() + 1;
        let cursors: Vec<_> =
            (0..too_many).map(|_| dumps.keep(begin(ADA, 0, 1), 0, Layout::Native)).collect();
        assert!(dumps.take(ADA, cursors[0], any).is_none());
        assert!(dumps.take(ADA, cursors[1], any).is_some());
    }
}
