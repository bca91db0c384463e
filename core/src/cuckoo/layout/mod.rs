//! Where each layout puts an item's fingerprint.

mod compaction;
pub(super) mod native;
pub(super) mod native_placement;
pub(super) mod redisbloom;
