//! Three views of the same rows.

pub mod chart;
pub mod csv;
pub mod text;

/// Three significant digits, or the whole number if it has more.
fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 { 2.0 - value.log10().floor() } else { 0.0 };
    format!("{value:.*}", decimals.max(0.0) as usize)
}
