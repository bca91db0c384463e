//! Explains a start-up that fails because two Bloom modules are to be loaded.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use redis_module::raw::REDISMODULE_CTX_FLAGS_SERVER_STARTUP;

use super::inquiry::Section;
use super::log;
use super::server::Server;

static IS_EXPLAINED: AtomicBool = AtomicBool::new(false);

/// Why the module's name is taken.
pub(super) fn cause() -> String {
    IS_EXPLAINED.store(true, Relaxed);
    match Section::named(c"bf").text(c"bf_ironbloom_version") {
        Some(version) => format!(
            "Ironbloom {version} is already loaded. Keep one `loadmodule` line or `--loadmodule` \
             argument for it. CONFIG REWRITE copies the argument into the configuration file"
        ),
        None => "another module named 'bf' is loaded. Remove the line `loadmodule \
                 .../redisbloom.so` (or valkey-bloom's) from the configuration"
            .into(),
    }
}

/// A RedisBloom that loads after us fails without a word of why, and the server exits.
pub(super) fn explain_later_failure() {
    if is_loading_modules() {
        // SAFETY: the module stays mapped, since a server does not unload one that has data types.
        unsafe { libc::atexit(explain) };
    }
}

fn is_loading_modules() -> bool {
    Server::without_client().has_flag(REDISMODULE_CTX_FLAGS_SERVER_STARTUP)
}

extern "C" fn explain() {
    if is_loading_modules() && !IS_EXPLAINED.load(Relaxed) {
        log::warning(
            "If the module that failed is RedisBloom or valkey-bloom, it cannot run beside \
             Ironbloom. Remove the line `loadmodule .../redisbloom.so`, or valkey-bloom's",
        );
    }
}
