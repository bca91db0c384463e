//! The examples in the manual.

use ironbloom_tests::{Server, repository};

use crate::shell::Shell;

fn read(page: &str) -> String {
    std::fs::read_to_string(repository(page)).unwrap()
}

#[test]
fn the_sessions_in_the_manual_are_real() {
    for page in ["README.md", "docs/command-line.md"] {
        let (text, server) = (read(page), Server::start());
        let shell = Shell::on(&server);
        let sessions = text.split("```").filter_map(|block| block.strip_prefix("console\n$ "));
        let steps: Vec<_> = sessions.flat_map(|session| session.trim_end().split("\n$ ")).collect();
        assert!(!steps.is_empty());
        for step in steps {
            let (script, expected) = step.split_once('\n').unwrap_or((step, ""));
            assert_eq!(shell.ok(script).trim_end(), expected, "{script}");
        }
    }
}

#[test]
fn every_flag_is_in_the_manual_and_completes() {
    let manual = read("docs/command-line.md") + &read("docs/connecting.md");
    let shell = Shell::without_server();
    let help = shell.ok(
        "for job in load check build export import delete report size; do ironbloom $job -h; done",
    );
    let completions = shell.ok("ironbloom completions bash");
    let words = help.split(|letter: char| letter != '-' && !letter.is_ascii_lowercase());
    for flag in words.filter(|word| word.starts_with("--")) {
        assert!(manual.contains(flag) && completions.contains(flag), "{flag}");
    }
}
