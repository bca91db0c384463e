//! The leaders of several sketches together.
//!
//! Summing their lists would miss what an item got where it was not listed. So the lists only name
//! the candidates, and each is then counted in every sketch's cells.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::keeper::Keeper;
use super::list::List;

/// Each item on a list of `parts` or among `others`, with its count in all of `parts`, highest
/// first. The order of ties depends only on what the sketches save.
pub(super) fn ranked<'a>(parts: &[&'a Keeper], others: &[&'a List]) -> Vec<(&'a [u8], u32)> {
    let (mut items, mut positions) = (Vec::new(), HashMap::new());
    let mut listed_in = |list: &'a List| -> Vec<(usize, u32)> {
        let position = |(item, count)| {
            let position = *positions.entry(item).or_insert(items.len());
            if position == items.len() {
                items.push(item);
            }
            (position, count)
        };
        list.listed().map(position).collect()
    };
    let lists: Vec<_> = parts.iter().map(|part| listed_in(&part.list)).collect();
    others.iter().for_each(|list| _ = listed_in(list));

    let (mut totals, mut counts) = (vec![0_u32; items.len()], vec![0; items.len()]);
    for (part, list) in parts.iter().zip(lists) {
        part.count(&items, &mut counts, |_| 0);
        // A list remembers a count that has been worn down in the cells.
        for (position, count) in list {
            counts[position] = counts[position].max(count);
        }
        for (total, &count) in totals.iter_mut().zip(&counts) {
            *total = total.saturating_add(count);
        }
    }
    let mut ranked: Vec<_> = items.into_iter().zip(totals).filter(|pair| pair.1 > 0).collect();
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    ranked
}
