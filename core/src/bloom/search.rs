//! Looking for items in a list of sub-filters, newest first, since that settles the most.

use arrayvec::ArrayVec;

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
    for (position, sub_filter) in sub_filters.iter().enumerate().rev() {
        let is_cached = batch::is_cached(sub_filter.bits.len(), sub_filters.len());
        if open.len() <= 2 * FEW && !is_cached && position < prefetched_from {
            open.iter().for_each(|item| prefetch(&sub_filters[..=position], hashes[item]));
            prefetched_from = (position + 1).saturating_sub(AHEAD);
        }

        // Most items end in the first round, so it is compiled by itself.
        let prober = sub_filter.prober();
        let mut passing = match is_cached || position >= prefetched_from {
            true => prober.test(hashes, open, 0),
            false => prober.prefetch_and_test(hashes, open, 0),
        };
        let mut round = 1;
        while round < prober.rounds && passing.len() > FEW {
            passing = match is_cached {
                true => prober.test(hashes, passing, round),
                false => prober.prefetch_and_test(hashes, passing, round),
            };
            round += 1;
        }

        if round == prober.rounds {
            open = open - passing;
        } else {
            for item in passing.iter() {
                if !is_cached {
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
    for sub_filter in sub_filters.iter().rev() {
        if sub_filter.prober().passes_from(hash, 0) {
            return true;
        }
    }
    false
}
