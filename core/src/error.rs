//! What can go wrong.

use std::io;

/// The result of anything that a structure may refuse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. A refused item, or a refused merge, has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A filter that may not grow has no room.
    #[error("the filter is full")]
    Full,
    /// A filter has no room, and cannot grow for the reason given.
    #[error("the filter cannot grow: {0}")]
    CannotGrow(&'static str),
    /// A cuckoo filter has no room, and may have no further table.
    #[error("the filter has as many tables as it may")]
    TooManyTables,
    /// The structure would be larger than a limit allows.
    #[error("the key would need {needed} bytes, and {limit} allows it {allowed}")]
    OverLimit {
        /// The bytes that it would take.
        needed: usize,
        /// The bytes that it may take.
        allowed: usize,
        /// What says so.
        limit: &'static str,
    },
    /// The system has no memory for it.
    #[error("the memory could not be allocated")]
    OutOfMemory,
    /// A parameter or an operand does not suit the operation.
    #[error("{0}")]
    Invalid(Box<str>),
    /// A count would pass the largest that can be held.
    #[error("a counter would overflow")]
    Overflow,
    /// A count would fall below zero.
    #[error("a counter would fall below zero")]
    Underflow,
    /// Stored data is cut short, damaged, or breaks its format's rules.
    #[error("bad data: {0}")]
    Corrupt(&'static str),
    /// Stored data may be sound, in a version or with an option that we do not read.
    #[error("{0} is not supported")]
    Unsupported(Box<str>),
    /// A file could not be read or written. This is the kind of failure, and its message.
    #[error("{1}")]
    Io(io::ErrorKind, Box<str>),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error.kind(), error.to_string().into())
    }
}

impl Error {
    #[cold]
    pub(crate) fn invalid(message: impl Into<Box<str>>) -> Self {
        Self::Invalid(message.into())
    }

    #[cold]
    pub(crate) fn unsupported(what: impl Into<Box<str>>) -> Self {
        Self::Unsupported(what.into())
    }
}

/// Holds decoded data to one of its format's rules.
pub(crate) fn ensure(rule: bool, otherwise: &'static str) -> Result<()> {
    if rule { Ok(()) } else { Err(Error::Corrupt(otherwise)) }
}
