//! The module inside a real server, a behaviour to a file.

mod bad_input;
mod bulk;
mod chunks;
mod cluster;
mod confirmation;
mod control_groups;
mod conventions;
mod documents;
mod dumps;
mod eviction;
mod example_configuration;
mod features;
mod files;
mod io_threads;
mod limits;
mod migration;
mod mirror_log;
mod peer;
mod persistence;
mod recorded_replies;
mod replication;
mod settings;
mod sketch_options;
mod sketch_windows;
mod slot_migration;
mod start_up;
mod window;

use ironbloom_tests::{Command, Server, Setup, encode, repository};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(repository("tests/fixtures").join(name)).unwrap()
}

/// A server that has replayed these commands.
fn from_aof(commands: impl IntoIterator<Item = Command>) -> Server {
    Setup::default().config("appendonly yes").file("appendonly.aof", encode(commands)).start()
}

/// What an AOF holds.
fn commands_in(mut stream: &[u8]) -> Vec<Command> {
    let commands = std::iter::from_fn(|| ironbloom_tests::Reply::read(&mut stream).ok());
    commands
        .map(|words| Command::default().args(words.list().iter().map(|word| word.bytes())))
        .collect()
}
