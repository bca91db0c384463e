//! Building a value under temporary keys, so that it appears whole or not at all.

use std::time::{Duration, Instant};

use redis::{Cmd, Value, cmd};

use crate::client::Client;
use crate::error::{Error, Result, checked, parse, text};
use crate::placement::Placement;
use crate::routing::{Request, slot_of};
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

/// Temporary keys in which a value of any type is built, to appear whole or not at all.
///
/// Dropping it deletes them. If the process is killed, they expire in ten minutes.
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
    may_be_published: bool,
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
        if if_exists == IfExists::Fail && client.read(name, cmd("EXISTS").arg(name))? {
            return Err(Error::Exists(text(name)));
        }
        let temporary = temporary_key(name, client.is_cluster());
        let placement = match shards {
            1 => Placement::plain(&temporary),
            _ => Placement::sharded(name, shards),
        };
        Ok(Self {
            client: client.clone(),
            name: name.into(),
            if_exists,
            temporary,
            placement,
            renewed: Instant::now(),
            may_be_published: false,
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
    pub fn publish(mut self) -> Result<()> {
        let (name, temporary) = (self.name.clone(), self.temporary.clone());
        if let Some(manifest) = self.placement.manifest() {
            let mut set = cmd("SET");
            self.client
                .read::<()>(&name, set.arg((&temporary, manifest, "EX", LIFETIME_SECONDS)))?;
            // No step spans a cluster's nodes. In the other order, a kill would doom a live filter.
            self.on_each_key("PERSIST", None)?;
            if let Some(shard) = self.on_each_key("EXISTS", None)?.iter().position(|exists| !exists)
            {
                return Err(Error::LostShard(text(self.key(shard))));
            }
        }
        let rename = if self.if_exists == IfExists::Replace { "RENAME" } else { "RENAMENX" };
        let outcome = self.client.transact(
            &name,
            [
                cmd("GET").arg(&name),
                cmd("PERSIST").arg(&temporary),
                cmd(rename).arg(&temporary).arg(&name),
                cmd("UNLINK").arg(&temporary),
            ],
        );
        // Without a reply, the shards may be in use by now.
        self.may_be_published = outcome.as_ref().is_err_and(|error| error.code().is_none());
        let [replaced, _, renamed, _] = outcome?;
        if checked(renamed)? == Value::Int(0) {
            return Err(Error::Exists(text(&name)));
        }
        self.may_be_published = true;
        self.client.unlink_shards(&name, &replaced)
    }

    fn on_each_key(&self, command: &str, seconds: Option<u64>) -> Result<Vec<bool>> {
        self.client.on_each(command, self.placement.keys(), seconds).into_iter().collect()
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if !self.may_be_published {
            let keys = [self.placement.keys(), std::slice::from_ref(&self.temporary)].concat();
            // If this fails, they expire.
            self.client.on_each::<()>("UNLINK", &keys, None::<u64>);
        }
    }
}

impl Client {
    /// Deletes a key of any type, with its shards if it has any. Tells whether it existed.
    pub fn delete(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        let name = key.as_ref();
        let (get, unlink) = (cmd("GET").arg(name).take(), cmd("UNLINK").arg(name).take());
        let [held, unlinked] = match self.transact(name, [&get, &unlink]) {
            // Out of memory, older servers refuse any transaction. Without one, a filter that is
            // replaced just now may leave its shards behind.
            Err(error) if error.code() == Some("OOM") => {
                let held = match self.read(name, &get) {
                    Err(error) if error.is_wrong_type() => Value::Nil,
                    held => held?,
                };
                [held, self.run(name, &unlink)?]
            }
            replies => replies?,
        };
        self.unlink_shards(name, &held)?;
        parse(checked(unlinked)?)
    }

    /// Deletes the shards that `name` stood for, if what it held was a manifest.
    fn unlink_shards(&self, name: &[u8], held: &Value) -> Result<()> {
        let Value::BulkString(manifest) = held else { return Ok(()) };
        let Some(placement) = Placement::from_manifest(name, manifest) else { return Ok(()) };
        self.on_each::<()>("UNLINK", placement.keys(), None::<u64>).into_iter().collect()
    }

    /// Gives each command's reply, which may be an error.
    fn transact<const N: usize>(&self, key: &[u8], commands: [&Cmd; N]) -> Result<[Value; N]> {
        let replies = self.router.send(Request::transaction(key, &commands))?.into_sequence().ok();
        let replies = replies.and_then(|replies| replies.try_into().ok());
        replies.ok_or_else(|| Error::Protocol("a transaction's replies".into()))
    }
}

/// A key that can be renamed to `name`. It starts with the name, so that the same ACL pattern covers
/// it. That rules out a hash tag, so in a cluster, endings are tried until one has the right slot.
fn temporary_key(name: &[u8], is_cluster: bool) -> Vec<u8> {
    let (start, slot) = (random(), slot_of(name));
    let key =
        |step| [name, format!(":staging:{:016x}", start.wrapping_add(step)).as_bytes()].concat();
    (0..).map(key).find(|key| !is_cluster || slot_of(key) == slot).expect("the search is endless")
}
