//! What a request may depend on, besides its arguments.

/// Whoever sent a command. The questions are not cheap, so ask only when the answer matters.
pub trait Sender {
    /// Whether this repeats what a primary, an AOF, a snapshot or a migrating slot's owner already
    /// did. If so, no local setting, limit or clock may change the outcome.
    fn must_be_obeyed(&self) -> bool;

    /// Whether RedisBloom may have written the command. Only `dialect.rs` asks.
    fn may_be_redisbloom(&self) -> bool;

    /// Keeps an argument out of the slow log and `MONITOR`. It is known by how many follow it.
    fn hide_argument(&self, following: usize);
}
