//! What only Valkey offers.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::OnceLock;

use super::api::Context;

type ClientQuestion = unsafe extern "C" fn(Context) -> c_int;

static MUST_OBEY: OnceLock<Option<ClientQuestion>> = OnceLock::new();

fn valkey_api(name: &CStr) -> Option<NonNull<c_void>> {
    let mut function: *mut c_void = null_mut();
    // SAFETY: the server writes a pointer there, or leaves it alone.
    unsafe { api!(RedisModule_GetApi)(name.as_ptr(), (&raw mut function).cast()) };
    NonNull::new(function)
}

pub(super) fn init() {
    let function = valkey_api(c"ValkeyModule_MustObeyClient");
    // SAFETY: that is the function's signature.
    let typed =
        |function| unsafe { std::mem::transmute::<NonNull<c_void>, ClientQuestion>(function) };
    MUST_OBEY.get_or_init(|| function.map(typed));
}

/// Valkey's own test, which also covers the stream of a slot migration.
pub(super) fn must_obey_client() -> Option<ClientQuestion> {
    *MUST_OBEY.get()?
}

/// From Valkey 8.1.
pub(super) fn is_valkey() -> bool {
    must_obey_client().is_some()
}
