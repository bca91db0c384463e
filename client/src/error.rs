//! What can go wrong.

use redis::{FromRedisValue, Value};

/// The result of anything that may fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. No message holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A URL, an option or an argument cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The server could not be reached, or the connection broke. A write may have been applied.
    #[error("cannot talk to {address}: {reason}")]
    Connection {
        /// The server's host and port, or its socket's path.
        address: String,
        /// What went wrong.
        reason: String,
    },
    /// The server at this address did not answer in time. A write may have been applied.
    #[error("{0} did not answer in time")]
    Timeout(String),
    /// The server did not accept the user and the password, or wants them.
    #[error("{0} refused the login; check the user and the password in the URL")]
    Login(String),
    /// The server replied with this error.
    #[error("{0}")]
    Server(String),
    /// The server's reply is not what Ironbloom gives.
    #[error("the server's reply was not understood: {0}")]
    Protocol(String),
    /// This key does not exist.
    #[error("there is no filter at the key {0:?}")]
    Missing(String),
    /// This key of a sharded filter does not exist.
    #[error("the filter has lost its shard {0:?}; fill it again, or replace it")]
    LostShard(String),
    /// This key holds something else.
    #[error("the key {0:?} does not hold a Bloom filter")]
    NotAFilter(String),
    /// This key is taken.
    #[error("the key {0:?} exists")]
    Exists(String),
    /// The filter at this key may lack items. Ask the source of truth, and fill it again.
    #[error("the filter {0:?} is not confirmed to have every item")]
    Unconfirmed(String),
    /// The filter at this key was replaced or reloaded, or refused an item, during the call.
    #[error("the filter {0:?} changed meanwhile; try again")]
    Changed(String),
    /// The caller's progress function asked to stop.
    #[error("it was interrupted")]
    Interrupted,
    /// A filter in this process refused something.
    #[error(transparent)]
    Local(#[from] ironbloom_core::Error),
}

impl Error {
    /// The first word of an error that the server gave, such as `NOPERM`.
    pub fn code(&self) -> Option<&str> {
        if let Self::Server(message) = self { message.split(' ').next() } else { None }
    }

    /// Whether a filter in this process had no room.
    pub fn is_full(&self) -> bool {
        *self == Self::Local(ironbloom_core::Error::Full)
    }

    /// Why a file could not be read or written, if that is what failed.
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        if let Self::Local(ironbloom_core::Error::Io(kind, _)) = self { Some(*kind) } else { None }
    }

    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Server(message) if message == "ERR not found")
    }

    pub(crate) fn is_wrong_type(&self) -> bool {
        self.code() == Some("WRONGTYPE")
    }
}

/// A key, as a message shows it.
pub(crate) fn text(key: &[u8]) -> String {
    String::from_utf8_lossy(key).into()
}

/// Turns an error reply into an error.
pub(crate) fn checked(reply: Value) -> Result<Value> {
    let Value::ServerError(error) = reply else { return Ok(reply) };
    let message = format!("{} {}", error.code(), error.details().unwrap_or_default());
    Err(Error::Server(message.trim_end().into()))
}

pub(crate) fn parse<T: FromRedisValue>(reply: Value) -> Result<T> {
    T::from_redis_value(reply)
        .map_err(|error| Error::Protocol(format!("{:.200}", error.to_string())))
}
