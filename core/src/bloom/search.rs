//! Looking for items in a list of sub-filters, newest first, since that settles the most.

use arrayvec::ArrayVec;

use super::prober::Spots;
use super::shape::{Probe, Shape};
use super::sub_filter::SubFilter;
use crate::kernel::batch::{self, BLOCK};
use crate::kernel::hash::Hash;
use crate::kernel::selection::Selection;

/// This few items cannot keep memory busy, so they do not wait for it round by round.
const FEW: usize = 6;
/// The sub-filters whose accesses a few items start all at once.
const AHEAD: usize = 16;
/// The rounds that are prefetched for an item that has passed its first ones.
const LATER_ROUNDS: u32 = 4;

/// A pass of fewer accesses than this mostly waits for the first.
const SHORTEST_PASS: usize = 64;
/// The lines of a longer one would not all stay in the L1 cache.
const LONGEST_PASS: usize = 4 * BLOCK;

/// An item that has passed a sub-filter's first rounds, and whose next ones are on their way.
struct Candidate<'a, S> {
    item: usize,
    sub_filter: &'a SubFilter<S>,
    round: u32,
}

/// The open items that any of the sub-filters has.
#[inline(always)]
pub(super) fn find<S: Shape>(
    sub_filters: &[SubFilter<S>],
    hashes: &[Hash; BLOCK],
    all: Selection,
) -> Selection {
    let (mut open, mut prefetched_from) = (all, sub_filters.len());
    let mut candidates = ArrayVec::<Candidate<S>, { 4 * FEW }>::new();
    let spots = &mut Spots::<S::Probe, false>::new();
    let is_cached =
        |position: usize| batch::is_cached(sub_filters[position].bits.len(), sub_filters.len());
    for (position, sub_filter) in sub_filters.iter().enumerate().rev() {
        let is_here_cached = is_cached(position);
        if open.len() <= 2 * FEW && !is_here_cached && position < prefetched_from {
            open.iter().for_each(|item| prefetch(&sub_filters[..=position], hashes[item]));
            prefetched_from = (position + 1).saturating_sub(AHEAD);
        }

        // Most items end in the first round, so it is compiled by itself.
        let prober = sub_filter.prober();
        let mut passing = if is_here_cached || position >= prefetched_from {
            prober.test(hashes, open, 0)
        } else {
            prober.locate_and_prefetch(hashes, open, 0..1, spots);
            prober.test_located(open, 1, spots)
        };

        let (mut round, mut before) = (1, open.len());
        while round < prober.rounds && passing.len() > FEW {
            let step =
                if is_here_cached { 1 } else { rounds_at_once::<S>(round, before, passing.len()) };
            let rounds = round..prober.rounds.min(round + step);
            (round, before) = (rounds.end, passing.len());
            passing = if is_here_cached {
                prober.test(hashes, passing, rounds.start)
            } else if rounds.len() == 1 {
                // The same as below, but with a constant length the inner loops compile away.
                prober.locate_and_prefetch(hashes, passing, rounds.start..rounds.start + 1, spots);
                prober.test_located(passing, 1, spots)
            } else {
                prober.locate_and_prefetch(hashes, passing, rounds.clone(), spots);
                if round == prober.rounds
                    && position > 0
                    && position <= prefetched_from
                    && !is_cached(position - 1)
                {
                    // The items that have failed here need not wait for the others.
                    let next = sub_filters[position - 1].prober();
                    (open - passing).each(
                        #[inline(always)]
                        |item| next.prefetch(hashes[item], 0..1),
                    );
                    prefetched_from = position - 1;
                }
                prober.test_located(passing, rounds.len() as u32, spots)
            };
        }

        if round == prober.rounds {
            open = open - passing;
        } else {
            for item in passing.iter() {
                if !is_here_cached {
                    prober.prefetch(hashes[item], round..round + LATER_ROUNDS);
                }
                candidates.push(Candidate { item, sub_filter, round });
            }
        }
        if candidates.remaining_capacity() < FEW {
            open = open - confirmed(&mut candidates, hashes);
        }
        if open.is_empty() {
            return all;
        }
    }
    (all - open) | confirmed(&mut candidates, hashes)
}

/// How many rounds the next pass takes, when `passing` of the items `before` got as far as `round`.
#[inline(always)]
fn rounds_at_once<S: Shape>(round: u32, before: usize, passing: usize) -> u32 {
    // Items that are present will need every round. Others are worth weeding out first.
    let are_present = 8 * passing >= 7 * before || round >= S::Probe::WEEDING_ROUNDS;
    let accesses = if are_present { LONGEST_PASS } else { SHORTEST_PASS };
    (accesses / passing).max(1) as u32
}

/// Takes the candidates through their remaining rounds.
#[inline(always)]
fn confirmed<S: Shape, const N: usize>(
    candidates: &mut ArrayVec<Candidate<S>, N>,
    hashes: &[Hash; BLOCK],
) -> Selection {
    let mut found = Selection::NONE;
    for &Candidate { item, sub_filter, round } in &*candidates {
        if sub_filter.prober().passes_from(hashes[item % BLOCK], round) {
            found = found | Selection::only(item);
        }
    }
    candidates.clear();
    found
}

/// Starts an item's first accesses in the newest sub-filters that the cache cannot hold.
#[inline(always)]
fn prefetch<S: Shape>(sub_filters: &[SubFilter<S>], hash: Hash) {
    for sub_filter in sub_filters.iter().rev().take(AHEAD) {
        if batch::is_cached(sub_filter.bits.len(), sub_filters.len()) {
            break;
        }
        sub_filter.prober().prefetch(hash, 0..S::Probe::EAGER_ROUNDS);
    }
}

/// A single item has nothing to overlap with, so it starts its own accesses all at once.
#[inline(always)]
pub(super) fn find_one<S: Shape>(sub_filters: &[SubFilter<S>], hash: Hash) -> bool {
    if sub_filters.len() > 1 {
        prefetch(sub_filters, hash);
    }
    for (position, sub_filter) in sub_filters.iter().enumerate().rev() {
        if let Some(later) = position.checked_sub(AHEAD).map(|later| &sub_filters[later])
            && !batch::is_cached(later.bits.len(), sub_filters.len())
        {
            later.prober().prefetch(hash, 0..S::Probe::EAGER_ROUNDS);
        }
        if sub_filter.prober().passes_from(hash, 0) {
            return true;
        }
    }
    false
}
