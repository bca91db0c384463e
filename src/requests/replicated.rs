//! The way back: from a request to the words that replicas and the AOF are sent.

use std::ffi::CStr;
use std::fmt;

use super::syntax::Param;

/// A keyword or a parameter. A double is written with the digits that give it back exactly.
#[derive(Clone, Copy, Debug)]
pub enum Word {
    Text(&'static str),
    Integer(u64),
    Double(f64),
}

impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(formatter),
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Double(double) => double.fmt(formatter),
        }
    }
}

macro_rules! word_from {
    ($variant:ident: $($type:ty),*) => {$(
        impl From<$type> for Word {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

word_from!(Text: &'static str);
word_from!(Integer: u8, u16, u32, u64);
word_from!(Double: f64);

/// Takes the arguments that follow a command's key.
pub trait CommandWriter {
    fn word(&mut self, word: impl Into<Word>) -> &mut Self;

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;

    /// The keyword and the value, if there is a value.
    #[inline(always)]
    fn option(&mut self, param: Param, value: Option<impl Into<Word>>) -> &mut Self {
        match value {
            Some(value) => self.word(param.keyword).word(value),
            None => self,
        }
    }
}

/// A key's creation, with nothing left to the settings.
pub trait Creation {
    /// The command that builds the same value anywhere.
    const COMMAND: &'static CStr;

    fn write(&self, command: &mut impl CommandWriter);

    /// Whether the client's own command says as much, to any version of us and to RedisBloom.
    /// Passing that on costs less than writing another.
    fn is_spelled_out(&self) -> bool {
        false
    }

    /// From `EX`. It is replicated apart, as a time.
    fn ttl_seconds(&self) -> Option<u64> {
        None
    }
}
