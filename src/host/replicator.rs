//! What a write sends to replicas and the AOF.

use std::ffi::CStr;
use std::marker::PhantomData;

use redis_module::raw::RedisModuleString;
use smallvec::SmallVec;

use super::api::Context;
use super::arg::Arg;
use super::words::{OwnedString, WordLease};
use crate::requests::replicated::{CommandWriter, Word};

/// Only a committed write is given one.
#[derive(Clone, Copy)]
pub struct Replicator<'a> {
    pub(super) ctx: Context,
    pub(super) key: &'a Arg,
}

impl<'a> Replicator<'a> {
    /// The client's own command. Right only if nothing local decided what it did.
    #[inline]
    pub fn verbatim(self) {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_ReplicateVerbatim)(self.ctx) };
    }

    /// Another command: `name`, the key, and what `write` adds.
    #[inline]
    pub fn send(self, name: &CStr, write: impl FnOnce(&mut ReplicatedCommand<'a>)) {
        let mut command = ReplicatedCommand {
            words: SmallVec::new(),
            owned: Vec::new(),
            cached: WordLease::take(),
            borrowed: PhantomData,
        };
        command.words.push(self.key.0);
        write(&mut command);
        let words = &command.words;
        debug_assert!(words.iter().all(|word| !word.is_null()));
        // SAFETY: "v" takes an array of live strings and its length. The server retains them.
        unsafe {
            api!(RedisModule_Replicate)(
                self.ctx,
                name.as_ptr(),
                c"v".as_ptr(),
                words.as_ptr(),
                words.len(),
            )
        };
    }

    /// The key expires at this time, in milliseconds since 1970.
    pub fn deadline(self, deadline: u64) {
        self.send(c"PEXPIREAT", |command| _ = command.word(deadline));
    }
}

/// The arguments of a command in the making. Each is kept alive by one of the other fields.
pub struct ReplicatedCommand<'a> {
    words: SmallVec<[*mut RedisModuleString; 20]>,
    owned: Vec<OwnedString>,
    /// `words` only grows, so no position is asked for twice.
    cached: WordLease,
    borrowed: PhantomData<&'a Arg>,
}

impl<'a> ReplicatedCommand<'a> {
    /// The client's own arguments, which need no copy.
    pub fn arguments(&mut self, arguments: impl IntoIterator<Item = &'a Arg>) -> &mut Self {
        self.words.extend(arguments.into_iter().map(|argument| argument.0));
        self
    }

    #[cold]
    fn uncached_word(&mut self, word: Word) {
        self.bytes(word.to_string().as_bytes());
    }
}

impl CommandWriter for ReplicatedCommand<'_> {
    #[inline(always)]
    fn word(&mut self, word: impl Into<Word>) -> &mut Self {
        let word = word.into();
        match self.cached.string(self.words.len(), word) {
            Some(string) => self.words.push(string),
            None => self.uncached_word(word),
        }
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let string = OwnedString::new(bytes);
        self.words.push(string.as_ptr());
        self.owned.push(string);
        self
    }
}
