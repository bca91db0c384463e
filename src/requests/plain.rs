//! Plain bytes in a server's place, for the unit tests and the fuzzers.

use crate::error::Result;
use crate::requests::argument::Argument;
use crate::requests::replicated::{CommandWriter, Creation, Word};
use crate::requests::sender::Sender;

pub type Words = Vec<Vec<u8>>;

impl Argument for Vec<u8> {
    fn bytes(&self) -> &[u8] {
        self
    }

    fn unusual_double(&self) -> Option<f64> {
        str::from_utf8(self).ok()?.parse().ok().filter(|value: &f64| !value.is_nan())
    }
}

impl CommandWriter for Words {
    fn word(&mut self, word: impl Into<Word>) -> &mut Self {
        self.bytes(word.into().to_string().as_bytes())
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.push(bytes.to_vec());
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Client,
    Primary,
}

impl Sender for Origin {
    fn must_be_obeyed(&self) -> bool {
        *self == Self::Primary
    }

    fn may_be_redisbloom(&self) -> bool {
        *self == Self::Primary
    }

    /// There is no log to keep it out of.
    fn hide_argument(&self, _following: usize) {}
}

pub fn words(text: &str) -> Words {
    text.split_whitespace().map(Into::into).collect()
}

pub fn written(creation: &impl Creation) -> Words {
    let mut words = Words::new();
    creation.write(&mut words);
    words
}

#[track_caller]
pub fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("a refusal").to_string()
}
