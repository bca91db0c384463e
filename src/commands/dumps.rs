//! The dumps that are under way, so that each goes on with the value that it began with.
//!
//! A native dump's cursor is a ticket that names it. RedisBloom's layout must keep RedisBloom's
//! cursors, so there a dump is known by its key, its cursor and, as far as possible, its connection.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use ironbloom_core::Layout;
use ironbloom_core::embedding::chunks::{Dump, TICKETS};

use crate::host::{Epoch, random};

/// Past this, the dumps that have waited longest are forgotten. It holds thousands.
const MOST_BYTES: usize = 1 << 20;

/// Who asks for a chunk of which key.
#[derive(Clone, Copy, PartialEq)]
pub struct Reader {
    /// A hash of the database and the name.
    pub key: u64,
    pub client: u64,
}

#[derive(Clone)]
pub struct OpenDump {
    pub reader: Reader,
    pub epoch: Epoch,
    pub dump: Dump,
    /// The cursor that came with the latest chunk, and the bytes given by then.
    next: (u64, usize),
    /// The same before it, for a client that lost the reply and asks again.
    previous: Option<(u64, usize)>,
}

impl OpenDump {
    pub fn new(reader: Reader, epoch: Epoch, dump: Dump) -> Self {
        Self { reader, epoch, dump, next: (0, 0), previous: None }
    }

    pub fn offset(&self) -> usize {
        self.next.1
    }

    fn memory(&self) -> usize {
        size_of::<Self>() + self.dump.memory()
    }
}

/// From the longest idle to the latest.
pub struct OpenDumps {
    open: VecDeque<OpenDump>,
    tickets_given: Option<u64>,
}

pub fn open_dumps() -> MutexGuard<'static, OpenDumps> {
    static DUMPS: Mutex<OpenDumps> =
        Mutex::new(OpenDumps { open: VecDeque::new(), tickets_given: None });
    DUMPS.lock().expect("a panic ends the server")
}

impl OpenDumps {
    /// They start anywhere, so that one from an earlier run, or another server, names nothing.
    fn ticket(&mut self) -> u64 {
        let given = self.tickets_given.get_or_insert_with(|| random() as u64 / 2);
        *given += 1;
        TICKETS.start + *given % (TICKETS.end - TICKETS.start)
    }

    /// Notes that `end` bytes have been given, and tells the cursor for them.
    pub fn keep(&mut self, mut open: OpenDump, end: usize, layout: Layout) -> u64 {
        let cursor = if layout == Layout::Native { self.ticket() } else { 1 + end as u64 };
        if end == 0 && layout == Layout::RedisBloom {
            // This connection starts over.
            self.open.retain(|other| other.reader != open.reader);
        }
        (open.previous, open.next) = ((end > 0).then_some(open.next), (cursor, end));
        self.open.push_back(open);
        let mut held: usize = self.open.iter().map(OpenDump::memory).sum();
        while held > MOST_BYTES {
            held -= self.open.pop_front().map_or(held, |oldest| oldest.memory());
        }
        cursor
    }

    /// Takes out the dump that `cursor` goes on with. If it could be any of several, they must all
    /// be sound, and all go on as the longest, which covers what the others do.
    pub fn take(
        &mut self,
        reader: Reader,
        cursor: u64,
        is_sound: impl Fn(&OpenDump) -> bool,
    ) -> Option<OpenDump> {
        let is_ticket = TICKETS.contains(&cursor);
        // Cursor 1 also follows any header, as programs written for RedisBloom may assume.
        let is_at = |(own, offset): (u64, usize)| own == cursor || (cursor, offset) == (1, 0);
        let closeness = |open: &OpenDump| {
            let (is_next, is_retry) = (is_at(open.next), open.previous.is_some_and(is_at));
            let is_candidate =
                (is_ticket || open.reader.key == reader.key) && (is_next || is_retry);
            is_candidate.then_some((open.reader.client == reader.client, is_next))
        };
        let closest = self.open.iter().filter_map(closeness).max()?;
        let is_closest = |open: &OpenDump| closeness(open) == Some(closest);
        if !self.open.iter().filter(|open| is_closest(open)).all(is_sound) {
            // None may stay, or the reader of a spoiled one could go on with a sound one.
            self.open.retain(|open| !is_closest(open));
            return None;
        }
        let candidates = self.open.iter().filter(|open| is_closest(open));
        let longest = candidates.map(|open| &open.dump).max_by_key(|dump| dump.total())?.clone();
        self.open
            .iter_mut()
            .filter(|open| is_closest(open))
            .for_each(|open| open.dump = longest.clone());
        let mut open = self.open.remove(self.open.iter().rposition(is_closest)?)?;
        if !is_at(open.next) {
            open.next = open.previous?;
        }
        Some(OpenDump { reader, ..open })
    }
}
