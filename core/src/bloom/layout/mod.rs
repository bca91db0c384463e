//! Where each layout puts an item's bits.

pub(super) mod native;
pub(super) mod redisbloom;
