//! Real clients, timed by the script that also tests them.

use std::process::Command;

use ironbloom_tests::{module, repository};

use crate::cores;
use crate::run::Run;

pub fn run(_: &Run) {
    run_script("bench");
}

pub fn python_package(_: &Run) {
    run_script("bench-package");
}

fn run_script(task: &str) {
    // The script's servers and clients share the cores as the system sees fit.
    cores::pin(cores::THIS_THREAD, cores::BOTH);
    let mut script = Command::new(repository("tests/clients/run"));
    assert!(script.arg(task).env("MODULE", module()).status().unwrap().success());
    cores::pin(cores::THIS_THREAD, cores::CLIENT);
}
