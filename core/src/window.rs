//! Generations of any structure that take turns, so that what was added expires.
//!
//! A window is cut into slices. A generation takes adds for one slice, and is kept for a window
//! after that. So the live generations cover all of the last window, and at most one slice more.
//!
//! ```text
//!            start        start + slice                    start + slice + window
//! generation   | takes adds | is still read                  | has expired
//! ```
//!
//! A generation expires by the clock that began it, as a key does. So one that a clock set back
//! finds in the future stays until that time has come and gone, and newer ones take their turns
//! beside it.
//!
//! Invariant: only `rotate` and `free_expired` look at the time when changing anything. Adds go to
//! the newest generation whatever the time is, so replaying the same rotations and adds gives the
//! same bytes.

use std::ops::RangeInclusive;

use bitvec::array::BitArray;

use crate::error::ensure;
use crate::limits::check;
use crate::memory::{Defragmenter, allocated_size};
use crate::{Error, Result};

/// Ten years.
pub const MAX_WINDOW_SECONDS: u32 = 315_360_000;
pub(crate) const WINDOWS: RangeInclusive<u32> = 1..=MAX_WINDOW_SECONDS;
/// Sums of a time and a lifetime cannot overflow.
const LATEST: u64 = 1 << 53;
/// The start of a generation that a rotation has found expired, since adds have no clock to tell
/// by. The first generation has it too, until the first rotation.
const EXPIRED: u64 = 0;

/// A bit for each generation.
pub type Liveness = BitArray<[u64; 4]>;

/// Milliseconds since 1970. Only a structure with a window reads it.
pub type Clock<'a> = &'a dyn Fn() -> u64;

/// How far back a sketch looks. It covers all of the last `seconds`, and at most one slice more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its length.
    pub seconds: u32,
    /// The steps in which it moves. Each takes the memory of a sketch without a window.
    pub slices: u8,
}

impl Window {
    /// The most slices that a window may have.
    pub const MAX_SLICES: u8 = 100;

    /// A window of ten slices.
    pub fn new(seconds: u32) -> Self {
        Self { seconds, slices: 10 }
    }

    pub(crate) fn check(self) -> Result<()> {
        check("the window", self.seconds, WINDOWS)?;
        check("the slices", self.slices, 1..=Self::MAX_SLICES)
    }
}

pub struct Generation<T> {
    pub contents: T,
    /// In milliseconds since 1970.
    pub start: u64,
}

/// What a new generation is made of.
pub enum Next<T> {
    New(T),
    /// One that has expired, which this function empties. There must be one.
    Recycled(fn(&mut T)),
}

/// Invariant: once built, it has one to `most` generations, in the order in which they began.
pub struct Generations<T> {
    seconds: u32,
    slices: u8,
    list: Vec<Generation<T>>,
}

impl<T> Generations<T> {
    /// One without generations, which `push` must follow.
    pub fn empty(seconds: u32, slices: u8) -> Self {
        Self { seconds, slices, list: Vec::with_capacity(usize::from(slices) + 1) }
    }

    /// Appends the first generation, with a start of 0, or one that was stored.
    pub fn push(&mut self, contents: T, start: u64) -> Result<()> {
        ensure(self.list.len() < self.most(), "there are too many generations")?;
        ensure(start <= LATEST, "a generation's time is out of range")?;
        self.list.push(Generation { contents, start });
        Ok(())
    }

    #[inline]
    pub fn seconds(&self) -> u32 {
        self.seconds
    }

    #[inline]
    pub fn window(&self) -> Window {
        Window { seconds: self.seconds, slices: self.slices }
    }

    /// The most that are alive while the clock only goes forward.
    pub fn usual_count(&self) -> usize {
        usize::from(self.slices) + 1
    }

    /// With those that a clock set back has left in the future.
    fn most(&self) -> usize {
        (4 * self.usual_count()).min(Liveness::ZERO.len())
    }

    fn slice_milliseconds(&self) -> u64 {
        (u64::from(self.seconds) * 1000).div_ceil(self.slices.into())
    }

    /// Expired or not, oldest first.
    pub fn all(&self) -> &[Generation<T>] {
        &self.list
    }

    pub fn contents(&self) -> impl Iterator<Item = &T> {
        self.list.iter().map(|generation| &generation.contents)
    }

    /// Those that were alive at the last rotation, oldest first. The newest always is.
    pub fn current(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.numbered_current().map(|(_, contents)| contents)
    }

    #[inline]
    fn numbered_current(&self) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        let (all, last) = (self.list.iter().enumerate(), self.list.len() - 1);
        let current =
            all.filter(move |(position, each)| each.start != EXPIRED || *position == last);
        current.map(|(position, generation)| (position, &generation.contents))
    }

    pub fn current_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let (newest, older) = self.for_adding();
        older.rev().chain([newest])
    }

    /// The current ones that are not among `alive`.
    #[inline]
    fn expiring(&self, alive: Liveness) -> impl Iterator<Item = &T> {
        self.numbered_current()
            .filter(move |(position, _)| !alive[*position])
            .map(|(_, contents)| contents)
    }

    /// If any of the current ones has expired by `now`, those that have not.
    #[inline]
    pub fn remaining(&self, now: u64) -> Option<Liveness> {
        let alive = self.liveness(now);
        self.expiring(alive).next().map(|_| alive)
    }

    /// Oldest first.
    pub fn chosen(&self, which: Liveness) -> Vec<&T> {
        which.iter_ones().map(|position| &self.list[position].contents).collect()
    }

    pub fn contents_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut T> {
        self.list.iter_mut().map(|generation| &mut generation.contents)
    }

    #[inline]
    pub fn newest(&self) -> &Generation<T> {
        self.list.last().expect("a window is never empty")
    }

    /// The one that takes adds, and the others that were alive at the last rotation, newest first.
    #[inline]
    pub fn for_adding(&mut self) -> (&mut T, impl DoubleEndedIterator<Item = &mut T>) {
        let (newest, older) = self.list.split_last_mut().expect("a window is never empty");
        let alive = older.iter_mut().rev().filter(|old| old.start != EXPIRED);
        (&mut newest.contents, alive.map(|old| &mut old.contents))
    }

    /// Differs after each new generation, as long as they start a slice apart.
    pub fn turn(&self) -> u64 {
        self.newest().start / self.slice_milliseconds()
    }

    /// Whether only a clock set back could have made it so.
    pub fn is_irregular(&self) -> bool {
        self.list.len() > self.usual_count() || !self.list.is_sorted_by_key(|each| each.start)
    }

    #[inline]
    fn liveness(&self, now: u64) -> Liveness {
        let lifetime = self.slice_milliseconds() + u64::from(self.seconds) * 1000;
        let (mut alive, mut latest) = (Liveness::ZERO, 0);
        for (position, &Generation { start, .. }) in self.list.iter().enumerate() {
            latest = latest.max(start);
            // A clock that was set back may have been corrected just now. What was added in
            // between is then no older than what came before it.
            let is_corrected = (latest..latest + lifetime).contains(&now);
            alive.set(position, start != EXPIRED && (now < start + lifetime || is_corrected));
        }
        alive
    }

    /// The generations that have not expired, oldest first.
    #[inline]
    pub fn live(&self, now: u64) -> impl DoubleEndedIterator<Item = &T> {
        let alive = self.liveness(now);
        let live = self.list.iter().enumerate().filter(move |(position, _)| alive[*position]);
        live.map(|(_, generation)| &generation.contents)
    }

    /// Brings it up to `now`, and tells whether that changed it. If a new generation is due, an
    /// unused newest one serves again. Otherwise `begin` makes one, or says that none fits.
    /// `on_expiry` is shown each one that stops being current.
    pub fn rotate(
        &mut self,
        now: u64,
        is_unused: impl FnOnce(&T) -> bool,
        begin: impl FnOnce(&Self) -> Result<Option<Next<T>>>,
        on_expiry: impl FnMut(&T),
    ) -> Result<bool> {
        if now > LATEST {
            return Err(Error::invalid("the time is out of range"));
        }
        let (now, start, last) = (now.max(EXPIRED + 1), self.newest().start, self.list.len() - 1);
        let mut alive = self.liveness(now);
        if start != EXPIRED && (start..start + self.slice_milliseconds()).contains(&now) {
            return Ok(self.mark_expired(alive, on_expiry));
        }
        let serves_again = now > start && is_unused(&self.newest().contents);
        if !serves_again
            && alive.count_ones() < self.most()
            && let Some(next) = begin(self)?
        {
            let contents = match (next, self.keep_only(alive, on_expiry)) {
                (Next::New(contents), _) => contents,
                (Next::Recycled(empty), expired) => {
                    let mut contents = expired.expect("`begin` found one");
                    empty(&mut contents);
                    contents
                }
            };
            self.list.push(Generation { contents, start: now });
            return Ok(true);
        }
        if now < start {
            return Ok(self.mark_expired(alive, on_expiry));
        }
        // The newest goes on. If it has items, it keeps them for longer.
        self.list[last].start = now;
        alive.set(last, true);
        self.keep_only(alive, on_expiry);
        Ok(true)
    }

    /// Frees what has expired, and tells whether there was any. If that is everything, it changes
    /// nothing and gives nothing, since only a rotation can replace the newest generation.
    pub fn free_expired(&mut self, now: u64, on_expiry: impl FnMut(&T)) -> Option<bool> {
        let alive = self.liveness(now);
        alive[self.list.len() - 1].then(|| self.keep_only(alive, on_expiry).is_some())
    }

    /// They are freed when the next generation begins, which keeps the memory flat.
    fn mark_expired(&mut self, alive: Liveness, on_expiry: impl FnMut(&T)) -> bool {
        self.expiring(alive).for_each(on_expiry);
        let mut changed = false;
        for position in alive[..self.list.len()].iter_zeros() {
            changed |= std::mem::replace(&mut self.list[position].start, EXPIRED) != EXPIRED;
        }
        changed
    }

    /// Gives one of those that it takes out.
    fn keep_only(&mut self, alive: Liveness, on_expiry: impl FnMut(&T)) -> Option<T> {
        self.expiring(alive).for_each(on_expiry);
        let mut alive = alive.into_iter();
        self.list.extract_if(.., |_| alive.next() != Some(true)).last().map(|old| old.contents)
    }

    /// The bytes of the list, without what its contents allocate.
    pub fn memory(&self) -> usize {
        allocated_size(self.list.capacity() * size_of::<Generation<T>>())
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.vec(&mut self.list);
    }
}
