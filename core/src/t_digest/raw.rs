//! A t-digest with or without a window.

use super::digest::Digest;
use super::merge::Effort;
use super::window::merge_of;
use crate::Result;
use crate::memory::Budget;
use crate::sketch::{Held, Kind, Sketch};
use crate::window::Clock;

/// A [`TDigest`](crate::TDigest) whose caller supplies the budget and the clock.
pub type RawTDigest = Sketch<Digest>;

impl RawTDigest {
    /// An empty digest. It fails as [`Digest::new`] does.
    pub fn new(compression: u32, budget: &dyn Budget) -> Result<Self> {
        Digest::new(compression, budget).map(Self::from)
    }

    /// A digest without a window, of the values that `sources` hold now.
    pub fn merged(
        compression: u32,
        sources: &[&Self],
        clock: Clock,
        budget: &dyn Budget,
    ) -> Result<Self> {
        let (mut parts, mut effort) = (Vec::with_capacity(sources.len()), Effort::Quick);
        for source in sources {
            match &source.0 {
                Kind::Plain(plain) => parts.push(plain),
                Kind::Window(_) => {
                    parts.extend(source.parts(clock));
                    effort = Effort::Careful;
                }
            }
        }
        Digest::merged_with(effort, compression, &parts, budget).map(Self::from)
    }

    /// The compression that it was created with.
    pub fn compression(&self) -> u32 {
        self.newest().compression()
    }

    /// The digest of the values that it holds now, which answers the queries.
    #[inline]
    pub fn at(&self, clock: Clock) -> Held<'_, Digest> {
        match &self.0 {
            Kind::Plain(plain) => Held::Stored(plain),
            Kind::Window(sliding) => match sliding.slices.remaining(clock()) {
                None => Held::Stored(&sliding.whole),
                Some(remaining) => {
                    sliding.remainder(remaining, |slices| merge_of(&sliding.whole, slices))
                }
            },
        }
    }

    /// Adds values. It fails as [`Digest::insert_many`] does.
    #[inline]
    pub fn insert_many(&mut self, values: &[f64]) -> Result<()> {
        match &mut self.0 {
            Kind::Plain(plain) => plain.insert_many(values),
            Kind::Window(sliding) => {
                let (slices, whole) = sliding.for_writing();
                // The whole holds at least as many, so the slice takes whatever that takes.
                whole.insert_many(values)?;
                slices.for_adding().0.insert_many(values)
            }
        }
    }

    /// Forgets every value, and keeps its window.
    pub fn reset(&mut self) {
        match &mut self.0 {
            Kind::Plain(plain) => plain.reset(),
            Kind::Window(sliding) => {
                let (slices, whole) = sliding.for_writing();
                slices.contents_mut().chain([whole]).for_each(Digest::reset);
            }
        }
    }
}
