//! Putting a filter from local memory on the server.

use std::borrow::Borrow;
use std::ops::ControlFlow;

use ironbloom_core::Bloom;
use ironbloom_core::embedding::Plain;
use ironbloom_core::embedding::chunks::{Chunked, Dump, dump_all, is_header};

use crate::client::Client;
use crate::error::Result;
use crate::kind::Kind;
use crate::progress::{Progress, Watcher};
use crate::staging::{IfExists, Staging};

/// The server takes this many bytes in a fraction of a millisecond.
pub(crate) const PART_BYTES: usize = 256 << 10;
/// The least that `proto-max-bulk-len` can be.
const LOWEST_ARGUMENT_LIMIT: usize = 1 << 20;

impl Client {
    /// Puts a filter on the server, where it appears whole or not at all. `shards` is one [`Bloom`]
    /// for an ordinary filter, or [`Shards`](crate::Shards).
    ///
    /// ```
    /// use ironbloom_client::{Bloom, IfExists};
    ///
    /// # let server = ironbloom_tests::Server::start();
    /// # let client = ironbloom_client::Client::connect(&server.url())?;
    /// let mut local = Bloom::new(1_000_000, 0.001)?;
    /// local.insert("ada")?;
    /// client.upload("users", &[local], IfExists::Replace)?;
    /// assert!(client.download("users")?.contains("ada"));
    /// # Ok::<(), ironbloom_client::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`create`](Self::create).
    pub fn upload(
        &self,
        key: impl AsRef<[u8]>,
        shards: &[impl Borrow<Bloom>],
        if_exists: IfExists,
    ) -> Result<()> {
        self.upload_with(key, shards, if_exists, |_| ControlFlow::Continue(()))
    }

    /// The same, telling `watcher` after each part. If that says to stop, nothing has changed.
    pub fn upload_with(
        &self,
        key: impl AsRef<[u8]>,
        shards: &[impl Borrow<Bloom>],
        if_exists: IfExists,
        mut watcher: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let staging = self.stage_filter(key.as_ref(), shards.len(), if_exists)?;
        let filters: Vec<_> = shards.iter().map(|shard| shard.borrow().as_raw()).collect();
        upload(staging, &filters, &mut watcher)
    }
}

/// Sends a filter of either kind to each of the temporary keys, and publishes them.
pub(crate) fn upload<T: Chunked>(staging: Staging, filters: &[&T], watcher: Watcher) -> Result<()> {
    let total = filters.iter().map(|&filter| Dump::begin(filter).total() as u64).sum();
    let progress = Progress { done: 0, total };
    let mut upload = Upload { kind: Kind::of::<T>(), staging, progress, watcher };
    for (shard, &filter) in filters.iter().enumerate() {
        let mut outcome = Ok(());
        dump_all(filter, |cursor, chunk| {
            if outcome.is_ok() {
                outcome = upload.send_chunk(shard, cursor, chunk);
            }
        });
        outcome?;
    }
    upload.staging.publish()
}

struct Upload<'a> {
    kind: Kind,
    staging: Staging,
    progress: Progress,
    watcher: Watcher<'a>,
}

impl Upload<'_> {
    fn send_chunk(&mut self, shard: usize, cursor: u64, chunk: &[u8]) -> Result<()> {
        if is_header(cursor, chunk) {
            return self.load(shard, cursor, chunk);
        }
        // A cursor counts the bytes up to its chunk's end, so a chunk can be cut anywhere.
        let mut cursor = cursor - chunk.len() as u64;
        // But a native cuckoo filter's may end in whole records, and any server takes it uncut.
        let may_have_records = self.kind == Kind::Cuckoo && chunk.len() <= LOWEST_ARGUMENT_LIMIT;
        for part in chunk.chunks(if may_have_records { usize::MAX } else { PART_BYTES }) {
            cursor += part.len() as u64;
            self.load(shard, cursor, part)?;
            self.progress.advance(part.len(), self.watcher)?;
        }
        Ok(())
    }

    fn load(&mut self, shard: usize, cursor: u64, data: &[u8]) -> Result<()> {
        let command = self
            .kind
            .command("LOADCHUNK")
            .arg(self.staging.key(shard))
            .arg(cursor)
            .arg(data)
            .take();
        self.staging.write(shard, &command).map(drop)
    }
}
