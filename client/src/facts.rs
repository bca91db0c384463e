//! What a server tells of one value.

use std::collections::HashMap;

use redis::{Cmd, FromRedisValue, Value, cmd};

use crate::client::Client;
use crate::error::{Error, Result, parse};
use crate::kind::Kind;
use crate::placement::Placement;

/// A value's size and health. What does not apply to its type is nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Facts {
    /// Its key.
    pub key: Vec<u8>,
    /// Its type.
    pub kind: Kind,
    /// The bytes that it takes, in all of its shards.
    pub memory: u64,
    /// A filter's items, a count-min sketch's total, or a t-digest's values.
    pub items: Option<u64>,
    /// The items that a Bloom filter holds before it grows, or a cuckoo filter's slots.
    pub capacity: Option<u64>,
    /// The error rate that a filter was made for.
    pub error: Option<f64>,
    /// The chance that a filter reports an absent item now.
    pub current_error: Option<f64>,
    /// The sub-filters or the tables of a filter, in the shard that has most.
    pub sub_filters: Option<u64>,
    /// Whether it is a filter that refuses items when it is full.
    pub is_fixed: bool,
    /// The length of its window.
    pub window_seconds: Option<u64>,
    /// The keys that it is spread over.
    pub shards: usize,
    /// How many of those are missing.
    pub lost_shards: usize,
}

/// The replies about one key, in which each field has a name.
struct Replies(HashMap<String, Value>);

impl Replies {
    fn get<T: FromRedisValue>(&self, name: &str) -> Option<T> {
        parse::<Option<T>>(self.0.get(name)?.clone()).ok()?
    }
}

/// The fields that `INFO` gives only when they are asked for by name.
fn named_fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Bloom => &["ERROR", "CURRENTERROR", "WINDOW"],
        Kind::Cuckoo => &["ERROR", "CURRENTERROR"],
        _ => &["WINDOW"],
    }
}

fn questions(kind: Kind, key: &[u8]) -> Vec<Cmd> {
    let info = |field: Option<&&str>| kind.command("INFO").arg(key).arg(field).take();
    let named = named_fields(kind).iter().map(Some).map(info);
    [info(None), cmd("MEMORY").arg("USAGE").arg(key).take()].into_iter().chain(named).collect()
}

/// Takes the replies to one key's `questions`. Nothing means that the key has gone.
fn read_replies(
    kind: Kind,
    replies: &mut impl Iterator<Item = Result<Value>>,
) -> Result<Option<Replies>> {
    let mut own: Vec<_> = replies.take(2 + named_fields(kind).len()).collect();
    let has_gone = |error: &Error| {
        error.is_not_found() || error.is_wrong_type() || error.to_string().ends_with("not exist")
    };
    if own.iter().any(|reply| reply.as_ref().is_err_and(has_gone)) {
        return Ok(None);
    }
    let (named, memory, info) = (own.split_off(2), own.remove(1), own.remove(0));
    let mut fields: HashMap<String, Value> = parse(info?)?;
    // A filter tells its own size, so its user needs no right to `MEMORY`.
    if !fields.contains_key("Size") {
        fields.insert("Size".into(), memory?);
    }
    for (&name, reply) in named_fields(kind).iter().zip(named) {
        match reply {
            // An older module lacks some of these.
            Err(Error::Server(_)) => {}
            reply => _ = fields.insert(name.into(), parse::<(Value,)>(reply?)?.0),
        }
    }
    Ok(Some(Replies(fields)))
}

fn cuckoo_slots(filter: &Replies) -> Option<u64> {
    let first = filter.get::<u64>("Number of buckets")? * filter.get::<u64>("Bucket size")?;
    let expansion: u64 = filter.get("Expansion rate")?;
    Some((0..filter.get("Number of filters")?).map(|table| first * expansion.pow(table)).sum())
}

impl Facts {
    /// Its items over its capacity.
    pub fn fill(&self) -> Option<f64> {
        Some(self.items? as f64 / self.capacity? as f64)
    }

    fn from_replies(key: &[u8], kind: Kind, shards: usize, found: &[Replies]) -> Self {
        let each = |name| found.iter().filter_map(move |shard| shard.get::<u64>(name));
        let sum = |name| each(name).reduce(u64::saturating_add);
        let mean = |name| {
            let rates = found.iter().filter_map(|shard| shard.get::<f64>(name));
            rates.reduce(|sum, rate| sum + rate).map(|sum| sum / found.len() as f64)
        };
        let sub_filters = each("Number of filters").max();
        Self {
            key: key.into(),
            kind,
            memory: sum("Size").unwrap_or(0),
            items: ["Number of items inserted", "count", "Observations"].into_iter().find_map(sum),
            capacity: match kind {
                Kind::Bloom => sum("Capacity"),
                Kind::Cuckoo => found.first().and_then(cuckoo_slots),
                _ => None,
            },
            error: found.first().and_then(|shard| shard.get("ERROR")),
            // A lookup reads one shard.
            current_error: mean("CURRENTERROR"),
            sub_filters,
            is_fixed: sub_filters.is_some() && sum("Expansion rate").unwrap_or(0) == 0,
            window_seconds: each("WINDOW").max(),
            shards,
            lost_shards: shards - found.len(),
        }
    }
}

impl Client {
    /// The facts of many values, in one round trip. Those that have gone are left out.
    pub(crate) fn gather(&self, values: &[(Kind, Placement)]) -> Result<Vec<Facts>> {
        let commands = values.iter().flat_map(|(kind, placement)| {
            let ask = |key| questions(*kind, key).into_iter().map(move |command| (key, command));
            placement.keys().iter().map(Vec::as_slice).flat_map(ask)
        });
        let (mut replies, mut facts) = (self.read_many(commands).into_iter(), Vec::new());
        for (kind, placement) in values {
            let mut found = Vec::new();
            for _ in placement.keys() {
                found.extend(read_replies(*kind, &mut replies)?);
            }
            if placement.is_sharded() || !found.is_empty() {
                let shards = placement.keys().len();
                facts.push(Facts::from_replies(placement.name(), *kind, shards, &found));
            }
        }
        Ok(facts)
    }

    /// The facts of the Bloom filter at `key`, or nothing if there is no such key.
    ///
    /// # Errors
    ///
    /// [`Error::NotAFilter`] if it holds anything else.
    pub fn filter_facts(&self, key: impl AsRef<[u8]>) -> Result<Option<Facts>> {
        match self.placement(key) {
            Err(Error::Missing(_)) => Ok(None),
            placement => Ok(self.gather(&[(Kind::Bloom, placement?)])?.pop()),
        }
    }
}
