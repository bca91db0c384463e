//! What a new filter is made from.

use std::fmt;

use ironbloom_core::bloom::BloomOptions;
use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::{Ceiling, Value};
use ironbloom_core::{Bloom, Error as CoreError, Layout};
use redis::{Cmd, cmd};

use crate::error::Result;
use crate::shards::{Shards, check_count};

/// What a new filter is made from. Start from [`new`](Self::new), and change what differs.
#[derive(Clone, Copy, PartialEq)]
pub struct Blueprint<'a> {
    /// Those of the whole filter, whose capacity the shards share. A server that is set to
    /// `bf-layout redisbloom` creates that layout, unless another option needs the native one.
    pub options: BloomOptions<'a>,
    /// The keys that it is spread over. With 1, it is an ordinary filter that any client can use.
    pub shards: usize,
}

impl<'a> Blueprint<'a> {
    /// One key, sized for `capacity` items at the rate `error`, which grows when it is full.
    pub fn new(capacity: u64, error: f64) -> Self {
        Self { options: BloomOptions::new(capacity, error), shards: 1 }
    }

    /// The options of each shard.
    pub fn shard_options(&self) -> Result<BloomOptions<'a>> {
        check_count(self.shards)?;
        if self.shards == 1 {
            return Ok(self.options);
        }
        // Shards fill unevenly. Hardly one in a million passes its share by five deviations.
        let share = self.options.capacity.div_ceil(self.shards as u64);
        Ok(BloomOptions { capacity: share + 5 * share.isqrt(), ..self.options })
    }

    /// An empty filter in local memory, to fill and then [upload](crate::Client::upload).
    pub fn build(&self) -> Result<Shards> {
        let options = self.shard_options()?;
        let shards = (0..self.shards).map(|_| Bloom::with_options(options));
        Shards::new(shards.collect::<Result<_, _>>()?)
    }

    /// The bytes that the filter takes until it grows. Nothing is allocated to find out.
    pub fn memory(&self) -> Result<u64> {
        // A filter asks its budget for all that it needs, before it allocates.
        let nothing = Ceiling { bytes: 0, limit: "" };
        match RawBloom::new(self.shard_options()?, &nothing) {
            Err(CoreError::OverLimit { needed, .. }) => Ok(needed as u64 * self.shards as u64),
            made => Ok(made?.memory() as u64 * self.shards as u64),
        }
    }

    /// The command that creates one shard. Where any layout will do, it leaves that to the server's
    /// `bf-layout`, since a replica may be running RedisBloom.
    pub(crate) fn reserve(&self, key: &[u8]) -> Result<Cmd> {
        let options = self.shard_options()?;
        let mut command = cmd("BF.RESERVE");
        command.arg(key).arg(options.error).arg(options.capacity);
        match options.nonscaling {
            true => command.arg("NONSCALING"),
            false => command.arg("EXPANSION").arg(options.expansion),
        };
        let needs_layout = options.layout != Layout::Native
            || options.window_seconds.is_some()
            || options.seed.is_some()
            || options.tightening.is_some();
        command
            .arg(needs_layout.then_some(("LAYOUT", options.layout.name())))
            .arg(options.window_seconds.map(|seconds| ("WINDOW", seconds)))
            .arg(options.norenew.then_some("NORENEW"))
            .arg(options.seed.map(|seed| ("SEED", seed)))
            .arg(options.tightening.map(|ratio| ("TIGHTENING", ratio)));
        Ok(command)
    }
}

impl fmt::Debug for Blueprint<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // The seed is a secret.
        let options = BloomOptions { seed: self.options.seed.map(|_| &[][..]), ..self.options };
        out.debug_struct("Blueprint")
            .field("options", &options)
            .field("shards", &self.shards)
            .finish()
    }
}
