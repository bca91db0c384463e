//! For a program that keeps the structures on behalf of others, as the Redis module does.
//!
//! The raw structures ask a [`Budget`] before they allocate, take the time from their caller, and
//! answer a block of items at a time. They are saved as typed fields or in [`chunks`], and can be
//! defragmented. Applications need none of this, and it may change in any release.

pub use crate::kernel::batch::{BLOCK, PerItem};
pub use crate::kernel::vector::VectorPath;
pub use crate::memory::{ArraySource, Budget, Ceiling, Defragmenter, SystemMemory};
pub use crate::persist::{Field, Fields, Format, Sink, Source, Value, chunks, file};
pub use crate::plain::Plain;
pub use crate::sketch::{Held, Sketch};
pub use crate::window::Clock;

/// The raw Bloom filter.
pub mod bloom {
    pub use crate::bloom::raw::{Added, RawBloom};
    pub use crate::kernel::hash::Hash;
}

/// Many items in one string of bytes.
pub mod bulk {
    pub use crate::bulk::{Framing, Packed, answers_in, push_with_length};
}

/// A Bloom filter's recent changes, for the copies that follow it.
pub mod change_log {
    pub use crate::change_log::{Change, ChangeLog, RECORD_BYTES, replay};
}

/// The raw count-min sketch.
pub mod count_min {
    pub use crate::count_min::counters::{OnOverflow, Outcome, OverflowRule};
    pub use crate::count_min::raw::{RawCountMin, Weighted};
}

/// The raw cuckoo filter.
pub mod cuckoo {
    pub use crate::cuckoo::raw::RawCuckoo;
    pub use crate::cuckoo::tables::{AddOptions, Outcome};
}

/// The raw t-digest.
pub mod t_digest {
    pub use crate::t_digest::digest::Digest;
    pub use crate::t_digest::raw::RawTDigest;
}

/// The raw Top-K sketch.
pub mod top_k {
    pub use crate::top_k::keeper::Expelled;
    pub use crate::top_k::raw::RawTopK;
}
