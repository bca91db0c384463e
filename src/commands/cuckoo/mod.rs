//! `CF.*`

mod add;
mod chunks;
mod creation;
mod delete;
mod inspect;
mod lookup;
mod table;

pub use self::table::STRUCTURE;
