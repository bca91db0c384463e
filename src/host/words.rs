//! The server's strings for the words of a replicated command.

use std::cell::Cell;
use std::ptr::null_mut;

use redis_module::raw::RedisModuleString;

use super::api::new_string;
use crate::requests::replicated::Word;

/// The longest creation has fewer words.
const CACHED_POSITIONS: usize = 20;

/// One reference to a string of the server's.
pub(super) struct OwnedString(*mut RedisModuleString);

impl OwnedString {
    pub fn new(bytes: &[u8]) -> Self {
        Self(new_string(bytes))
    }

    pub fn as_ptr(&self) -> *mut RedisModuleString {
        self.0
    }
}

impl Drop for OwnedString {
    fn drop(&mut self) {
        // SAFETY: nothing else gives up this reference.
        unsafe { api!(RedisModule_FreeString)(null_mut(), self.0) };
    }
}

/// The last word at each position. Keys are mostly created alike, so a creation seldom has to
/// format and allocate its words afresh.
#[derive(Default)]
struct RecentWords([Option<(Word, OwnedString)>; CACHED_POSITIONS]);

thread_local! {
    /// Leaked, since a destructor would run when the server can no longer free strings.
    static SPARE: Cell<Option<&'static mut RecentWords>> = Cell::new(Some(Box::leak(Box::default())));
}

/// The cache, taken for one command, so that no other can free a string that this one uses. A
/// second command that is written meanwhile gets an empty lease.
pub(super) struct WordLease(Option<&'static mut RecentWords>);

impl WordLease {
    #[inline]
    pub fn take() -> Self {
        Self(SPARE.take())
    }

    /// A string that lives until the lease ends, or is asked for this position again.
    #[inline(always)]
    pub fn string(&mut self, position: usize, word: Word) -> Option<*mut RedisModuleString> {
        let slot = self.0.as_mut()?.0.get_mut(position)?;
        match slot {
            Some((known, string)) if is_same(*known, word) => Some(string.as_ptr()),
            _ => Some(replace(slot, word)),
        }
    }
}

impl Drop for WordLease {
    #[inline]
    fn drop(&mut self) {
        if let Some(words) = self.0.take() {
            SPARE.set(Some(words));
        }
    }
}

#[inline(always)]
fn is_same(known: Word, word: Word) -> bool {
    match (known, word) {
        // Addresses are enough for literals, and a miss only costs time.
        (Word::Text(known), Word::Text(text)) => std::ptr::eq(known, text),
        (Word::Integer(known), Word::Integer(integer)) => known == integer,
        (Word::Double(known), Word::Double(double)) => known.to_bits() == double.to_bits(),
        _ => false,
    }
}

#[cold]
fn replace(slot: &mut Option<(Word, OwnedString)>, word: Word) -> *mut RedisModuleString {
    let (_, string) = slot.insert((word, OwnedString::new(word.to_string().as_bytes())));
    string.as_ptr()
}
