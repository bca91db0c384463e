//! Copying a filter from the server into local memory.

use std::ops::ControlFlow;

use ironbloom_core::Bloom;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::chunks::{self, Chunked, Partial};
use ironbloom_core::embedding::{Plain, SystemMemory};

use crate::client::Client;
use crate::error::{Error, Result, text};
use crate::kind::Kind;
use crate::placement::Placement;
use crate::progress::{Progress, Watcher};
use crate::shards::Shards;

/// A filter that is replaced during this many downloads in a row is given up on.
const ATTEMPTS: usize = 3;

/// One key's dump, taken a chunk at a time.
pub(crate) struct Download<T = RawBloom> {
    cursor: u64,
    partial: Option<Partial<T>>,
}

impl<T> Default for Download<T> {
    fn default() -> Self {
        Self { cursor: 0, partial: None }
    }
}

impl<T: Chunked> Download<T> {
    /// Goes on with a dump that has given this cursor and this header.
    pub fn after_header(cursor: u64, header: &[u8]) -> Result<Self> {
        Ok(Self { cursor, partial: Some(Partial::begin(header, &SystemMemory)?) })
    }

    /// Fetches the next chunk. Gives its size, and the filter if that was the last.
    pub fn advance(&mut self, client: &Client, key: &[u8]) -> Result<(usize, Option<T>)> {
        let changed = || Error::Changed(text(key));
        let reply = client.read(key, Kind::of::<T>().command("SCANDUMP").arg(key).arg(self.cursor));
        let (cursor, chunk): (u64, Vec<u8>) = reply.map_err(|error| {
            if error.to_string().ends_with(&chunks::changed().to_string()) {
                changed()
            } else {
                error
            }
        })?;
        match &mut self.partial {
            _ if cursor == 0 => return Err(changed()),
            None => self.partial = Some(Partial::begin(&chunk, &SystemMemory)?),
            Some(partial) => partial.receive(cursor, &chunk, false)?,
        }
        self.cursor = cursor;
        let mut whole = self.partial.take_if(|partial| partial.is_complete()).map(Partial::finish);
        if let Some(filter) = &mut whole {
            filter.recount();
        }
        Ok((chunk.len(), whole))
    }
}

/// Takes one key's dump to its end, telling `watcher` after each chunk.
pub(crate) fn download_whole<T: Chunked>(
    client: &Client,
    key: &[u8],
    progress: &mut Progress,
    watcher: Watcher,
) -> Result<T> {
    let mut download = Download::default();
    loop {
        let (bytes, whole) = download.advance(client, key)?;
        progress.advance(bytes, watcher)?;
        if let Some(filter) = whole {
            return Ok(filter);
        }
    }
}

impl Client {
    /// Copies a filter, which may be taking writes. The copy has every item that was there when the
    /// call began. An ordinary filter comes as one shard.
    pub fn download(&self, key: impl AsRef<[u8]>) -> Result<Shards> {
        self.download_with(key, |_| ControlFlow::Continue(()))
    }

    /// The same, telling `watcher` after each part. It may say to stop.
    pub fn download_with(
        &self,
        key: impl AsRef<[u8]>,
        mut watcher: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Shards> {
        let (client, mut attempts) = (self.detached(), 1);
        loop {
            let placement = client.placement(&key)?;
            match client.download_shards(&placement, &mut watcher) {
                Err(error) if placement.is_doubted_by(&error) && attempts < ATTEMPTS => {
                    attempts += 1
                }
                outcome => return outcome,
            }
        }
    }

    fn download_shards(&self, placement: &Placement, watcher: Watcher) -> Result<Shards> {
        let mut progress =
            Progress { done: 0, total: self.info::<u64>(placement, "SIZE")?.iter().sum() };
        let mut shards = Vec::new();
        for (shard, key) in placement.keys().iter().enumerate() {
            let filter = download_whole(self, key, &mut progress, watcher);
            shards.push(Bloom::from_raw(filter.map_err(|error| placement.explain(shard, error))?));
        }
        Shards::new(shards)
    }
}
