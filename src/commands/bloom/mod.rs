//! `BF.*`

mod add;
mod bulk;
mod chunks;
mod creation;
mod inspect;
mod lookup;
mod merge;
mod mirrors;
mod table;

pub use self::table::STRUCTURE;
