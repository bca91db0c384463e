//! A Top-K sketch with or without a window.

use super::keeper::{Expelled, Keeper};
use super::list::List;
use super::merge::ranked;
use super::options::TopKOptions;
use super::window;
use crate::kernel::batch;
use crate::memory::{Budget, allocated_size};
use crate::persist::Value;
use crate::sketch::{Held, Kind, Sketch};
use crate::window::Clock;
use crate::{Error, Result};

/// A [`TopK`](crate::TopK) sketch whose caller supplies the budget and the clock.
pub type RawTopK = Sketch<Keeper>;

impl RawTopK {
    /// An empty sketch.
    pub fn new(options: TopKOptions, budget: &dyn Budget) -> Result<Self> {
        Keeper::new(options, budget).map(Self::from)
    }

    /// A sketch without a window, of what `sources` hold now. It has the parameters of the first
    /// one with the highest k, and the counts of the items that any of them lists.
    pub fn merged(sources: &[&Self], clock: Clock, budget: &dyn Budget) -> Result<Self> {
        let options = sources.iter().rev().map(|source| source.options()).max_by_key(|it| it.k);
        let mut merged = Keeper::new(options.ok_or(Error::invalid("there is no source"))?, budget)?;
        let parts: Vec<_> = sources.iter().flat_map(|source| source.parts(clock)).collect();
        let lists: Vec<_> = sources.iter().map(|source| source.stored_list()).collect();
        let ranked = ranked(&parts, &lists);
        merged.add(&ranked, &mut |_| {});
        merged.list = merged.list.refilled(&ranked);
        budget.admit(0, merged.memory())?;
        Ok(merged.into())
    }

    /// What it was created with.
    pub fn options(&self) -> TopKOptions {
        self.newest().options()
    }

    /// Whether the budget allows for these items' text, should they all be listed.
    #[inline]
    pub fn admit(&self, pairs: &[(&[u8], u32)], budget: &dyn Budget) -> Result<()> {
        let (mut all, mut longest) = (0, 0);
        for (item, _) in pairs {
            (all, longest) = (all + item.len(), longest.max(item.len()));
        }
        let text = all.min(allocated_size(longest) * self.stored_list().k() as usize);
        let lists = if self.window().is_some() { 2 } else { 1 };
        budget.admit(self.memory(), lists * text)
    }

    /// Counts each item with its weight.
    #[inline]
    pub fn add(&mut self, pairs: &[(&[u8], u32)], answer: &mut dyn FnMut(Expelled)) {
        match &mut self.0 {
            Kind::Plain(plain) => plain.add(pairs, answer),
            Kind::Window(sliding) => window::add(sliding, pairs, answer),
        }
    }

    /// Tells `answer` each item's estimate, which is not above its true count unless two items
    /// share a fingerprint.
    #[inline]
    pub fn count<'a>(
        &self,
        items: impl Iterator<Item = &'a [u8]>,
        clock: Clock,
        answer: impl FnMut(&[u32]),
    ) {
        let window = match &self.0 {
            Kind::Plain(_) => None,
            Kind::Window(sliding) => Some((sliding, sliding.slices.remaining(clock()))),
        };
        let count = |block: &[&[u8]], counts: &mut [u32]| match window {
            None => self.newest().count(block, counts, |_| 0),
            Some((sliding, None)) => {
                let closed = &sliding.whole.closed;
                self.newest().count(block, counts, |places| closed.get(places.fingerprint));
            }
            Some((sliding, Some(remaining))) => {
                if let Some((first, others)) = sliding.slices.chosen(remaining).split_first() {
                    first.count(block, counts, |places| {
                        let counts = others.iter().map(|slice| slice.estimate(places.clone()));
                        counts.fold(0, u32::saturating_add)
                    });
                }
            }
        };
        batch::answers(items, count, answer);
    }

    /// Tells `answer` whether each item is among the leaders.
    #[inline]
    pub fn lists<'a>(
        &self,
        items: impl Iterator<Item = &'a [u8]>,
        clock: Clock,
        answer: impl FnMut(&[bool]),
    ) {
        let list = &*self.list(clock);
        let lookup = |block: &[&[u8]], listed: &mut [bool]| {
            block.iter().zip(listed).for_each(|(item, listed)| *listed = list.contains(item));
        };
        batch::answers(items, lookup, answer);
    }

    /// The leaders and their counts, highest first.
    pub fn leaders(&self, clock: Clock) -> Vec<(&[u8], u32)> {
        let mut leaders: Vec<_> = match self.list(clock) {
            Held::Stored(list) => list.listed().collect(),
            Held::Made(list) => {
                list.listed().filter_map(|(item, count)| Some((self.text(item)?, count))).collect()
            }
        };
        leaders.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        leaders
    }

    /// A window's own copy of an item that it or any slice lists, which outlives a made list.
    fn text(&self, item: &[u8]) -> Option<&[u8]> {
        let Kind::Window(sliding) = &self.0 else { return None };
        let of_slices = sliding.slices.contents().map(|slice| &slice.list);
        [&sliding.whole.list].into_iter().chain(of_slices).find_map(|list| list.text(item))
    }

    #[inline]
    fn stored_list(&self) -> &List {
        match &self.0 {
            Kind::Plain(plain) => &plain.list,
            Kind::Window(sliding) => &sliding.whole.list,
        }
    }

    #[inline]
    fn list(&self, clock: Clock) -> Held<'_, List> {
        if let Kind::Window(sliding) = &self.0
            && let Some(remaining) = sliding.slices.remaining(clock())
        {
            return sliding.remainder(remaining, |slices| sliding.whole.list_of(slices));
        }
        Held::Stored(self.stored_list())
    }
}
