//! The full table as a data file. Every line says what it was measured on.

use super::rounded;
use crate::machine::Machine;
use crate::row::{Contender, Row};

fn line(cells: impl IntoIterator<Item = String>) -> String {
    let quoted = |cell: String| {
        if cell.contains([',', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
    };
    cells.into_iter().map(quoted).collect::<Vec<_>>().join(",") + "\n"
}

fn header() -> String {
    let names = |names: &'static str| names.split(' ').map(String::from);
    let figures = Contender::ALL.into_iter().flat_map(|contender| {
        ["", " lowest", " highest"].map(|part| format!("{}{part}", contender.name()))
    });
    let columns = names("group table row layout unit target verdict")
        .chain(Row::RATIOS.map(|ratio| ratio.0.into()))
        .chain(figures)
        .chain(names("seed processor server vector_path"));
    line(columns.map(|name| name.to_lowercase().replace([' ', '-'], "_")))
}

pub fn table(rows: &[Row], machine: &Machine, seed: u64) -> String {
    let seed = seed.to_string();
    let origin = [&seed, &machine.processor, &machine.server, &machine.vector_path];
    let lines = rows.iter().map(|row| {
        let (target, verdict) = (row.target.describe(), row.verdict().name());
        let labels =
            [row.group, &row.table, &row.name, row.layout.name(), row.unit, &target, verdict];
        let ratios = Row::RATIOS.map(|(_, above, below)| row.ratio(above, below));
        let figures = row.figures.into_iter().flat_map(|figure| {
            figure.map_or([None; 3], |it| [it.median, it.lowest, it.highest].map(Some))
        });
        let numbers =
            ratios.into_iter().chain(figures).map(|number| number.map(rounded).unwrap_or_default());
        line(labels.map(String::from).into_iter().chain(numbers).chain(origin.map(String::clone)))
    });
    std::iter::once(header()).chain(lines).collect()
}
