//! `CMS.*`

mod handlers;
mod table;

pub use self::table::STRUCTURE;
