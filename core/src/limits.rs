//! The range of each parameter.

/// The most items that a filter, or one of its stages, can be sized for.
pub const MAX_CAPACITY: u64 = 1 << 48;

/// The largest factor by which a filter's next stage can exceed its last.
pub const MAX_EXPANSION: u16 = 32_768;
