//! A window of Top-K sketches. Its whole is a list of its own, and the closed slices' [`Totals`].
//!
//! Each add offers its item to that list with its count in the whole window. So an item that leads
//! in no slice, but comes in all of them, is found too.

use super::decay::Random;
use super::format::{load_list, save_list};
use super::keeper::{CELL, Expelled, Keeper};
use super::list::List;
use super::merge::ranked;
use super::totals::Totals;
use crate::Result;
use crate::kernel::grid::Grid;
use crate::kernel::vector::dispatch;
use crate::memory::{Budget, Defragmenter, allocated_size};
use crate::persist::{Format, Sink, Source, Value};
use crate::sketch::{Slice, Sliding, Whole};
use crate::window::Generations;

/// A Top-K window's whole.
pub struct Leaders {
    pub(super) list: List,
    pub(super) closed: Totals,
}

impl Slice for Keeper {
    const ALL_FORMATS: &'static [Format] =
        &[Self::FORMATS[0], Format { name: "IBtopkWin", version: 1 }];

    type Whole = Leaders;
    type Remainder = List;

    fn blank(&self, budget: &dyn Budget) -> Result<Self> {
        Self::new(self.options(), budget)
    }

    fn clear(&mut self) {
        self.grid.cells_mut().fill([0; CELL as usize]);
        self.random = Random(0);
        self.list.clear();
    }

    fn is_unused(&self) -> bool {
        self.list.listed().next().is_none()
    }

    fn has_parameters_of(&self, other: &Self) -> bool {
        self.options() == other.options()
    }

    fn remainder_memory(list: &List) -> usize {
        allocated_size(size_of::<List>()) + list.memory()
    }
}

impl Leaders {
    fn with_list(list: List, slice: &Keeper, budget: &dyn Budget) -> Result<Self> {
        Ok(Self { list, closed: Totals::new(slice.cells().len(), budget)? })
    }

    fn sum_closed(&mut self, slices: &Generations<Keeper>) {
        self.closed.clear();
        dispatch(
            #[inline(always)]
            || {
                for slice in slices.current().rev().skip(1) {
                    for (fingerprint, count) in slice.cells().filter(|&(_, count)| count > 0) {
                        self.closed.add(fingerprint, count);
                    }
                }
            },
        );
    }

    /// The list of a window that has only these slices.
    pub(super) fn list_of(&self, slices: &[&Keeper]) -> List {
        self.list.refilled(&ranked(slices, &[&self.list]))
    }
}

impl Whole<Keeper> for Leaders {
    fn blank_for(slice: &Keeper, budget: &dyn Budget) -> Result<Self> {
        Self::with_list(List::new(slice.list.k())?, slice, budget)
    }

    fn catch_up(&mut self, slices: &mut Generations<Keeper>) {
        self.sum_closed(slices);
        self.list = self.list_of(&slices.current().collect::<Vec<_>>());
    }

    fn save_rest(&self, sink: &mut dyn Sink) {
        save_list(&self.list, 0, sink);
    }

    fn load_rest(
        slices: &mut Generations<Keeper>,
        source: &mut dyn Source,
        budget: &dyn Budget,
    ) -> Result<Self> {
        let newest = &slices.newest().contents;
        let (list, _) = load_list(newest.list.k(), 0, source, budget)?;
        let mut leaders = Self::with_list(list, newest, budget)?;
        leaders.sum_closed(slices);
        Ok(leaders)
    }

    fn allocated(&self) -> usize {
        self.list.memory() + self.closed.memory()
    }

    fn relocate_parts(&mut self, defragmenter: &mut Defragmenter) {
        self.list.relocate(defragmenter);
        self.closed.relocate(defragmenter);
    }
}

pub(super) fn add(
    sliding: &mut Sliding<Keeper>,
    pairs: &[(&[u8], u32)],
    answer: &mut dyn FnMut(Expelled),
) {
    let (slices, Leaders { list, closed }) = sliding.for_writing();
    let (newest, older) = slices.for_adding();
    let older: smallvec::SmallVec<[_; 16]> = older.collect();
    Grid::visit(
        newest,
        |newest| &newest.grid,
        (pairs, |pair| pair.0),
        #[inline(always)]
        |newest, position, places| {
            let (item, weight) = pairs[position];
            if weight == 0 {
                return answer(None);
            }
            let recent = newest.count_in_cells(places.clone(), weight);
            newest.list.offer(item, recent);
            let estimate = recent.saturating_add(closed.get(places.fingerprint));
            // The totals go by the fingerprint alone, so a newcomer's count is looked up in full.
            let confirmed = || {
                let counts = older.iter().map(|slice| slice.estimate(places.clone()));
                counts.fold(recent, u32::saturating_add)
            };
            answer(list.offer_confirmed(item, estimate, confirmed).as_deref());
        },
    );
}
