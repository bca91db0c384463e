//! Lookups and adds on the server, in packed parts.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ironbloom_core::embedding::bulk::{answers_in, push_with_length};
use redis::{Value, cmd};

use crate::client::Client;
use crate::error::{Error, Result, text};
use crate::per_process::PerProcess;
use crate::placement::Placement;
use crate::routing::Request;
use crate::shards::{Share, share_out};
use crate::system::Moment;

/// What a node gets at a time. Even a filter that has grown many times takes a millisecond for it.
const PART_ITEMS: usize = 2048;
const PART_BYTES: usize = 256 << 10;
/// Plain lookups read the manifest this seldom, so that its node does not limit the cluster.
const MANIFEST_INTERVAL: Duration = Duration::from_secs(1);
/// A filter that is replaced this often during one round trip is given up on.
const MOST_REPLACEMENTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Lookup,
    /// For a mirror, whose promise a replica could not keep.
    LookupOnPrimary,
    ConfirmedLookup,
}

impl Operation {
    fn request(self, key: &[u8], items: &[&[u8]]) -> Result<Request> {
        let (name, condition) = match self {
            Self::Add => ("BF.BULKADD", "PRIMARY"),
            Self::Lookup => ("BF.BULKEXISTS", "NOCREATE"),
            Self::LookupOnPrimary => ("BF.BULKEXISTS", "PRIMARY"),
            Self::ConfirmedLookup => ("BF.BULKEXISTS", "CONFIRMED"),
        };
        let mut data =
            Vec::with_capacity(items.iter().map(|item| size_of::<u32>() + item.len()).sum());
        items.iter().try_for_each(|item| push_with_length(&mut data, item))?;
        Ok(Request::new(key, cmd(name).arg((key, condition, "LENGTHS", "BITMAP", &data))))
    }
}

/// Where the filter was, and when.
#[derive(Clone)]
struct Sighting {
    placement: Arc<Placement>,
    at: Moment,
}

pub struct Remote {
    pub client: Client,
    pub name: Vec<u8>,
    sighting: PerProcess<Mutex<Sighting>>,
}

impl Remote {
    pub fn new(client: Client, name: &[u8], placement: Arc<Placement>) -> Self {
        let sighting = Sighting { placement, at: Moment::now() };
        Self { client, name: name.into(), sighting: PerProcess::new(sighting.into()) }
    }

    fn sighting(&self) -> MutexGuard<'_, Sighting> {
        // A wrong guess is corrected by the first reply.
        let guess = |_: &_| {
            let placement = Placement::plain(&self.name).into();
            Mutex::new(Sighting { placement, at: Moment::default() })
        };
        self.sighting.get(guess).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes from `items` what one round trip should carry.
    pub fn next_batch<T: AsRef<[u8]>>(&self, items: &mut impl Iterator<Item = T>) -> Vec<T> {
        let nodes = self.sighting().placement.keys().len().min(self.client.router.primary_count());
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < nodes * PART_ITEMS
            && bytes < nodes * PART_BYTES
            && let Some(item) = items.next()
        {
            bytes += item.as_ref().len();
            batch.push(item);
        }
        batch
    }

    /// Gives an answer for each item of a batch, wherever the filter is by now.
    pub fn run(&self, operation: Operation, batch: &[impl AsRef<[u8]>]) -> Result<Vec<bool>> {
        for _ in 0..MOST_REPLACEMENTS {
            let sighting = self.sighting().clone();
            let error = match self.round_trip(&sighting, operation, batch) {
                Err(error) if sighting.placement.is_doubted_by(&error) => error,
                outcome => return outcome,
            };
            let at = Moment::now();
            let placement = Arc::new(self.client.expected_placement(&self.name)?);
            if placement == sighting.placement {
                return Err(error);
            }
            *self.sighting() = Sighting { placement, at };
        }
        Err(Error::Changed(text(&self.name)))
    }

    fn round_trip(
        &self,
        Sighting { placement, at }: &Sighting,
        operation: Operation,
        batch: &[impl AsRef<[u8]>],
    ) -> Result<Vec<bool>> {
        let shares = share_out(batch, placement.keys().len());
        let request =
            |share: &Share| operation.request(&placement.keys()[share.shard], &share.items);
        let mut requests: Vec<_> = shares.iter().map(request).collect::<Result<_>>()?;
        if operation != Operation::Lookup || at.elapsed() > MANIFEST_INTERVAL {
            requests.extend(placement.check());
        }
        let sent = Moment::now();
        let mut replies = self.client.router.exchange(&requests);
        if let Some(manifest) = replies.drain(shares.len()..).next() {
            placement.verify(manifest)?;
            *self.sighting() = Sighting { placement: placement.clone(), at: sent };
        }

        let mut answers = vec![false; batch.len()];
        for (share, reply) in shares.iter().zip(replies) {
            let reply =
                reply.map_err(|error| placement.explain(share.shard, without_count(error)))?;
            let own = match &reply {
                Value::BulkString(bitmap) => answers_in(bitmap, share.items.len()),
                _ => None,
            };
            share.scatter(own.ok_or_else(|| Error::Protocol("a bitmap".into()))?, &mut answers);
        }
        Ok(answers)
    }
}

/// A full filter says how many items went in. That is of one part, and would mislead the caller.
fn without_count(mut error: Error) -> Error {
    if let Error::Server(message) = &mut error
        && let Some(end) = message.rfind("; the first ")
    {
        message.truncate(end);
    }
    error
}
