//! The five types of value, and how a server or a file names them.

use ironbloom_core::embedding::bloom::RawBloom;
use ironbloom_core::embedding::count_min::RawCountMin;
use ironbloom_core::embedding::cuckoo::RawCuckoo;
use ironbloom_core::embedding::t_digest::RawTDigest;
use ironbloom_core::embedding::top_k::RawTopK;
use ironbloom_core::embedding::{Format, Value};
use redis::{Cmd, cmd};

/// One of Ironbloom's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A Bloom filter, sharded or not.
    Bloom,
    /// A cuckoo filter.
    Cuckoo,
    /// A count-min sketch.
    CountMin,
    /// A Top-K sketch.
    TopK,
    /// A t-digest.
    TDigest,
}

impl Kind {
    const ALL: [Self; 5] = [Self::Bloom, Self::Cuckoo, Self::CountMin, Self::TopK, Self::TDigest];

    /// In lower case, such as `count-min`.
    pub fn name(self) -> &'static str {
        ["bloom", "cuckoo", "count-min", "top-k", "t-digest"][self as usize]
    }

    /// The start of one of its commands.
    pub(crate) fn command(self, verb: &str) -> Cmd {
        cmd(&format!("{}.{verb}", ["BF", "CF", "CMS", "TOPK", "TDIGEST"][self as usize]))
    }

    fn formats(self) -> &'static [Format] {
        match self {
            Self::Bloom => RawBloom::FORMATS,
            Self::Cuckoo => RawCuckoo::FORMATS,
            Self::CountMin => RawCountMin::FORMATS,
            Self::TopK => RawTopK::FORMATS,
            Self::TDigest => RawTDigest::FORMATS,
        }
    }

    /// The kind of a key whose `TYPE` is this.
    pub(crate) fn of_type(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.formats().iter().any(|format| format.name == name))
    }

    pub(crate) fn of<T: Value>() -> Self {
        Self::of_type(T::FORMATS[0].name).expect("it is one of the five types")
    }
}
