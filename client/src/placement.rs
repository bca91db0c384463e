//! Which keys hold a filter.
//!
//! An ordinary filter is at its own key. A sharded one has a manifest there, a string such as
//! `ironbloom-shards 1 16 5f0c9a7e21d3b864`: the scheme's version, the number of shards, and a tag.
//! Its shards are at `key:tag:0` and onward. A new filter gets a new tag, so that writing the
//! manifest swaps every shard at once.

use redis::{FromRedisValue, Value, cmd};

use crate::client::Client;
use crate::error::{Error, Result, text};
use crate::routing::Request;
use crate::shards::check_count;
use crate::system::random;

const MANIFEST_START: &str = "ironbloom-shards 1 ";

/// Which keys hold a filter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    name: Vec<u8>,
    manifest: Option<String>,
    tag: u64,
    keys: Vec<Vec<u8>>,
}

impl Placement {
    pub(crate) fn plain(name: &[u8]) -> Self {
        Self { name: name.into(), manifest: None, tag: 0, keys: vec![name.into()] }
    }

    /// Keys that nobody has used yet.
    pub(crate) fn sharded(name: &[u8], shards: usize) -> Self {
        Self::tagged(name, shards, random())
    }

    fn tagged(name: &[u8], shards: usize, tag: u64) -> Self {
        let key = |shard| [name, format!(":{tag:016x}:{shard}").as_bytes()].concat();
        let manifest = Some(format!("{MANIFEST_START}{shards} {tag:016x}"));
        Self { name: name.into(), manifest, tag, keys: (0..shards).map(key).collect() }
    }

    /// Reads the string that the key `name` holds, if it is a sharded filter's manifest.
    pub(crate) fn from_manifest(name: &[u8], manifest: &[u8]) -> Option<Self> {
        let manifest = str::from_utf8(manifest).ok()?;
        let (shards, tag) = manifest.strip_prefix(MANIFEST_START)?.split_once(' ')?;
        let shards = shards.parse().ok().filter(|&shards| check_count(shards).is_ok())?;
        let placement = Self::tagged(name, shards, u64::from_str_radix(tag, 16).ok()?);
        (placement.manifest() == Some(manifest)).then_some(placement)
    }

    /// The key of each shard, in order. An ordinary filter has only its own.
    pub fn keys(&self) -> &[Vec<u8>] {
        &self.keys
    }

    /// Whether its own key holds a manifest.
    pub fn is_sharded(&self) -> bool {
        self.manifest.is_some()
    }

    pub(crate) fn name(&self) -> &[u8] {
        &self.name
    }

    pub(crate) fn manifest(&self) -> Option<&str> {
        self.manifest.as_deref()
    }

    pub(crate) fn tag(&self) -> u64 {
        self.tag
    }

    /// Asks for the manifest, if there is one. It may have been replaced, deleted or evicted while
    /// the shards are still there.
    pub(crate) fn check(&self) -> Option<Request> {
        self.is_sharded().then(|| Request::new(&self.name, cmd("GET").arg(&self.name)))
    }

    /// Judges the reply to `check`.
    pub(crate) fn verify(&self, reply: Result<Value>) -> Result<()> {
        match reply {
            Ok(Value::BulkString(found)) if Some(&*found) == self.manifest().map(str::as_bytes) => {
                Ok(())
            }
            Err(error) if !error.is_wrong_type() => Err(error),
            _ => Err(Error::Changed(text(&self.name))),
        }
    }

    /// Puts the server's error about one shard in the application's terms.
    pub(crate) fn explain(&self, shard: usize, error: Error) -> Error {
        let key = || text(&self.keys[shard]);
        match error.code() {
            _ if error.is_not_found() && self.is_sharded() => Error::LostShard(key()),
            _ if error.is_not_found() => Error::Missing(key()),
            _ if error.is_wrong_type() => Error::NotAFilter(key()),
            Some("UNCONFIRMED") => Error::Unconfirmed(text(&self.name)),
            _ => error,
        }
    }

    /// Whether the error may only mean that the filter is now at other keys.
    pub(crate) fn is_doubted_by(&self, error: &Error) -> bool {
        match error {
            Error::Changed(_) | Error::LostShard(_) | Error::NotAFilter(_) => true,
            Error::Unconfirmed(_) => self.is_sharded(),
            _ => false,
        }
    }
}

impl Client {
    /// Which keys hold the Bloom filter at `key`.
    ///
    /// # Errors
    ///
    /// [`Error::Missing`] or [`Error::NotAFilter`], if there is none.
    pub fn placement(&self, key: impl AsRef<[u8]>) -> Result<Placement> {
        let (name, plain) = (key.as_ref(), Placement::plain(key.as_ref()));
        // A filter may take a manifest's place between the two questions, so they are asked twice.
        for _ in 0..2 {
            // This comes first, so that an ordinary filter's user needs no right to `GET`.
            match self.read::<Value>(name, cmd("BF.INFO").arg(name).arg("CAPACITY")) {
                Ok(_) => return Ok(plain),
                Err(error) if error.is_wrong_type() => {}
                Err(error) => return Err(plain.explain(0, error)),
            }
            match self.read::<Option<Vec<u8>>>(name, cmd("GET").arg(name)) {
                Ok(Some(manifest)) => match Placement::from_manifest(name, &manifest) {
                    Some(sharded) => return Ok(sharded),
                    None => break,
                },
                Err(error) if !error.is_wrong_type() => return Err(error),
                _ => {}
            }
        }
        Err(Error::NotAFilter(text(name)))
    }

    /// One field of `BF.INFO`, for each shard.
    pub(crate) fn info<T: FromRedisValue>(
        &self,
        placement: &Placement,
        field: &str,
    ) -> Result<Vec<T>> {
        let replies =
            self.on_each::<(T,)>("BF.INFO", placement.keys(), field).into_iter().enumerate();
        replies
            .map(|(shard, reply)| Ok(reply.map_err(|error| placement.explain(shard, error))?.0))
            .collect()
    }

    /// As `placement`, but a missing filter is expected back at its own key.
    pub(crate) fn expected_placement(&self, name: &[u8]) -> Result<Placement> {
        match self.placement(name) {
            Err(Error::Missing(_)) => Ok(Placement::plain(name)),
            found => found,
        }
    }
}
