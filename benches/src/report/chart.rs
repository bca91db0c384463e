//! The README's chart.

use std::fmt::Write;

use crate::row::{Contender, Layout, Row};

/// Each table of these groups shows these rows, so that none is picked for its result.
const DRAWN: [(&str, &str); 5] = [
    ("reserved", "BF.MEXISTS ×100, present"),
    ("reserved", "BF.MADD ×100, new"),
    ("grown", "BF.MEXISTS ×100, present"),
    ("grown", "BF.MADD ×100, new"),
    ("bulk", "BF.BULKADD LINES"),
];
const OURS: &str = "#b4500f";
const THEIRS: &str = "#8a929b";

/// An SVG image, if any of its rows was timed beside RedisBloom.
pub fn draw(rows: &[Row], processor: &str) -> Option<String> {
    let drawn: Vec<_> = rows
        .iter()
        .filter(|row| row.layout == Layout::Native && DRAWN.contains(&(row.group, &row.name)))
        .filter_map(|row| {
            Some((row, row.median(Contender::Ours)?, row.median(Contender::RedisBloom)?))
        })
        .collect();
    let longest = drawn.iter().map(|&(_, ours, theirs)| ours.max(theirs)).reduce(f64::max)?;
    let height = 66 + 44 * drawn.len();
    let mut image = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' \
         font-family='sans-serif' font-size='13'>\n\
         <rect width='760' height='{height}' fill='white'/>\n\
         <text x='250' y='24'>Nanoseconds an item: \
         <tspan fill='{OURS}' font-weight='bold'>Ironbloom</tspan> and \
         <tspan fill='{THEIRS}' font-weight='bold'>RedisBloom</tspan>. Shorter is faster.</text>\n\
         <text x='250' y='42' fill='{THEIRS}'>{processor}</text>\n"
    );
    for (top, (row, ours, theirs)) in (58..).step_by(44).zip(drawn) {
        let bars = [
            (top, &row.name, ours, OURS, format!(" ({:.1}× as fast)", theirs / ours)),
            (top + 17, &row.table, theirs, THEIRS, String::new()),
        ];
        for (top, label, time, colour, note) in bars {
            let (width, baseline) = (400.0 * time / longest, top + 12);
            writeln!(
                image,
                "<text x='240' y='{baseline}' text-anchor='end'>{label}</text>\
                 <rect x='250' y='{top}' width='{width:.0}' height='15' fill='{colour}'/>\
                 <text x='{:.0}' y='{baseline}'>{time:.0}{note}</text>",
                256.0 + width
            )
            .unwrap();
        }
    }
    Some(image + "</svg>\n")
}
