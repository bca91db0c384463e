//! The report's three forms.

pub mod json;
pub mod metrics;
pub mod table;
