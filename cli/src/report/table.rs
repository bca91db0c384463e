//! The report for people.

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{HumanBytes, HumanCount};
use ironbloom_client::Facts;

use crate::messages::shown;

const HEADINGS: [&str; 8] =
    ["KEY", "TYPE", "MEMORY", "ITEMS", "FILL", "ERROR NOW", "ERROR ASKED", "ADVICE"];

fn rate(rate: f64) -> String {
    if rate == 0.0 || rate >= 1e-4 {
        format!("{:.3}%", 100.0 * rate)
    } else {
        format!("{rate:.1e}")
    }
}

fn row(facts: &Facts) -> [String; HEADINGS.len()] {
    let mut kind = facts.kind.name().to_string();
    if facts.shards > 1 {
        kind += &format!(", {} shards", facts.shards);
    }
    if let Some(seconds) = facts.window_seconds {
        kind += &format!(", {seconds} s window");
    }
    let or_dash = |cell: Option<String>| cell.unwrap_or("-".into());
    [
        shown(&facts.key),
        kind,
        HumanBytes(facts.memory).to_string(),
        or_dash(facts.items.map(|items| HumanCount(items).to_string())),
        or_dash(facts.fill().map(|fill| format!("{:.0}%", 100.0 * fill))),
        or_dash(facts.current_error.map(rate)),
        or_dash(facts.error.map(rate)),
        facts.advice().iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
    ]
}

pub fn render(values: &[Facts]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(HEADINGS).add_rows(values.iter().map(row));
    for (column, heading) in table.column_iter_mut().zip(HEADINGS) {
        column.set_padding((0, 2));
        if !["KEY", "TYPE", "ADVICE"].contains(&heading) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}
