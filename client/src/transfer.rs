//! Copying a value of any type from a server, and to one.
//!
//! Filters move in chunks, with other clients served in between. A sketch moves in one command of
//! many parts, since any write could change a part that has been given.

use std::ops::ControlFlow;

use ironbloom_core::Cuckoo;
use ironbloom_core::embedding::Plain;
use redis::cmd;

use crate::client::Client;
use crate::download::download_whole;
use crate::error::{Error, Result, text};
use crate::kind::Kind;
use crate::progress::{Progress, Watcher};
use crate::snapshot::Snapshot;
use crate::staging::{IfExists, Staging};
use crate::upload::{PART_BYTES, upload};

impl Client {
    /// The type of the value at `key`, or nothing if there is no such key.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it holds anything but Ironbloom's types.
    pub fn kind(&self, key: impl AsRef<[u8]>) -> Result<Option<Kind>> {
        let key = key.as_ref();
        let name: String = self.read(key, cmd("TYPE").arg(key))?;
        let kind = match &*name {
            "none" => return Ok(None),
            "string" => match self.placement(key) {
                Err(Error::NotAFilter(_)) => None,
                found => found.map(|_| Some(Kind::Bloom))?,
            },
            _ => Kind::of_type(&name),
        };
        let other = || format!("the key {:?} holds a {name}, not a filter or a sketch", text(key));
        kind.map(Some).ok_or_else(|| Error::Invalid(other()))
    }

    /// Copies a value of any type, which may be taking writes. The copy has all that was there when
    /// the call began. `watcher` is told after each part, and may say to stop.
    ///
    /// ```
    /// use std::ops::ControlFlow::Continue;
    ///
    /// use ironbloom_client::redis::cmd;
    /// use ironbloom_client::{IfExists, Kind, Snapshot};
    ///
    /// # let server = ironbloom_tests::Server::start();
    /// # let client = ironbloom_client::Client::connect(&server.url())?;
    /// client.run::<()>("delays", cmd("TDIGEST.CREATE").arg("delays"))?;
    /// let mut file = Vec::new();
    /// client.export("delays", |_| Continue(()))?.write_to(&mut file)?;
    ///
    /// client.import("copy", &Snapshot::read_from(&file[..])?, IfExists::Fail, |_| Continue(()))?;
    /// assert_eq!(client.kind("copy")?, Some(Kind::TDigest));
    /// # Ok::<(), ironbloom_client::Error>(())
    /// ```
    pub fn export(
        &self,
        key: impl AsRef<[u8]>,
        mut watcher: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Snapshot> {
        let key = key.as_ref();
        match self.kind(key)?.ok_or_else(|| Error::Missing(text(key)))? {
            Kind::Bloom => self.download_with(key, watcher).map(Snapshot::Bloom),
            Kind::Cuckoo => match self.detached().download_cuckoo(key, &mut watcher) {
                // Any write spoils its chunks, and an empty one in RedisBloom's layout has none.
                Err(Error::Changed(_)) => self.export_at_once(Kind::Cuckoo, key),
                outcome => outcome.map(Snapshot::Cuckoo),
            },
            sketch => self.export_at_once(sketch, key),
        }
    }

    fn download_cuckoo(&self, key: &[u8], watcher: Watcher) -> Result<Cuckoo> {
        let size = self.read(key, cmd("MEMORY").arg("USAGE").arg(key));
        let mut progress = Progress { done: 0, total: size.unwrap_or(0) };
        download_whole(self, key, &mut progress, watcher).map(Cuckoo::from_raw)
    }

    fn export_at_once(&self, kind: Kind, key: &[u8]) -> Result<Snapshot> {
        let parts: Vec<Vec<u8>> = self.read(key, kind.command("EXPORT").arg(key))?;
        let file = parts.concat();
        drop(parts);
        Snapshot::read_from(&file[..])
    }

    /// Puts a value on the server, where it appears whole or not at all.
    ///
    /// # Errors
    ///
    /// [`Error::Exists`] if the key is taken, or [`Error::Invalid`] if it would replace a value of
    /// another type.
    pub fn import(
        &self,
        key: impl AsRef<[u8]>,
        snapshot: &Snapshot,
        if_exists: IfExists,
        mut watcher: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<()> {
        let (key, kind) = (key.as_ref(), snapshot.kind());
        match self.kind(key)? {
            Some(held) if held != kind => {
                let (key, held, new) = (text(key), held.name(), kind.name());
                return Err(Error::Invalid(format!(
                    "the key {key:?} is of the type {held}, and not {new}; delete it first"
                )));
            }
            Some(_) if if_exists == IfExists::Fail => return Err(Error::Exists(text(key))),
            _ => {}
        }
        match snapshot {
            Snapshot::Bloom(shards) => self.upload_with(key, shards, if_exists, watcher),
            Snapshot::Cuckoo(filter) => {
                upload(Staging::new(self, key, 1, if_exists)?, &[filter.as_raw()], &mut watcher)
            }
            sketch => self.import_at_once(key, sketch, if_exists, &mut watcher),
        }
    }

    fn import_at_once(
        &self,
        key: &[u8],
        sketch: &Snapshot,
        if_exists: IfExists,
        watcher: Watcher,
    ) -> Result<()> {
        let (mut command, mut file) = (sketch.kind().command("IMPORT"), Vec::new());
        command.arg(key).arg((if_exists == IfExists::Replace).then_some("REPLACE"));
        sketch.write_to(&mut file)?;
        for part in file.chunks(PART_BYTES) {
            command.arg(part);
        }
        // This is the last moment at which it can be stopped.
        Progress { done: 0, total: file.len() as u64 }.advance(0, watcher)?;
        drop(file);
        self.run(key, &command)
    }
}
