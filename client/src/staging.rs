//! Building a value under temporary keys, so that it appears whole or not at all.

use std::time::{Duration, Instant};

use redis::{Cmd, Value, cmd};

use crate::client::Client;
use crate::error::{Error, Result, checked, text};
use crate::ledger::string_in;
use crate::placement::Placement;
use crate::routing::Request;
use crate::shards::check_count;
use crate::system::random;

/// What a killed process leaves behind is gone after this many seconds.
const LIFETIME_SECONDS: u64 = 600;
const RENEWAL: Duration = Duration::from_secs(60);

/// What to do if the key is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Leave it alone, and give [`Error::Exists`].
    Fail,
    /// Swap the new value in atomically. What was added to the old one meanwhile is gone with it.
    Replace,
}

impl IfExists {
    /// For a flag such as `--replace`.
    pub fn replace_if(may_replace: bool) -> Self {
        if may_replace { Self::Replace } else { Self::Fail }
    }
}

/// Temporary keys in which a value of any type is built, to appear whole or not at all.
///
/// Dropping it deletes them. If the process is killed, they expire in ten minutes. Shards that were
/// being published just then go when the key is next published or deleted.
///
/// ```
/// use ironbloom_client::redis::cmd;
/// use ironbloom_client::{IfExists, Staging};
///
/// # let server = ironbloom_tests::Server::start();
/// # let client = ironbloom_client::Client::connect(&server.url())?;
/// let mut staging = Staging::new(&client, "sessions", 1, IfExists::Replace)?;
/// let key = staging.key(0).to_vec();
/// staging.write(0, cmd("CF.ADD").arg(key).arg("a1"))?;
/// staging.publish()?;
/// assert!(client.read::<bool>("sessions", cmd("CF.EXISTS").arg("sessions").arg("a1"))?);
/// # Ok::<(), ironbloom_client::Error>(())
/// ```
#[derive(Debug)]
pub struct Staging {
    client: Client,
    name: Vec<u8>,
    if_exists: IfExists,
    /// What is renamed in the end: the value itself, or the manifest of its shards.
    temporary: Vec<u8>,
    placement: Placement,
    renewed: Instant,
    is_published: bool,
}

impl Staging {
    /// Prepares a value for `key`. Only a Bloom filter can have more than one shard.
    pub fn new(
        client: &Client,
        key: impl AsRef<[u8]>,
        shards: usize,
        if_exists: IfExists,
    ) -> Result<Self> {
        let name = key.as_ref();
        check_count(shards)?;
        // Publishing checks again. This spares the work.
        client.refuse_if_taken(name, if_exists)?;
        let sharded = (shards > 1).then(|| Placement::sharded(name, shards));
        let temporary =
            client.staging_key(name, sharded.as_ref().map_or_else(random, Placement::tag));
        Ok(Self {
            client: client.clone(),
            name: name.into(),
            if_exists,
            placement: sharded.unwrap_or_else(|| Placement::plain(&temporary)),
            temporary,
            renewed: Instant::now(),
            is_published: false,
        })
    }

    /// The temporary key of a shard.
    pub fn key(&self, shard: usize) -> &[u8] {
        &self.placement.keys()[shard]
    }

    /// Runs a command that writes to that key, and gives its reply.
    pub fn write(&mut self, shard: usize, command: &Cmd) -> Result<Value> {
        if self.renewed.elapsed() > RENEWAL {
            self.on_each_key("EXPIRE", Some(LIFETIME_SECONDS))?;
            self.renewed = Instant::now();
        }
        let key = self.key(shard);
        let [reply, _] =
            self.client.transact(key, [command, cmd("EXPIRE").arg(key).arg(LIFETIME_SECONDS)])?;
        checked(reply)
    }

    /// Gives the value its key, and deletes the shards of a filter that it replaces.
    ///
    /// # Errors
    ///
    /// [`Error::Exists`] if the key is taken, or [`Error::Changed`] if another client has published
    /// or deleted it at the same moment.
    pub fn publish(mut self) -> Result<()> {
        if let Some(manifest) = self.placement.manifest() {
            self.keep_shards(manifest)?;
        }
        let replaced = self.rename()?;
        self.is_published = true;
        self.client.sweep(&self.name, replaced)
    }

    /// This comes before the manifest is in place. In the other order, a kill would doom a live filter.
    fn keep_shards(&self, manifest: &str) -> Result<()> {
        let (client, name) = (&self.client, &self.name);
        let replies = client.transact(
            name,
            [
                cmd("SET").arg((&self.temporary, manifest, "EX", LIFETIME_SECONDS)),
                cmd("SADD").arg((client.ledger_key(name), manifest)),
            ],
        )?;
        replies.into_iter().try_for_each(|reply| checked(reply).map(drop))?;
        self.on_each_key("PERSIST", None)?;
        match self.on_each_key("EXISTS", None)?.iter().position(|exists| !exists) {
            None => Ok(()),
            Some(shard) if client.read(name, cmd("EXISTS").arg(&self.temporary))? => {
                Err(Error::LostShard(text(self.key(shard))))
            }
            Some(_) => self.overtaken(),
        }
    }

    /// Gives the string that the key held, if any.
    fn rename(&self) -> Result<Option<Vec<u8>>> {
        let (name, temporary) = (&self.name, &self.temporary);
        let rename = if self.if_exists == IfExists::Replace { "RENAME" } else { "RENAMENX" };
        let [replaced, _, renamed, _] = self.client.transact(
            name,
            [
                cmd("GET").arg(name),
                cmd("PERSIST").arg(temporary),
                cmd(rename).arg(temporary).arg(name),
                cmd("UNLINK").arg(temporary),
            ],
        )?;
        match checked(renamed) {
            Ok(Value::Int(0)) => Err(Error::Exists(text(name))),
            Err(Error::Server(message)) if message == "ERR no such key" => self.overtaken(),
            renamed => renamed.map(|_| string_in(replaced)),
        }
    }

    /// The error after another client's sweep has taken the temporary key.
    fn overtaken<T>(&self) -> Result<T> {
        self.client.refuse_if_taken(&self.name, self.if_exists)?;
        Err(Error::Changed(text(&self.name)))
    }

    fn on_each_key(&self, command: &str, seconds: Option<u64>) -> Result<Vec<bool>> {
        self.client.on_each(command, self.placement.keys(), seconds).into_iter().collect()
    }
}

impl Drop for Staging {
    /// If this fails, the keys expire or are in the ledger.
    fn drop(&mut self) {
        match self.placement.is_sharded() {
            _ if self.is_published => {}
            true => _ = self.client.discard(&self.placement),
            false => _ = self.on_each_key("UNLINK", None),
        }
    }
}

impl Client {
    fn refuse_if_taken(&self, name: &[u8], if_exists: IfExists) -> Result<()> {
        let is_taken = if_exists == IfExists::Fail && self.read(name, cmd("EXISTS").arg(name))?;
        if is_taken { Err(Error::Exists(text(name))) } else { Ok(()) }
    }

    /// Gives each command's reply, which may be an error.
    fn transact<const N: usize>(&self, key: &[u8], commands: [&Cmd; N]) -> Result<[Value; N]> {
        let replies = self.router.send(Request::transaction(key, &commands))?.into_sequence().ok();
        let replies = replies.and_then(|replies| replies.try_into().ok());
        replies.ok_or_else(|| Error::Protocol("a transaction's replies".into()))
    }
}
