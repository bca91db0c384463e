//! Creating empty filters on the server.

use ironbloom_core::Layout;
use redis::cmd;

use crate::blueprint::Blueprint;
use crate::client::Client;
use crate::error::{Error, Result, text};
use crate::staging::{IfExists, Staging};

impl Client {
    /// Creates an empty filter. A sharded one appears with all of its shards or not at all.
    ///
    /// # Errors
    ///
    /// [`Error::Exists`] if the key is taken, or [`Error::NotAFilter`] if it would replace anything
    /// but a Bloom filter.
    pub fn create(
        &self,
        key: impl AsRef<[u8]>,
        blueprint: Blueprint,
        if_exists: IfExists,
    ) -> Result<()> {
        let name = key.as_ref();
        if blueprint.shards == 1 && if_exists == IfExists::Fail {
            return self.reserve(name, blueprint);
        }
        let mut staging = self.stage_filter(name, blueprint.shards, if_exists)?;
        for shard in 0..blueprint.shards {
            staging.write(shard, &blueprint.reserve(staging.key(shard))?)?;
        }
        staging.publish()
    }

    /// Creates an empty filter unless there is one, of whatever size. Tells whether it did.
    pub fn create_if_missing(&self, key: impl AsRef<[u8]>, blueprint: Blueprint) -> Result<bool> {
        match self.create(&key, blueprint, IfExists::Fail) {
            Err(Error::Exists(_)) => self.placement(key).map(|_| false),
            created => created.map(|()| true),
        }
    }

    /// The layout that the server of `key` gives new filters. Build one that is to be uploaded alike.
    pub fn default_layout(&self, key: impl AsRef<[u8]>) -> Result<Layout> {
        // Few users may run `CONFIG GET`, and Redis 6.2 would not know the setting.
        let mut trial = Staging::new(self, key, 1, IfExists::Replace)?;
        trial.write(0, &Blueprint::new(1, 0.1).reserve(trial.key(0))?)?;
        let key = trial.key(0);
        let (name,): (String,) = self.read(key, cmd("BF.INFO").arg(key).arg("LAYOUT"))?;
        Layout::named(&name).ok_or(Error::Protocol(name))
    }

    /// Creates one shard, or an ordinary filter.
    pub(crate) fn reserve(&self, key: &[u8], blueprint: Blueprint) -> Result<()> {
        self.read(key, &blueprint.reserve(key)?).map_err(|error| {
            let is_taken =
                error.is_wrong_type() || error == Error::Server("ERR item exists".into());
            if is_taken { Error::Exists(text(key)) } else { error }
        })
    }

    /// A mistyped key must not cost its owner a value of another type.
    pub(crate) fn stage_filter(
        &self,
        name: &[u8],
        shards: usize,
        if_exists: IfExists,
    ) -> Result<Staging> {
        if if_exists == IfExists::Replace
            && let Err(error) = self.expected_placement(name)
            // A half-loaded filter answers so, and may be replaced.
            && error.code() != Some("ERR")
        {
            return Err(error);
        }
        Staging::new(self, name, shards, if_exists)
    }
}
