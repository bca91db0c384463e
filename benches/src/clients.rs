//! Real clients, timed by the script that also tests them.

use std::process::Command;

use ironbloom_tests::{module, repository};

use crate::race;

pub fn run() {
    // The script's servers and clients share the cores as the system sees fit.
    race::pin(0, &[race::SERVER_CORE, race::CLIENT_CORE]);
    let mut script = Command::new(repository("tests/clients/run"));
    assert!(script.arg("bench").env("MODULE", module()).status().unwrap().success());
    race::pin(0, &[race::CLIENT_CORE]);
}
