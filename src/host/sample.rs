//! Looks at keys of any type, without counting as a use of them.

use std::ffi::{c_int, c_void};
use std::sync::Mutex;

use redis_module::raw::{self, RedisModuleKey, RedisModuleString, RedisModuleType};

use super::api::{Context, OK};
use super::arg::Arg;
use super::inquiry::{Answer, own_context};
use crate::requests::argument::Argument;

/// About what the server spends on a key, besides its name and value.
const KEY_OVERHEAD: usize = 40;

type Measure = unsafe extern "C" fn(*const c_void) -> usize;

/// By the address of each of the module's types.
static MEASURES: Mutex<Vec<(usize, Measure)>> = Mutex::new(Vec::new());

pub(super) fn measure_with(kind: *mut RedisModuleType, measure: Measure) {
    MEASURES.lock().unwrap().push((kind.addr(), measure));
}

/// What the eviction policies go by. The server keeps only one of the last two.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub milliseconds_left: Option<i64>,
    pub milliseconds_idle: i64,
    pub frequency: i64,
}

impl Usage {
    /// # Safety
    ///
    /// The key is open, and has a value.
    unsafe fn read(key: *mut RedisModuleKey) -> Self {
        debug_assert!(!key.is_null());
        let (mut milliseconds_idle, mut frequency) = (0, 0);
        // SAFETY: the caller's contract.
        let left = unsafe {
            api!(RedisModule_GetLRU)(key, &mut milliseconds_idle);
            api!(RedisModule_GetLFU)(key, &mut frequency);
            api!(RedisModule_GetExpire)(key)
        };
        Self { milliseconds_left: (left >= 0).then_some(left), milliseconds_idle, frequency }
    }

    /// Of the key of a running command, if it exists.
    pub fn of(ctx: Context, name: &Arg) -> Option<Self> {
        // For writing, since a read of a missing key is counted and announced.
        let mode = raw::REDISMODULE_WRITE | raw::REDISMODULE_OPEN_KEY_NOTOUCH;
        // SAFETY: the context and the name are the command's, during which no key expires.
        unsafe {
            let key = api!(RedisModule_OpenKey)(ctx, name.0, mode as c_int).cast();
            let exists = api!(RedisModule_KeyType)(key) != raw::REDISMODULE_KEYTYPE_EMPTY as c_int;
            let usage = exists.then(|| Self::read(key));
            api!(RedisModule_CloseKey)(key);
            usage
        }
    }
}

/// A key that a scan is visiting.
pub(super) struct Visited {
    pub name: Arg,
    pub usage: Usage,
    key: *mut RedisModuleKey,
}

impl Visited {
    pub fn bytes(&self) -> usize {
        let overhead = KEY_OVERHEAD + self.name.bytes().len();
        // SAFETY: the key is open during the visit, and a type's measure takes that type's values.
        unsafe {
            let kind = api!(RedisModule_ModuleTypeGetType)(self.key).addr();
            let own = MEASURES.lock().unwrap().iter().find(|(known, _)| *known == kind).copied();
            if let Some((_, measure)) = own {
                return overhead + measure(api!(RedisModule_ModuleTypeGetValue)(self.key));
            }
            let least = overhead + api!(RedisModule_ValueLength)(self.key);
            if api!(RedisModule_KeyType)(self.key) == raw::REDISMODULE_KEYTYPE_STRING as c_int {
                return least;
            }
            let usage = Answer::to(c"MEMORY", c"USAGE", self.name.bytes());
            usage.and_then(|usage| usage.number()).unwrap_or(least)
        }
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&Visited);

/// Selects each database that has keys in turn, and gives their number.
pub(super) fn databases() -> impl Iterator<Item = usize> {
    // SAFETY: this is the main thread, and the context's client is no user's.
    let select = |index| unsafe {
        let exists = api!(RedisModule_SelectDb)(own_context(), index) == OK;
        exists.then(|| api!(RedisModule_DbSize)(own_context()) as usize)
    };
    (0..).map_while(select).filter(|&keys| keys > 0)
}

/// Visits about `most` keys of the selected database, in the order of their hashes, and counts them.
pub(super) fn visit(most: usize, mut visitor: impl FnMut(&Visited)) -> usize {
    let seen = std::cell::Cell::new(0);
    let mut counting: Visitor = &mut |key| {
        seen.set(seen.get() + 1);
        visitor(key);
    };
    // SAFETY: this is the main thread. The cursor is freed here, and the visitor outlives the scan.
    unsafe {
        let (cursor, visitor) = (api!(RedisModule_ScanCursorCreate)(), (&raw mut counting).cast());
        while seen.get() < most
            && api!(RedisModule_Scan)(own_context(), cursor, Some(visit_one), visitor) != 0
        {
        }
        api!(RedisModule_ScanCursorDestroy)(cursor);
    }
    seen.get()
}

unsafe extern "C" fn visit_one(
    _ctx: Context,
    name: *mut RedisModuleString,
    key: *mut RedisModuleKey,
    visitor: *mut c_void,
) {
    if !key.is_null() {
        // SAFETY: the server has opened the key, and `visitor` is what `visit` gave.
        unsafe {
            (*visitor.cast::<Visitor>())(&Visited { name: Arg(name), usage: Usage::read(key), key })
        };
    }
}
