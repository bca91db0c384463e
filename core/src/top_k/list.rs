//! The k leaders: a min-heap by count, and an index from an item to its place in the heap.
//!
//! Ties move through the heap as they do in RedisBloom, because clients' tests pin that order.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::memory::{Defragmenter, allocated_size};
use crate::{Error, Result};

/// A count of 0 marks an unused entry, which is not in the index.
#[derive(Clone, Copy)]
struct Node {
    count: u32,
    entry: u32,
}

struct Entry {
    item: Box<[u8]>,
    /// Its position in the heap.
    node: u32,
}

/// Invariant: `heap[entries[e].node].entry == e`, and no node's count exceeds its children's.
pub struct List {
    heap: Box<[Node]>,
    entries: Box<[Entry]>,
    index: HashTable<u32>,
    /// Randomly seeded. Nothing that is stored or answered depends on it.
    hasher: DefaultHashBuilder,
    /// What the items' own allocations are charged.
    item_memory: usize,
}

pub(super) fn filled<T>(len: u32, each: impl Fn(u32) -> T) -> Result<Box<[T]>> {
    let mut elements = Vec::new();
    elements.try_reserve_exact(len as usize).map_err(|_| Error::OutOfMemory)?;
    elements.extend((0..len).map(each));
    Ok(elements.into())
}

impl List {
    pub fn new(k: u32) -> Result<Self> {
        let mut index = HashTable::new();
        // Twice the entries, so that it clears out deleted ones in place and never grows.
        index.try_reserve(2 * k as usize, |_| 0).map_err(|_| Error::OutOfMemory)?;
        Ok(Self {
            heap: filled(k, |entry| Node { count: 0, entry })?,
            entries: filled(k, |node| Entry { item: Box::default(), node })?,
            index,
            hasher: DefaultHashBuilder::default(),
            item_memory: 0,
        })
    }

    pub fn clear(&mut self) {
        self.heap.iter_mut().for_each(|node| node.count = 0);
        self.entries.iter_mut().for_each(|entry| entry.item = Box::default());
        self.index.clear();
        self.item_memory = 0;
    }

    /// At least what an empty list is charged.
    pub fn memory_for(k: u32) -> usize {
        k as usize * (size_of::<Node>() + size_of::<Entry>() + 24) / 4 * 5
    }

    /// Takes records in heap order. RedisBloom's may hold an item twice or be out of order.
    pub fn from_records(records: Vec<(Box<[u8]>, u32)>) -> Result<Self> {
        let mut list = Self::new(records.len() as u32)?;
        for (entry, (item, count)) in records.into_iter().enumerate().filter(|(_, r)| r.1 > 0) {
            let entry = list.find(&item).unwrap_or_else(|| {
                list.assign(entry as u32, item);
                entry as u32
            });
            let node = &mut list.heap[entry as usize];
            node.count = node.count.max(count);
        }
        (0..list.heap.len()).rev().for_each(|node| list.sink(node, false));
        Ok(list)
    }

    #[inline]
    pub fn k(&self) -> u32 {
        self.heap.len() as u32
    }

    /// Every node's item and count, in heap order.
    pub fn records(&self) -> impl Iterator<Item = (&[u8], u32)> {
        self.heap.iter().map(|node| (&*self.entries[node.entry as usize].item, node.count))
    }

    /// The same, without the unused nodes.
    pub fn listed(&self) -> impl Iterator<Item = (&[u8], u32)> {
        self.records().filter(|&(_, count)| count > 0)
    }

    /// A list as long as this one, of the first of `ranked`, whose items all differ.
    pub fn refilled(&self, ranked: &[(&[u8], u32)]) -> Self {
        let mut list = Self::new(self.k()).expect("the memory for a list");
        for &(item, count) in ranked.iter().take(self.heap.len()) {
            list.offer(item, count);
        }
        list
    }

    /// Its own copy of an item.
    pub fn text(&self, item: &[u8]) -> Option<&[u8]> {
        self.find(item).map(|entry| &*self.entries[entry as usize].item)
    }

    #[inline(always)]
    fn hash(hasher: &DefaultHashBuilder, item: &[u8]) -> u64 {
        hasher.hash_one(item)
    }

    #[inline(always)]
    fn find(&self, item: &[u8]) -> Option<u32> {
        let is_it = |&entry: &u32| *self.entries[entry as usize].item == *item;
        self.index.find(Self::hash(&self.hasher, item), is_it).copied()
    }

    #[inline]
    pub fn contains(&self, item: &[u8]) -> bool {
        self.find(item).is_some()
    }

    /// Lists the item if its count is high enough, and gives the one that made way for it.
    #[inline(always)]
    pub fn offer(&mut self, item: &[u8], count: u32) -> Option<Box<[u8]>> {
        self.offer_confirmed(item, count, || count)
    }

    /// The same, but an item that is not listed yet goes by the count that `confirmed` gives.
    #[inline(always)]
    pub fn offer_confirmed(
        &mut self,
        item: &[u8],
        count: u32,
        confirmed: impl FnOnce() -> u32,
    ) -> Option<Box<[u8]>> {
        let least = self.heap[0].count.max(1);
        if count < least {
            return None;
        }
        let Some(entry) = self.find(item) else {
            let count = confirmed();
            return if count < least { None } else { self.replace_least(item, count) };
        };
        let node = self.entries[entry as usize].node as usize;
        // Estimates only err low, so the highest one seen is the best.
        self.heap[node].count = self.heap[node].count.max(count);
        self.sink(node, true);
        None
    }

    fn replace_least(&mut self, item: &[u8], count: u32) -> Option<Box<[u8]>> {
        let least = self.heap[0];
        let expelled = (least.count > 0).then(|| {
            let expelled = std::mem::take(&mut self.entries[least.entry as usize].item);
            let hash = Self::hash(&self.hasher, &expelled);
            if let Ok(indexed) = self.index.find_entry(hash, |&entry| entry == least.entry) {
                indexed.remove();
            }
            self.item_memory -= allocated_size(expelled.len());
            expelled
        });
        self.assign(least.entry, item.into());
        self.heap[0].count = count;
        self.sink(0, true);
        expelled
    }

    fn assign(&mut self, entry: u32, item: Box<[u8]>) {
        let hash = Self::hash(&self.hasher, &item);
        self.item_memory += allocated_size(item.len());
        self.entries[entry as usize].item = item;
        let rehash = |&entry: &u32| Self::hash(&self.hasher, &self.entries[entry as usize].item);
        self.index.insert_unique(hash, entry, rehash);
    }

    /// Moves a node down to its place. With `past_tie`, its first step may also pass an equal.
    #[inline(always)]
    fn sink(&mut self, mut at: usize, mut past_tie: bool) {
        let moving = self.heap[at];
        while let Some(left) = self.heap.get(2 * at + 1) {
            let is_right = self.heap.get(2 * at + 2).is_some_and(|right| right.count < left.count);
            let next = 2 * at + 1 + usize::from(is_right);
            let child = self.heap[next];
            if child.count > moving.count || (child.count == moving.count && !past_tie) {
                break;
            }
            self.put(at, child);
            (at, past_tie) = (next, false);
        }
        self.put(at, moving);
    }

    #[inline(always)]
    fn put(&mut self, at: usize, node: Node) {
        self.heap[at] = node;
        self.entries[node.entry as usize].node = at as u32;
    }

    #[inline]
    pub fn memory(&self) -> usize {
        let arrays =
            allocated_size(size_of_val(&*self.heap)) + allocated_size(size_of_val(&*self.entries));
        arrays + allocated_size(self.index.allocation_size()) + self.item_memory
    }

    pub fn relocate(&mut self, defragmenter: &mut Defragmenter) {
        defragmenter.slice(&mut self.heap);
        defragmenter.slice(&mut self.entries);
        self.entries.iter_mut().for_each(|entry| defragmenter.slice(&mut entry.item));
    }
}
