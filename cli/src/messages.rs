//! What goes to standard error, and how users' text is shown.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

/// A line under the program's name.
pub fn note(message: impl Display) {
    print_error(&format!("ironbloom: {message}"));
}

/// A URL in the wrong place would be quoted as a key, a file or an unknown word, password and all.
pub fn print_error(message: &str) {
    let mut message = message.to_string();
    for argument in std::env::args_os() {
        if let Some((_, rest)) = argument.to_string_lossy().split_once("://")
            && (rest.contains('@') || rest.contains("pass="))
        {
            message = message.replace(rest, "...").replace(&shown(rest.as_bytes()), "...");
        }
    }
    // There is nowhere left to report a failure.
    _ = writeln!(io::stderr(), "{message}");
}

/// Whether whoever reads the output has stopped, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// Any bytes as one line that a terminal only displays. No two give the same text.
pub fn shown(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        // Quotes are harmless, and easier to read as they are.
        for piece in chunk.valid().split_inclusive(['"', '\'']) {
            let before_quote = piece.trim_end_matches(['"', '\'']);
            text.extend(before_quote.escape_debug());
            text.push_str(&piece[before_quote.len()..]);
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// A path, as a message shows it.
pub fn shown_path(path: &std::path::Path) -> String {
    shown(path.as_os_str().as_encoded_bytes())
}
