//! The client against real servers, a behaviour to a file.

mod cluster;
mod confirmed;
mod connections;
mod forks;
mod lag;
mod lookups;
mod manual;
mod mirrors;
mod publishing;
mod relay;
mod shards;
mod signals;
mod tour;
mod transfers;

use std::time::Duration;

use ironbloom_client::{Blueprint, Client, ConnectOptions, Filter, IfExists, OpenOptions};
use ironbloom_tests::{Server, wait_until};

/// So low that no test meets a false positive.
const ERROR: f64 = 1e-9;
const LAG: Duration = Duration::from_millis(200);
const MIRRORED: OpenOptions = OpenOptions { max_lag: Some(LAG), confirmed: false };
const CONFIRMED: OpenOptions = OpenOptions { max_lag: None, confirmed: true };

fn blueprint(shards: usize) -> Blueprint<'static> {
    Blueprint { shards, ..Blueprint::new(1000, ERROR) }
}

/// Gives up on a server soon, for tests that take it away.
fn impatient(url: &str) -> Client {
    let options = ConnectOptions { timeout: Duration::from_millis(500), ..Default::default() };
    Client::connect_with(url, &options).unwrap()
}

/// A server with an empty filter at the key `k`.
fn with_filter(blueprint: Blueprint) -> (Server, Client, Filter) {
    let server = Server::start();
    let client = Client::connect(&server.url()).unwrap();
    client.create("k", blueprint, IfExists::Fail).unwrap();
    let filter = client.open("k").unwrap();
    (server, client, filter)
}

/// A sharded filter also has its manifest and its ledger.
fn keys_of(shards: usize) -> usize {
    if shards > 1 { shards + 2 } else { 1 }
}

fn shard_key(client: &Client, shard: usize) -> String {
    String::from_utf8(client.placement("k").unwrap().keys()[shard].clone()).unwrap()
}

/// Waits until the mirror itself, not the server, gives this answer for every item.
#[track_caller]
fn await_mirror(mirror: &Filter, items: impl IntoIterator<Item: AsRef<[u8]>>, answer: bool) {
    let items: Vec<_> = items.into_iter().collect();
    wait_until("the mirror has followed", || {
        mirror.try_contains_many(&items).is_some_and(|found| !found.contains(&!answer))
    });
}
