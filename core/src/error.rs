pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. A refused operation has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A filter that may not grow has no room.
    #[error("the filter is full")]
    Full,
    #[error("the filter cannot grow: {0}")]
    CannotGrow(&'static str),
    #[error("the filter has as many tables as it may")]
    TooManyTables,
    #[error("the key would need {needed} bytes, and {limit} allows it {allowed}")]
    OverLimit { needed: usize, allowed: usize, limit: &'static str },
    #[error("the memory could not be allocated")]
    OutOfMemory,
    /// A parameter or an operand does not suit the operation.
    #[error("{0}")]
    Invalid(Box<str>),
    #[error("a counter would overflow")]
    Overflow,
    /// Stored data breaks its format's rules.
    #[error("bad data: {0}")]
    Corrupt(&'static str),
    /// Stored data may be sound, in a version or with an option that we do not read.
    #[error("{0} is not supported")]
    Unsupported(Box<str>),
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
