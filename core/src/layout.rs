//! The two ways in which a filter can be laid out.

/// Whose hashing, sizing and encoding a filter uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Native,
    RedisBloom,
}

impl Layout {
    pub const ALL: [Self; 2] = [Self::Native, Self::RedisBloom];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::RedisBloom => "redisbloom",
        }
    }
}
