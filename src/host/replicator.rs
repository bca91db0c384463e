//! What a write sends to replicas and the AOF.

use std::cell::RefCell;
use std::ffi::CStr;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ptr::null_mut;

use redis_module::raw::RedisModuleString;
use smallvec::SmallVec;

use super::api::{Context, new_string};
use super::arg::Arg;

const RECENT_WORDS: usize = 16;

thread_local! {
    /// The last word at each position. Keys are mostly created alike, so a creation seldom has to
    /// format and allocate its words afresh.
    static RECENT: RefCell<[(Option<Identity>, *mut RedisModuleString); RECENT_WORDS]> =
        const { RefCell::new([(None, null_mut()); RECENT_WORDS]) };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Identity {
    /// Compared by address, which is enough for literals.
    Text(*const str),
    Integer(u64),
    Double(f64),
}

/// A double is written with the digits that give it back exactly.
pub trait Word: Display {
    fn identity(&self) -> Identity;
}

macro_rules! words {
    ($($kind:ident: $($type:ty),*;)*) => {$($(
        impl Word for $type {
            fn identity(&self) -> Identity {
                Identity::$kind(*self as _)
            }
        }
    )*)*};
}

words!(Text: &'static str; Integer: u8, u16, u32, u64; Double: f64;);

/// Only a committed write is given one.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    pub(super) ctx: Context,
    pub(super) key: &'a Arg,
}

impl<'a> Replay<'a> {
    /// The client's own command. Right only if nothing local decided what it did.
    pub fn verbatim(self) {
        // SAFETY: the context is this command's.
        unsafe { api!(RedisModule_ReplicateVerbatim)(self.ctx) };
    }

    /// Another command, with the key as its first argument.
    pub fn command(self, name: &'static CStr) -> Line<'a> {
        let (words, owned) = (SmallVec::new(), SmallVec::new());
        let mut line = Line { ctx: self.ctx, name, words, owned, borrowed: PhantomData };
        line.args([self.key]);
        line
    }
}

/// A command in the making.
pub struct Line<'a> {
    ctx: Context,
    name: &'static CStr,
    words: SmallVec<[*mut RedisModuleString; 16]>,
    owned: SmallVec<[*mut RedisModuleString; 16]>,
    borrowed: PhantomData<&'a Arg>,
}

impl<'a> Line<'a> {
    pub fn args(&mut self, args: impl IntoIterator<Item = &'a Arg>) -> &mut Self {
        self.words.extend(args.into_iter().map(|arg| arg.0));
        self
    }

    pub fn bytes(&mut self, word: impl AsRef<[u8]>) -> &mut Self {
        let word = new_string(word.as_ref());
        self.words.push(word);
        self.owned.push(word);
        self
    }

    /// A keyword or a parameter.
    pub fn word(&mut self, word: impl Word) -> &mut Self {
        let (identity, slot) = (word.identity(), self.words.len() % RECENT_WORDS);
        RECENT.with_borrow_mut(|recent| {
            let (known, string) = &mut recent[slot];
            if *known != Some(identity) {
                // This command may be using the old one, so it is freed with the line.
                self.owned.extend(known.replace(identity).map(|_| *string));
                *string = new_string(word.to_string().as_bytes());
            }
            self.words.push(*string);
        });
        self
    }

    pub fn option(&mut self, name: &'static str, value: Option<impl Word>) -> &mut Self {
        match value {
            Some(value) => self.word(name).word(value),
            None => self,
        }
    }

    pub fn send(&mut self) {
        let (name, words) = (self.name.as_ptr(), &self.words);
        // SAFETY: "v" takes an array of live strings and its length. The server retains them.
        unsafe {
            api!(RedisModule_Replicate)(self.ctx, name, c"v".as_ptr(), words.as_ptr(), words.len())
        };
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        for &word in &self.owned {
            // SAFETY: the line was given the string, and nothing else gives up this reference.
            unsafe { api!(RedisModule_FreeString)(null_mut(), word) };
        }
    }
}
