//! Servers on two kinds of processor hold the same values, and open each other's files.
//!
//! `OTHER_SERVER` and `OTHER_MODULE` name the second. The servers must be of one Redis release.

mod arithmetic;
mod files;
mod replication;

use std::env;

use ironbloom_tests::{Command, Server, Setup};

fn setups() -> [Setup; 2] {
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let other = Setup::default().program(variable("OTHER_SERVER")).module(variable("OTHER_MODULE"));
    [Setup::default(), other]
}

fn both_ways() -> [[Setup; 2]; 2] {
    let [one, other] = setups();
    [[one.clone(), other.clone()], [other, one]]
}

/// Compares key by key first, to name the one that differs.
#[track_caller]
fn assert_same_values(one: &mut Server, other: &mut Server) {
    let keys = one.run("KEYS *");
    assert!(!keys.list().is_empty());
    let digests =
        |key: &ironbloom_tests::Reply| Command::new("DEBUG DIGEST-VALUE").arg(key.bytes());
    assert_same_replies(one, other, &keys.list().iter().map(digests).collect::<Vec<_>>());
    assert_eq!(one.digest(), other.digest());
}

#[track_caller]
fn assert_same_replies(one: &mut Server, other: &mut Server, commands: &[Command]) {
    let replies = one.pipeline(commands).into_iter().zip(other.pipeline(commands));
    for (command, (reply, others_reply)) in commands.iter().zip(replies) {
        assert!(!reply.is_error(), "{command:?}: {reply}");
        assert_eq!(reply.to_string(), others_reply.to_string(), "{command:?}");
    }
}

/// Without this, the others could pass on one processor.
#[test]
fn the_servers_run_on_different_processors() {
    let [one, other] = setups().map(|setup| setup.start().info("server", "os"));
    assert_ne!(one.rsplit(' ').next(), other.rsplit(' ').next());
}
