//! Building a filter in local memory on many threads.

use ironbloom_core::bloom::{SharedBloom, fill_together};

use crate::blueprint::Blueprint;
use crate::error::Result;
use crate::shards::{Shards, share_out};

/// A new filter that any number of threads add to. [`Blueprint::build_together`] lends it.
pub struct SharedShards<'a, 'bits>(&'a [SharedBloom<'bits>]);

impl SharedShards<'_, '_> {
    /// Adds items. It is fastest with some thousands at a time.
    pub fn insert_many(&self, items: &[impl AsRef<[u8]>]) {
        if let [only] = self.0 {
            return only.insert_many(items);
        }
        for share in share_out(items, self.0.len()) {
            self.0[share.shard].insert_many(&share.items);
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
    /// As [`fill_together`]: it does not grow, so [`is_full`](crate::Error::is_full) if it is too small.
    pub fn build_together(&self, fill: impl FnOnce(&SharedShards)) -> Result<Shards> {
        let options = self.shard_options()?;
        Shards::new(fill_together(options, self.shards, |shards| fill(&SharedShards(shards)))?)
    }
}
