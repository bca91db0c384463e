//! The two ways in which a filter can be laid out.

/// Whose hashing, sizing and encoding a filter uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Ours, which is faster and keeps its error rate.
    Native,
    /// RedisBloom's, bit for bit.
    RedisBloom,
}

impl Layout {
    /// Both, in the order of their numbers.
    pub const ALL: [Self; 2] = [Self::Native, Self::RedisBloom];

    /// The one that has this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|layout| layout.name() == name)
    }

    /// In lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::RedisBloom => "redisbloom",
        }
    }
}
