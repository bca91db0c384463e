//! `TDIGEST.*`

mod queries;
mod table;
mod writes;

pub use self::table::STRUCTURE;
