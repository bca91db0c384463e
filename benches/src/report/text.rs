//! Markdown, printed as the rows arrive.

use super::rounded;
use crate::row::{Contender, Figure, Layout, Row, Verdict};

pub fn heading(title: &str) {
    let (figures, ratios) = (Contender::ALL.map(Contender::name), Row::RATIOS.map(|ratio| ratio.0));
    println!("\n### {title}\n");
    println!("| Row | Unit | {} | {} | Target | |", figures.join(" | "), ratios.join(" | "));
    println!("|---|---|{}---|", "--:|".repeat(figures.len() + ratios.len() + 1));
}

pub fn with_spread(Figure { median, lowest, highest }: Figure) -> String {
    if lowest == highest {
        return rounded(median);
    }
    format!("{} ({}–{})", rounded(median), rounded(lowest), rounded(highest))
}

fn label(row: &Row) -> String {
    let layout = if row.layout == Layout::RedisBloom { ", its layout" } else { "" };
    format!("{}{layout}", row.name)
}

pub fn row(row: &Row) {
    let figures = row.figures.map(|figure| figure.map(with_spread).unwrap_or_default());
    let ratios = Row::RATIOS.map(|(_, above, below)| {
        row.ratio(above, below).map(|ratio| format!("{ratio:.2}×")).unwrap_or_default()
    });
    println!(
        "| {} | {} | {} | {} | {} | {} |",
        label(row),
        row.unit,
        figures.join(" | "),
        ratios.join(" | "),
        row.target.describe(),
        row.verdict().name()
    );
}

/// The misses, with the furthest from its target first.
pub fn summary(rows: &[Row]) {
    let judged = rows.iter().filter(|row| row.verdict() != Verdict::Open).count();
    let mut missed: Vec<_> = rows.iter().filter(|row| row.verdict() == Verdict::Missed).collect();
    missed.sort_by(|one, other| one.share_of_target().total_cmp(&other.share_of_target()));
    println!("\n## {} of {judged} targets met\n", judged - missed.len());
    for row in missed {
        let (percent, target) = (100.0 * row.share_of_target(), row.target.describe());
        println!("- {percent:.0}% of the way to {target}: {}: {}", row.table, label(row));
    }
}
