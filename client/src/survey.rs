//! Finding Ironbloom's keys on a server or a cluster.

use std::collections::{BTreeMap, BTreeSet};

use redis::cmd;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::kind::Kind;
use crate::placement::Placement;

/// The keys of one round trip. The server answers for them in about a millisecond.
const PAGE: usize = 256;
/// No manifest is longer, so no more of any string is read.
const MANIFEST_BYTES: usize = 64;

impl Client {
    /// The facts of each filter and sketch whose key matches a glob pattern, in order of their keys.
    /// A sharded filter is one entry. Keys that this user may not read are left out.
    pub fn survey(&self, pattern: impl AsRef<[u8]>) -> Result<Vec<Facts>> {
        let (mut found, mut shards) = (BTreeMap::new(), BTreeSet::new());
        for primary in self.primaries()? {
            let mut cursor = 0_u64;
            loop {
                let scan =
                    cmd("SCAN").arg((cursor, "MATCH", pattern.as_ref(), "COUNT", PAGE)).take();
                let (next, keys): (u64, Vec<Vec<u8>>) = self.run_on(&primary, &scan)?;
                let values = self.recognise(keys)?;
                for (_, placement) in values.iter().filter(|value| value.1.is_sharded()) {
                    shards.extend(placement.keys().iter().cloned());
                }
                found.extend(self.gather(&values)?.into_iter().map(|one| (one.key.clone(), one)));
                match next {
                    0 => break,
                    _ => cursor = next,
                }
            }
        }
        Ok(found.into_values().filter(|facts| !shards.contains(&facts.key)).collect())
    }

    /// Those of the keys that hold a value of ours, or a manifest.
    fn recognise(&self, keys: Vec<Vec<u8>>) -> Result<Vec<(Kind, Placement)>> {
        let (mut values, mut strings) = (Vec::new(), Vec::new());
        for (key, reply) in keys.iter().zip(self.on_each::<String>("TYPE", &keys, None::<u64>)) {
            match if_readable(reply)?.as_deref() {
                Some("string") => strings.push(key.clone()),
                Some(name) => {
                    values.extend(Kind::of_type(name).map(|kind| (kind, Placement::plain(key))));
                }
                None => {}
            }
        }
        let starts = self.on_each::<Vec<u8>>("GETRANGE", &strings, (0, MANIFEST_BYTES));
        for (key, start) in strings.iter().zip(starts) {
            let placement =
                if_readable(start)?.and_then(|text| Placement::from_manifest(key, &text));
            values.extend(placement.map(|placement| (Kind::Bloom, placement)));
        }
        Ok(values)
    }

    /// The fields of each primary's `INFO bf`, with its address.
    pub fn module_info(&self) -> Result<Vec<(String, BTreeMap<String, String>)>> {
        let fields = |text: &str| {
            let pairs = text.lines().filter_map(|line| line.split_once(':'));
            pairs.map(|(name, value)| (name.into(), value.into())).collect()
        };
        let sections = self.run_on_primaries::<String>(cmd("INFO").arg("bf"))?;
        Ok(sections.into_iter().map(|(primary, text)| (primary, fields(&text))).collect())
    }
}

/// `SCAN` also gives keys that this user may not read. Being refused a command is still an error.
fn if_readable<T>(reply: Result<T>) -> Result<Option<T>> {
    let is_barred_key =
        |error: &Error| error.code() == Some("NOPERM") && !error.to_string().contains(" to run ");
    match reply {
        Err(error) if is_barred_key(&error) || error.is_wrong_type() => Ok(None),
        reply => reply.map(Some),
    }
}
