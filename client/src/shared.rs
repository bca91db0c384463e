//! Building a filter in local memory on many threads.

use std::sync::{Mutex, PoisonError};

use ironbloom_core::Layout;
use ironbloom_core::bloom::{SharedBloom, fill_together};

use crate::blueprint::Blueprint;
use crate::error::Result;
use crate::shards::{Shards, share_out};

/// A new filter that any number of threads add to. [`Blueprint::build_together`] lends it.
pub struct SharedShards<'a, 'bits>(Sharing<'a, 'bits>);

enum Sharing<'a, 'bits> {
    AtOnce(&'a [SharedBloom<'bits>]),
    /// The filter, or its first failure.
    InTurns(&'a Mutex<Result<Shards>>),
}

impl SharedShards<'_, '_> {
    /// Adds items. It is fastest with some thousands at a time.
    pub fn insert_many(&self, items: &[impl AsRef<[u8]>]) {
        match self.0 {
            Sharing::AtOnce([only]) => only.insert_many(items),
            Sharing::AtOnce(shards) => {
                for share in share_out(items, shards.len()) {
                    shards[share.shard].insert_many(&share.items);
                }
            }
            Sharing::InTurns(filter) => {
                let mut filter = filter.lock().unwrap_or_else(PoisonError::into_inner);
                if let Ok(shards) = &mut *filter
                    && let Err(error) = shards.insert_many(items)
                {
                    *filter = Err(error);
                }
            }
        }
    }
}

impl Blueprint<'_> {
    /// A filter in local memory, with all that `fill` and its threads add to it.
    ///
    /// ```
    /// use ironbloom_client::Blueprint;
    ///
    /// let local = Blueprint { shards: 4, ..Blueprint::new(1000, 0.001) }.build_together(|filter| {
    ///     std::thread::scope(|threads| {
    ///         threads.spawn(|| filter.insert_many(&["ada"]));
    ///         threads.spawn(|| filter.insert_many(&["grace"]));
    ///     });
    /// })?;
    /// assert_eq!(local.contains_many(&["ada", "grace", "alan"]), [true, true, false]);
    /// # Ok::<(), ironbloom_client::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A native filter without a window does not grow meanwhile, so
    /// [`is_full`](crate::Error::is_full) if it is too small. In any other, the threads take turns.
    pub fn build_together(&self, fill: impl FnOnce(&SharedShards)) -> Result<Shards> {
        let options = self.shard_options()?;
        if options.layout == Layout::Native && options.window_seconds.is_none() {
            let lend = |shards: &[SharedBloom]| fill(&SharedShards(Sharing::AtOnce(shards)));
            return Shards::new(fill_together(options, self.shards, lend)?);
        }
        let filter = Mutex::new(Ok(self.build()?));
        fill(&SharedShards(Sharing::InTurns(&filter)));
        filter.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
