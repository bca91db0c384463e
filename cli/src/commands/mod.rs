//! Each command's arguments, and what it does.

pub mod build;
pub mod check;
pub mod delete;
pub mod export;
pub mod import;
pub mod load;
pub mod report;
pub mod size;
