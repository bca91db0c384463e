//! The leaders of several sketches together.
//!
//! Summing their lists would miss what an item got where it was not listed. So the lists only name
//! the candidates, and each is then counted in every sketch's cells.

use std::cell::LazyCell;
use std::cmp::Reverse;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::keeper::Keeper;
use super::list::List;
use crate::kernel::grid::fingerprint;

/// Each item on a list of `parts` or among `others`, with its count in all of `parts`, highest
/// first. The order of ties depends only on what the sketches save.
pub(super) fn ranked<'a>(parts: &[&'a Keeper], others: &[&'a List]) -> Vec<(&'a [u8], u32)> {
    let (mut items, mut positions) = (Vec::new(), HashMap::new());
    let lists = parts.iter().map(|part| &part.list).chain(others.iter().copied());
    for (item, _) in lists.flat_map(List::listed) {
        positions.entry(item).or_insert_with(|| {
            items.push(item);
            items.len() - 1
        });
    }

    let by_fingerprint = LazyCell::new(|| positions_by_fingerprint(&items));
    let mut totals = vec![0_u32; items.len()];
    for part in parts {
        let list: Vec<_> =
            part.list.listed().map(|(item, count)| (positions[item], count)).collect();
        // With many parts, asking each for every item would take time by the square of their number.
        let asked = match items.len() <= part.cells().len() {
            true => (0..items.len()).collect(),
            false => known_to(part, &list, &by_fingerprint),
        };
        let asked_items: Vec<_> = asked.iter().map(|&position| items[position]).collect();
        let mut counts = vec![0; asked.len()];
        part.count(&asked_items, &mut counts, |_| 0);
        // A list remembers a count that has been worn down in the cells.
        for (position, listed) in list {
            let count = &mut counts[asked.partition_point(|&other| other < position)];
            *count = listed.max(*count);
        }
        for (position, count) in asked.into_iter().zip(counts) {
            totals[position] = totals[position].saturating_add(count);
        }
    }
    let mut ranked: Vec<_> = items.iter().copied().zip(totals).filter(|pair| pair.1 > 0).collect();
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    ranked
}

type ByFingerprint = HashMap<u32, SmallVec<[usize; 1]>>;

fn positions_by_fingerprint(items: &[&[u8]]) -> ByFingerprint {
    let mut positions = ByFingerprint::with_capacity(items.len());
    for (position, item) in items.iter().enumerate() {
        positions.entry(fingerprint(item)).or_default().push(position);
    }
    positions
}

/// The positions of the items that `part` lists or may have a cell for, in ascending order.
fn known_to(part: &Keeper, list: &[(usize, u32)], by_fingerprint: &ByFingerprint) -> Vec<usize> {
    let used = part.cells().filter(|&(_, count)| count > 0);
    let in_cells = used.filter_map(|(owner, _)| by_fingerprint.get(&owner)).flatten().copied();
    let mut known: Vec<_> = in_cells.chain(list.iter().map(|&(position, _)| position)).collect();
    known.sort_unstable();
    known.dedup();
    known
}
