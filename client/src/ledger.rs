//! Deleting the shards that a filter's key no longer names.
//!
//! No step spans a cluster's nodes, so shards lose their TTL a moment before they are published, and
//! are deleted a moment after they are replaced. A kill in between would leave them for good, and so
//! would a `DEL` of the manifest. Hence the ledger, a set of manifests beside the filter's key.
//!
//! Invariant: shards without a TTL are in the ledger. Whoever publishes or deletes the key sweeps it.

use redis::{Value, cmd};

use crate::client::Client;
use crate::error::Result;
use crate::placement::Placement;
use crate::routing::slot_of;

impl Client {
    /// Deletes a key of any type, with its shards if it has any. Tells whether it existed.
    pub fn delete(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        // There is no transaction here, since older servers refuse any when they are out of memory.
        let name = key.as_ref();
        let held = self.manifest_at(name)?;
        let existed = self.run(name, cmd("UNLINK").arg(name))?;
        self.sweep(name, held).map(|()| existed)
    }

    /// Discards all that is in the ledger. `replaced` is what the key has just held, which counts
    /// even if the ledger was evicted.
    pub(crate) fn sweep(&self, name: &[u8], replaced: Option<Vec<u8>>) -> Result<()> {
        let ledger = self.ledger_key(name);
        let mut manifests: Vec<Vec<u8>> = self.read(name, cmd("SMEMBERS").arg(&ledger))?;
        manifests.extend(replaced.filter(|replaced| !manifests.contains(replaced)));
        let mut placements = manifests.iter().filter_map(|one| Placement::from_manifest(name, one));
        placements.try_for_each(|placement| self.discard(&placement))
    }

    /// Deletes shards, unless they are the published ones.
    pub(crate) fn discard(&self, shards: &Placement) -> Result<()> {
        let (name, manifest) = (shards.name(), shards.manifest().map(str::as_bytes));
        // Whoever made them may still be alive, but cannot publish them after this.
        self.read::<()>(name, cmd("UNLINK").arg(self.staging_key(name, shards.tag())))?;
        if self.manifest_at(name)?.as_deref() == manifest {
            return Ok(());
        }
        self.on_each::<()>("UNLINK", shards.keys(), None::<u64>)
            .into_iter()
            .collect::<Result<()>>()?;
        self.read(name, cmd("SREM").arg(self.ledger_key(name)).arg(manifest))
    }

    fn manifest_at(&self, name: &[u8]) -> Result<Option<Vec<u8>>> {
        match self.read(name, cmd("GET").arg(name)) {
            Err(error) if error.is_wrong_type() => Ok(None),
            reply => reply.map(string_in),
        }
    }

    pub(crate) fn ledger_key(&self, name: &[u8]) -> Vec<u8> {
        self.key_beside(name, "ledger", 0)
    }

    /// The key that is renamed to `name`, to publish a value or a manifest.
    pub(crate) fn staging_key(&self, name: &[u8], tag: u64) -> Vec<u8> {
        self.key_beside(name, "staging", tag)
    }

    /// A key in the slot of `name`. It starts with the name, so that the same ACL pattern covers it.
    /// That rules out a hash tag, so in a cluster, numbers are tried until one gives the right slot.
    fn key_beside(&self, name: &[u8], purpose: &str, first: u64) -> Vec<u8> {
        let slot = slot_of(name);
        let endings = (0..).map(|step| format!(":{purpose}:{:016x}", first.wrapping_add(step)));
        let mut keys = endings.map(|ending| [name, ending.as_bytes()].concat());
        keys.find(|key| !self.is_cluster() || slot_of(key) == slot).expect("the search is endless")
    }
}

/// What a `GET` found, if that was a string.
pub(crate) fn string_in(reply: Value) -> Option<Vec<u8>> {
    if let Value::BulkString(string) = reply { Some(string) } else { None }
}
