//! Error replies.

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

pub const NOT_FOUND: &str = "ERR not found";
pub const EXISTS: &str = "ERR item exists";

/// An error reply. The wording is RedisBloom's wherever it has one, so some lack the `ERR`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The dispatcher adds the command's name.
    #[error("ERR wrong number of arguments")]
    Arity,
    #[error("WRONGTYPE Operation against a key holding the wrong kind of value")]
    WrongType,
    #[error("ERR the filter is incomplete: LOADCHUNK has not been given its last chunk")]
    Incomplete,
    #[error("{0}")]
    Fixed(&'static str),
    #[error("{0}")]
    Worded(Box<str>),
}

impl From<ironbloom_core::Error> for Error {
    #[cold]
    fn from(error: ironbloom_core::Error) -> Self {
        format!("ERR {error}").into()
    }
}

impl From<&'static str> for Error {
    fn from(message: &'static str) -> Self {
        Self::Fixed(message)
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Worded(message.into())
    }
}

/// A user's bytes, made short and printable, for an error or a log line.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 48;
    let more = if bytes.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", bytes[..bytes.len().min(SHOWN)].escape_ascii())
}
