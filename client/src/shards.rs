//! Which shard an item belongs to, and a set of shards in local memory.

use std::ops::{Deref, DerefMut};

use ironbloom_core::Bloom;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::{Error, Result};

/// A filter has no more shards than a cluster has slots.
pub const MAX_SHARDS: usize = 16_384;
/// "shard" in ASCII. With the filters' own hash, a shard's items would crowd into some of its bits.
const SEED: u64 = 0x0073_6861_7264;

#[inline]
pub(crate) fn shard_hash(item: &[u8]) -> u64 {
    xxh3_64_with_seed(item, SEED)
}

/// The shard that holds `item`, of `shards` in all. Stored filters depend on it.
///
/// ```
/// assert_eq!(ironbloom_client::shard_of(b"ada", 1), 0);
/// assert!(ironbloom_client::shard_of(b"ada", 16) < 16);
/// ```
#[inline]
pub fn shard_of(item: &[u8], shards: usize) -> usize {
    if shards <= 1 { 0 } else { (shard_hash(item) % shards as u64) as usize }
}

pub(crate) fn check_count(shards: usize) -> Result<()> {
    match shards {
        1..=MAX_SHARDS => Ok(()),
        _ => Err(Error::Invalid(format!("the number of shards must be from 1 to {MAX_SHARDS}"))),
    }
}

/// The items of a batch that belong to one shard, and their places in the batch.
#[derive(Clone, Default)]
pub(crate) struct Share<'a> {
    pub shard: usize,
    pub items: Vec<&'a [u8]>,
    places: Vec<usize>,
}

impl Share<'_> {
    /// Puts the answers to these items in their places among the batch's.
    pub fn scatter(&self, own: impl IntoIterator<Item = bool>, answers: &mut [bool]) {
        self.places.iter().zip(own).for_each(|(&place, answer)| answers[place] = answer);
    }
}

/// A share for each shard that has any of the items. Each keeps their order.
pub(crate) fn share_out<T: AsRef<[u8]>>(items: &[T], shards: usize) -> Vec<Share<'_>> {
    // A few items among many shards should not pay for a share in each.
    let (mut shares, mut share_of) = (Vec::<Share>::new(), vec![u16::MAX; shards]);
    let expected = items.len().div_ceil(shards);
    for (place, item) in items.iter().map(AsRef::as_ref).enumerate() {
        let shard = shard_of(item, shards);
        if share_of[shard] == u16::MAX {
            share_of[shard] = shares.len() as u16;
            let (items, places) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
            shares.push(Share { shard, items, places });
        }
        let share = &mut shares[usize::from(share_of[shard])];
        share.items.push(item);
        share.places.push(place);
    }
    shares
}

/// A filter in local memory, as one [`Bloom`] for each shard. It derefs to a slice of them.
///
/// ```
/// use ironbloom_client::Blueprint;
///
/// let mut local = Blueprint { shards: 4, ..Blueprint::new(10_000, 0.001) }.build()?;
/// local.insert_many(&["ada", "grace"])?;
/// assert_eq!(local.contains_many(&["ada", "alan"]), [true, false]);
/// assert_eq!(local.len(), 4);
/// # Ok::<(), ironbloom_client::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shards(Vec<Bloom>);

impl Shards {
    /// Takes filters in which each item is in the one that [`shard_of`] names.
    pub fn new(shards: Vec<Bloom>) -> Result<Self> {
        check_count(shards.len()).map(|()| Self(shards))
    }

    /// Adds items, and tells whether each was new.
    pub fn insert_many(&mut self, items: &[impl AsRef<[u8]>]) -> Result<Vec<bool>> {
        let mut are_new = vec![false; items.len()];
        for share in share_out(items, self.len()) {
            share.scatter(self[share.shard].insert_many(&share.items)?, &mut are_new);
        }
        Ok(are_new)
    }

    /// Whether the item may have been added.
    pub fn contains(&self, item: impl AsRef<[u8]>) -> bool {
        self[shard_of(item.as_ref(), self.len())].contains(item)
    }

    /// The same for each item, several times as fast.
    pub fn contains_many(&self, items: &[impl AsRef<[u8]>]) -> Vec<bool> {
        if let [only] = &self.0[..] {
            return only.contains_many(items);
        }
        let mut found = vec![false; items.len()];
        for share in share_out(items, self.len()) {
            share.scatter(self[share.shard].contains_many(&share.items), &mut found);
        }
        found
    }
}

impl From<Bloom> for Shards {
    fn from(only: Bloom) -> Self {
        Self(vec![only])
    }
}

impl Deref for Shards {
    type Target = [Bloom];

    fn deref(&self) -> &[Bloom] {
        &self.0
    }
}

impl DerefMut for Shards {
    fn deref_mut(&mut self) -> &mut [Bloom] {
        &mut self.0
    }
}
