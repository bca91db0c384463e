//! How the filter is stored. docs/formats.md describes the bytes.

mod native;
mod redisbloom;
mod value;
