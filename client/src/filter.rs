//! A Bloom filter on the server, as an application uses it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::client::Client;
use crate::error::{Result, text};
use crate::mirror::{Mirror, Terms};
use crate::remote::{Operation, Remote};

/// A mirror answers this many items under one lock, so that a long batch does not hold up its poll.
const MIRROR_BATCH: usize = 4096;

/// How a filter's lookups are answered. The default asks the server, and trusts what it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenOptions {
    /// Keeps a mirror in local memory. It has every add that the server acknowledged longer ago than
    /// this, and those made through this [`Filter`] at once. When it cannot be sure of that, a
    /// lookup asks the server.
    pub max_lag: Option<Duration>,
    /// Lookups give [`Error::Unconfirmed`](crate::Error::Unconfirmed) unless the filter has been
    /// [filled](Filter::fill), and can have lost nothing since. It may be missing when it is opened.
    pub confirmed: bool,
}

/// A Bloom filter on the server, ordinary or sharded. It follows its key when that is replaced.
///
/// A mirror's thread ends when the filter is dropped. Share one between threads, as in an `Arc`.
pub struct Filter {
    pub(crate) remote: Remote,
    mirror: Option<Mirror>,
    options: OpenOptions,
}

impl Client {
    /// Opens a filter whose lookups ask the server.
    ///
    /// # Errors
    ///
    /// [`Error::Missing`](crate::Error::Missing) if there is none. It is never created by an add.
    pub fn open(&self, key: impl AsRef<[u8]>) -> Result<Filter> {
        self.open_with(key, OpenOptions::default())
    }

    /// Opens a filter with a mirror, which it downloads first, or with confirmed lookups, or both.
    pub fn open_with(&self, key: impl AsRef<[u8]>, options: OpenOptions) -> Result<Filter> {
        let name = key.as_ref();
        let placement = Arc::new(match options.confirmed {
            true => self.expected_placement(name)?,
            false => self.placement(name)?,
        });
        let mirror = options.max_lag.map(|max_lag| {
            let terms = Terms { name: name.into(), max_lag, needs_confirmation: options.confirmed };
            Mirror::open(self, terms, placement.clone())
        });
        let remote = Remote::new(self.clone(), name, placement);
        Ok(Filter { remote, mirror: mirror.transpose()?, options })
    }
}

impl Filter {
    /// Its key.
    pub fn key(&self) -> &[u8] {
        &self.remote.name
    }

    /// The client that opened it.
    pub fn client(&self) -> &Client {
        &self.remote.client
    }

    fn lookup(&self) -> Operation {
        match self.options {
            OpenOptions { confirmed: true, .. } => Operation::ConfirmedLookup,
            OpenOptions { max_lag: Some(_), .. } => Operation::LookupOnPrimary,
            _ => Operation::Lookup,
        }
    }

    /// Whether the item may have been added. `false` is certain.
    #[inline]
    pub fn contains(&self, item: impl AsRef<[u8]>) -> Result<bool> {
        match self.try_contains(&item) {
            Some(answer) => Ok(answer),
            None => Ok(self.look_up_batch(&[item.as_ref()])?[0]),
        }
    }

    /// The same without ever waiting. Nothing means that [`contains`](Self::contains) must be
    /// asked: there is no mirror, it cannot be sure, or it is being updated just now.
    #[inline]
    pub fn try_contains(&self, item: impl AsRef<[u8]>) -> Option<bool> {
        self.mirror.as_ref()?.try_read()?.contains(item.as_ref())
    }

    /// [`contains`](Self::contains) for each item, many times as fast.
    pub fn contains_many(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Vec<bool>> {
        let (mut items, mut found) = (items.into_iter().fuse(), Vec::new());
        loop {
            let batch = match self.is_mirrored() {
                true => items.by_ref().take(MIRROR_BATCH).collect(),
                false => self.remote.next_batch(&mut items),
            };
            if batch.is_empty() {
                return Ok(found);
            }
            found.extend(self.look_up_batch(&batch)?);
        }
    }

    /// [`try_contains`](Self::try_contains) for all of the items, or for none.
    pub fn try_contains_many(&self, items: &[impl AsRef<[u8]>]) -> Option<Vec<bool>> {
        let (mirror, mut found) = (self.mirror.as_ref()?, Vec::with_capacity(items.len()));
        for batch in items.chunks(MIRROR_BATCH) {
            found.extend(mirror.try_read()?.contains_many(batch)?);
        }
        Some(found)
    }

    fn look_up_batch(&self, batch: &[impl AsRef<[u8]>]) -> Result<Vec<bool>> {
        let mirrored = self.mirror.as_ref().and_then(|mirror| mirror.read().contains_many(batch));
        mirrored.map_or_else(|| self.remote.run(self.lookup(), batch), Ok)
    }

    /// Whether a mirror is answering its lookups just now.
    pub fn is_mirrored(&self) -> bool {
        self.mirror.as_ref().is_some_and(|mirror| mirror.read().has_lease())
    }

    /// Adds an item, and tells whether it was new. A false positive makes a new item seem known,
    /// and so may a connection that breaks, since the add is then sent again.
    ///
    /// # Errors
    ///
    /// An add that fails may leave the filter confirmed without the item. Unless the error is
    /// [`Error::Missing`](crate::Error::Missing), repeat it or [delete](Client::delete) the filter.
    pub fn add(&self, item: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.add_batch(&[item])?[0])
    }

    /// Adds items, and tells whether each was new. After an error, any of them may have gone in.
    pub fn add_many(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Vec<bool>> {
        let mut are_new = Vec::new();
        self.add_batches(items, |answers| are_new.extend(answers))?;
        Ok(are_new)
    }

    /// Adds a stream of any length in constant memory, and tells how many items were new.
    pub fn add_all(&self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<u64> {
        let mut new = 0;
        self.add_batches(items, |answers| new += answers.into_iter().map(u64::from).sum::<u64>())?;
        Ok(new)
    }

    fn add_batches(
        &self,
        items: impl IntoIterator<Item: AsRef<[u8]>>,
        mut answer: impl FnMut(Vec<bool>),
    ) -> Result<()> {
        let mut items = items.into_iter().fuse();
        while let batch @ [_, ..] = &self.remote.next_batch(&mut items)[..] {
            answer(self.add_batch(batch)?);
        }
        Ok(())
    }

    fn add_batch(&self, batch: &[impl AsRef<[u8]>]) -> Result<Vec<bool>> {
        let outcome = self.remote.run(Operation::Add, batch);
        match (&self.mirror, &outcome) {
            (None, _) => {}
            (Some(mirror), Ok(_)) => mirror.write().remember_own(batch),
            // Some may have gone in, or the filter may have lost its confirmation.
            (Some(mirror), Err(_)) => mirror.write().await_next_poll(),
        }
        outcome
    }

    /// Asks the server how many adds answered "new", less those that have expired.
    pub fn count(&self) -> Result<u64> {
        let placement = self.client().placement(self.key())?;
        Ok(self.client().info::<u64>(&placement, "ITEMS")?.iter().sum())
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut out = out.debug_struct("Filter");
        out.field("client", self.client()).field("key", &text(self.key()));
        out.field("options", &self.options).finish()
    }
}
