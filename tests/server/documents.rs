//! What the README and the manual show.

use std::fs::read_to_string;

use ironbloom_tests::{Reply, Server, repository};

use crate::conventions::CALLS;

/// As redis-cli prints it.
fn shown(reply: &Reply) -> String {
    match reply {
        Reply::Integer(value) => format!("(integer) {value}\n"),
        Reply::Error(message) => format!("(error) {message}\n"),
        Reply::Array(list) => {
            (1..).zip(list).map(|(number, reply)| format!("{number}) {}", shown(reply))).collect()
        }
        other => format!("{other}\n"),
    }
}

#[test]
fn the_sessions_in_the_manual_are_real() {
    for page in ["README.md", "docs/commands.md"] {
        let (text, mut server) = (read_to_string(repository(page)).unwrap(), Server::start());
        let sessions = text.split("```").filter_map(|block| block.strip_prefix("text\n> "));
        let exchanges: Vec<_> = sessions.flat_map(|session| session.split("\n> ")).collect();
        assert!(!exchanges.is_empty());
        for (command, expected) in
            exchanges.iter().map(|exchange| exchange.split_once('\n').unwrap())
        {
            assert_eq!(shown(&server.run(command)).trim(), expected.trim(), "{command}");
        }
    }
}

#[test]
fn every_command_is_in_the_reference() {
    let reference = read_to_string(repository("docs/commands.md")).unwrap();
    for name in CALLS.map(|call| call.0.split(' ').next().unwrap()) {
        assert!(reference.contains(&format!("{name} ")), "{name}");
    }
}
