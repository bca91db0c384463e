//! A sketch of any kind, of all that it was given or of a recent window.
//!
//! A window keeps a plain sketch for each slice of time, in [`Generations`], and a *whole* that
//! sums them up. A write goes to the newest slice and to the whole, and a read looks only at the
//! whole, so neither takes longer with more slices. A rotation brings the whole up to date.
//!
//! Only a write rotates. Once a slice has expired, and until the next write, the whole is out of
//! date, and reads work from the slices that remain.
//!
//! Invariant: the whole covers the slices that were alive at the last rotation. Reads change
//! nothing that is saved.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::ensure;
use crate::memory::{Beside, Budget, Ceiling, Defragmenter, allocated_size};
use crate::persist::{Format, Sink, Source, Value, narrow};
use crate::window::{Clock, Generations, Liveness, Next, Window};
use crate::{Error, Result};

/// A plain sketch that can be one slice of a window.
pub trait Slice: Value {
    /// Its own formats, and then a window's.
    const ALL_FORMATS: &'static [Format];
    /// The one of its own that it takes inside a window.
    const FORMAT_IN_WINDOW: usize = 0;

    type Whole: Whole<Self>;
    /// What reads work out from the remaining slices, and keep for the next read.
    type Remainder: Send + Sync;

    /// An empty sketch with the same parameters.
    fn blank(&self, budget: &dyn Budget) -> Result<Self>;

    /// Makes it what `blank` gives.
    fn clear(&mut self);

    fn is_unused(&self) -> bool;

    fn has_parameters_of(&self, other: &Self) -> bool;

    fn remainder_memory(remainder: &Self::Remainder) -> usize;

    /// What a new one may come to take.
    fn most_memory(&self) -> usize {
        self.memory()
    }
}

/// What sums up a window's slices, so that a read need not visit them.
pub trait Whole<S>: Sized + Send + Sync {
    /// An empty one, for slices like this.
    fn blank_for(slice: &S, budget: &dyn Budget) -> Result<Self>;

    /// Is shown each slice that a rotation finds expired, before that is freed.
    fn forget(&mut self, _expired: &S) {}

    /// Follows a rotation. It cannot fail, for the rotation has happened.
    fn catch_up(&mut self, slices: &mut Generations<S>);

    /// Writes what does not follow from the slices.
    fn save_rest(&self, sink: &mut dyn Sink);

    /// Reads that, and works out the rest from the slices.
    fn load_rest(
        slices: &mut Generations<S>,
        source: &mut dyn Source,
        budget: &dyn Budget,
    ) -> Result<Self>;

    /// The bytes that it allocates.
    fn allocated(&self) -> usize;

    fn relocate_parts(&mut self, defragmenter: &mut Defragmenter);
}

/// The bytes that a value allocates, when it has no box of its own.
pub(crate) fn unboxed_memory<T: Value>(value: &T) -> usize {
    value.memory() - allocated_size(size_of::<T>())
}

/// A sketch whose caller supplies the budget and the clock.
pub struct Sketch<S: Slice>(pub(crate) Kind<S>);

pub(crate) enum Kind<S: Slice> {
    Plain(S),
    Window(Box<Sliding<S>>),
}

pub(crate) struct Sliding<S: Slice> {
    pub slices: Generations<S>,
    pub whole: S::Whole,
    /// With the slices that it was made from. The next write drops it.
    remainder: Mutex<Option<(Liveness, Arc<S::Remainder>)>>,
}

/// What a sketch holds at some time.
pub enum Held<'a, T> {
    /// It is part of the sketch.
    Stored(&'a T),
    /// It was worked out from what remains of a window.
    Made(Arc<T>),
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match self {
            Self::Stored(stored) => stored,
            Self::Made(made) => made,
        }
    }
}

impl<S: Slice> Sliding<S> {
    /// Every write begins here.
    #[inline]
    pub fn for_writing(&mut self) -> (&mut Generations<S>, &mut S::Whole) {
        *self.remainder.get_mut().unwrap_or_else(PoisonError::into_inner) = None;
        (&mut self.slices, &mut self.whole)
    }

    /// What `make` gives for the `remaining` slices. It runs once for any number of reads.
    #[cold]
    pub fn remainder(
        &self,
        remaining: Liveness,
        make: impl FnOnce(&[&S]) -> S::Remainder,
    ) -> Held<'_, S::Remainder> {
        let mut kept = self.remainder.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|(made_from, _)| *made_from != remaining);
        let (_, made) =
            kept.get_or_insert_with(|| (remaining, Arc::new(make(&self.slices.chosen(remaining)))));
        Held::Made(Arc::clone(made))
    }

    fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        let Self { slices, whole, .. } = self;
        let in_whole = whole.allocated();
        let begin = |slices: &Generations<S>| {
            // This takes no memory, so it is allowed at any limit, and its pages are mapped already.
            if slices.live(now).count() < slices.all().len() {
                return Ok(Some(Next::Recycled(S::clear)));
            }
            let newest = &slices.newest().contents;
            budget.admit(Self::memory_without_whole(slices) + in_whole, newest.most_memory())?;
            newest.blank(&Ceiling::FORMAT).map(|slice| Some(Next::New(slice)))
        };
        let changed = slices.rotate(now, S::is_unused, begin, |expired| whole.forget(expired))?;
        Ok(self.catch_up_if(changed))
    }

    fn catch_up_if(&mut self, changed: bool) -> bool {
        if changed {
            let (slices, whole) = self.for_writing();
            whole.catch_up(slices);
        }
        changed
    }

    fn memory_without_whole(slices: &Generations<S>) -> usize {
        let boxes = allocated_size(size_of::<Sketch<S>>()) + allocated_size(size_of::<Self>());
        let contents: usize = slices.contents().map(unboxed_memory).sum();
        boxes + slices.memory() + contents
    }

    fn save(&self, sink: &mut dyn Sink) {
        let Window { seconds, slices } = self.slices.window();
        for field in [seconds.into(), slices.into(), self.slices.all().len() as u64] {
            sink.unsigned(field);
        }
        for generation in self.slices.all() {
            sink.unsigned(generation.start);
            generation.contents.save_as(S::FORMAT_IN_WINDOW, sink);
        }
        self.whole.save_rest(sink);
    }

    fn load(source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        let (seconds, slices) = (narrow(source.unsigned()?)?, narrow(source.unsigned()?)?);
        Window { seconds, slices }.check()?;
        let (mut slices, mut held) = (Generations::<S>::empty(seconds, slices), 0);
        for _ in 0..source.unsigned()? {
            let start = source.unsigned()?;
            let slice = S::load(S::FORMAT_IN_WINDOW, source, &Beside { budget, held })?;
            let is_alike = slices.contents().take(1).all(|first| first.has_parameters_of(&slice));
            ensure(is_alike, "a window's slices differ in their parameters")?;
            held += slice.memory();
            slices.push(slice, start)?;
        }
        ensure(!slices.all().is_empty(), "a window has no generation")?;
        let whole = S::Whole::load_rest(&mut slices, source, &Beside { budget, held })?;
        Ok(Self { slices, whole, remainder: Mutex::default() })
    }
}

impl<S: Slice> From<S> for Sketch<S> {
    #[inline]
    fn from(plain: S) -> Self {
        Self(Kind::Plain(plain))
    }
}

impl<S: Slice> Sketch<S> {
    /// Gives a new sketch a window, if `budget` has room for all of its slices.
    #[inline]
    pub fn with_window(self, window: Option<Window>, budget: &dyn Budget) -> Result<Self> {
        let Some(window) = window else { return Ok(self) };
        window.check()?;
        let first = match self.0 {
            Kind::Plain(first) if first.is_unused() => first,
            _ => return Err(Error::invalid("only a new sketch can be given a window")),
        };
        let mut slices = Generations::empty(window.seconds, window.slices);
        budget.admit(0, (slices.usual_count() + 1) * first.most_memory())?;
        let whole = S::Whole::blank_for(&first, budget)?;
        slices.push(first, 0)?;
        Ok(Self(Kind::Window(Box::new(Sliding { slices, whole, remainder: Mutex::default() }))))
    }

    /// Its window, if it has one.
    #[inline]
    pub fn window(&self) -> Option<Window> {
        if let Kind::Window(sliding) = &self.0 { Some(sliding.slices.window()) } else { None }
    }

    /// Brings a window up to `now`, and tells whether that changed it. Writes go to the time of
    /// the last rotation.
    pub fn rotate(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        self.sliding()?.rotate(now, budget)
    }

    /// Frees what a window no longer needs at `now`, and tells whether there was any.
    pub fn free_expired(&mut self, now: u64, budget: &dyn Budget) -> Result<bool> {
        let sliding = self.sliding()?;
        match sliding.slices.free_expired(now, |expired| sliding.whole.forget(expired)) {
            Some(changed) => Ok(sliding.catch_up_if(changed)),
            None => sliding.rotate(now, budget),
        }
    }

    /// Fails for a window, which cannot tell when the merged data came.
    pub fn as_destination(&mut self) -> Result<&mut S> {
        match &mut self.0 {
            Kind::Plain(plain) => Ok(plain),
            Kind::Window(_) => Err(Error::invalid("a merge's destination cannot have a WINDOW")),
        }
    }

    fn sliding(&mut self) -> Result<&mut Sliding<S>> {
        match &mut self.0 {
            Kind::Window(sliding) => Ok(sliding),
            Kind::Plain(_) => Err(Error::invalid("the sketch has no WINDOW")),
        }
    }

    /// One that has the sketch's parameters.
    #[inline]
    pub(crate) fn newest(&self) -> &S {
        match &self.0 {
            Kind::Plain(plain) => plain,
            Kind::Window(sliding) => &sliding.slices.newest().contents,
        }
    }

    /// The plain sketches that hold its data now.
    pub(crate) fn parts(&self, clock: Clock) -> Vec<&S> {
        match &self.0 {
            Kind::Plain(plain) => vec![plain],
            Kind::Window(sliding) => match sliding.slices.remaining(clock()) {
                Some(remaining) => sliding.slices.chosen(remaining),
                None => sliding.slices.current().collect(),
            },
        }
    }
}

impl<S: Slice> Value for Sketch<S> {
    const FORMATS: &'static [Format] = S::ALL_FORMATS;

    #[inline]
    fn format(&self) -> usize {
        match &self.0 {
            Kind::Plain(plain) => plain.format(),
            Kind::Window(_) => S::FORMATS.len(),
        }
    }

    fn save(&self, sink: &mut dyn Sink) {
        self.save_as(self.format(), sink);
    }

    fn save_as(&self, format: usize, sink: &mut dyn Sink) {
        match &self.0 {
            Kind::Plain(plain) => plain.save_as(format, sink),
            Kind::Window(sliding) => sliding.save(sink),
        }
    }

    fn load(format: usize, source: &mut dyn Source, budget: &dyn Budget) -> Result<Self> {
        Ok(Self(match format < S::FORMATS.len() {
            true => Kind::Plain(S::load(format, source, budget)?),
            false => Kind::Window(Box::new(Sliding::load(source, budget)?)),
        }))
    }

    fn format_with_fields_of(format: usize, version: u16) -> Option<usize> {
        match format < S::FORMATS.len() {
            true => S::format_with_fields_of(format, version),
            false => (version == Self::FORMATS[format].version).then_some(format),
        }
    }

    #[inline]
    fn memory(&self) -> usize {
        const { assert!(allocated_size(size_of::<Self>()) == allocated_size(size_of::<S>())) };
        match &self.0 {
            Kind::Plain(plain) => plain.memory(),
            Kind::Window(sliding) => {
                Sliding::memory_without_whole(&sliding.slices) + sliding.whole.allocated()
            }
        }
    }

    fn cached_memory(&self) -> usize {
        let Kind::Window(sliding) = &self.0 else { return 0 };
        let kept = sliding.remainder.lock().unwrap_or_else(PoisonError::into_inner);
        kept.as_ref().map_or(0, |(_, remainder)| S::remainder_memory(remainder))
    }

    fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        match &mut self.0 {
            Kind::Plain(plain) => plain.relocate(defragmenter),
            Kind::Window(sliding) => {
                let (slices, whole) = sliding.for_writing();
                slices.relocate(defragmenter);
                slices.contents_mut().for_each(|slice| slice.relocate(defragmenter));
                whole.relocate_parts(defragmenter);
            }
        }
    }
}
