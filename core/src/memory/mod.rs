//! Memory for the structures: zeroed, fallible, within a budget, and counted as the allocator
//! counts it.

mod allocation;
mod array_source;
mod budget;
mod defragmenter;
mod one_or_many;
mod segments;
mod view;

pub(crate) use allocation::{allocated_size, copied, zeroed};
pub use array_source::ArraySource;
pub(crate) use budget::Beside;
pub use budget::{Budget, Ceiling, SystemMemory};
pub(crate) use budget::{MAX_VALUE_BYTES, Replacing};
pub use defragmenter::Defragmenter;
pub(crate) use one_or_many::{HasArray, OneOrMany};
pub(crate) use segments::{LINE, Line, Segments};
pub(crate) use view::{At, View};
