//! What the README and the manual show.

use std::fs::{read_dir, read_to_string};
use std::path::{Path, PathBuf};
use std::process::Command;

use ironbloom_tests::{Reply, Server, Setup, repository};

use crate::conventions::CALLS;

/// The manual shows this in the place of any epoch.
const EPOCH: &str = "df4b855edcf3fffde57e1ab940c39793";

fn pages() -> Vec<PathBuf> {
    let docs = read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain(["README.md", "CHANGELOG.md"].map(repository)).collect()
}

/// The language and the text of each block of code.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = read_to_string(page).unwrap();
    let fenced = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, code)| (language.into(), code.into())).collect()
}

/// As redis-cli prints it.
fn shown(reply: &Reply) -> String {
    match reply {
        Reply::Integer(value) => format!("(integer) {value}\n"),
        Reply::Error(message) => format!("(error) {message}\n"),
        Reply::Bytes(_) => format!("\"{reply}\"\n"),
        Reply::Array(list) => {
            (1..).zip(list).map(|(number, reply)| format!("{number}) {}", shown(reply))).collect()
        }
        other => format!("{other}\n"),
    }
}

fn play_session(session: &str, server: &mut Server) {
    let mut epoch = EPOCH.to_string();
    for exchange in session.strip_prefix("> ").unwrap().split("\n> ") {
        let (command, expected) = exchange.split_once('\n').unwrap();
        let reply = server.run(command.replace(EPOCH, &epoch));
        if command.ends_with(" EPOCH") {
            epoch = reply.list()[0].to_string();
        }
        assert_eq!(shown(&reply).replace(&epoch, EPOCH).trim(), expected.trim(), "{command}");
    }
}

/// They would build, or run this very test, so `make` only plans them.
fn plan_make_lines(lines: &str) {
    for line in lines.lines() {
        let script = format!("make --dry-run {}", line.strip_prefix("make ").unwrap());
        let planned = Command::new("sh").args(["-c", &script]).current_dir(repository("")).output();
        assert!(planned.unwrap().status.success(), "{line}");
    }
}

#[test]
fn every_example_runs_here_or_in_another_test() {
    // These show how to install or to time it, or draw diagrams.
    let others = ["install.md", "benchmarks.md", "formats.md", "architecture.md"];
    for page in pages().iter().filter(|page| !others.iter().any(|other| page.ends_with(other))) {
        let (name, mut server) = (page.file_name().unwrap().to_str().unwrap(), None);
        for (language, code) in blocks(page) {
            match (&*language, name) {
                ("text", _) => play_session(&code, server.get_or_insert_with(Server::start)),
                ("sh", _) => plan_make_lines(&code),
                ("conf", _) => {
                    let settings = code.trim().splitn(3, ' ').nth(2).unwrap();
                    Setup::default().settings(settings).start().ok("BF.ADD k item");
                }
                // tests/clients/test_docs.py, and the manual.rs of the command and of the client.
                ("python" | "js", _)
                | ("console", "README.md" | "command-line.md")
                | ("rust", "rust.md") => {}
                _ => panic!("nothing runs this block of {name}:\n{code}"),
            }
        }
    }
}

/// As GitHub names its headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1)).map(
        |heading| {
            let is_kept = |letter: &char| letter.is_alphanumeric() || "-_ ".contains(*letter);
            heading.chars().filter(is_kept).collect::<String>().to_lowercase().replace(' ', "-")
        },
    )
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists()
                && (anchor.is_empty()
                    || anchors(&read_to_string(target).unwrap()).any(|found| found == anchor));
            assert!(is_there, "{link} in {}", page.display());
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
