//! The settings. `host` offers them on the `loadmodule` line and to `CONFIG`.

mod list;
mod setting;

pub use self::list::{
    ALL, CF_MAX_EXPANSIONS, LOAD_SNAPSHOT, MAX_KEY_BYTES, bloom_defaults, cuckoo_defaults, named,
};
pub use self::setting::Setting;
