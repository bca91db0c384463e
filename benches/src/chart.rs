//! The README's chart, drawn from this run when `CHART` names a file.

use std::fmt::Write;
use std::sync::Mutex;

use crate::race::Times;

/// The table and the row of each case that is drawn.
const CASES: [(&str, &str); 7] = [
    ("10M at 0.1%", "`BF.MEXISTS` ×100, present"),
    ("10M at 0.1%", "`BF.MEXISTS` ×100, absent"),
    ("10M at 0.1%", "`BF.MADD` ×100, new"),
    ("100M at 0.1%", "`BF.MEXISTS` ×100, present"),
    ("100M at 0.1%", "`BF.MADD` ×100, new"),
    ("100M at 0.1%", "`BF.BULKADD LINES`"),
    ("Default filter grown to 8M", "`BF.MADD` ×100, new"),
];
const OURS: &str = "#b4500f";
const PEER: &str = "#8a929b";

static ROWS: Mutex<Vec<(&str, &str, f64, f64)>> = Mutex::new(Vec::new());

pub fn record(title: &str, name: &str, times: Times) {
    if let (Some(&(title, name)), [Some(ours), _, Some(peer), _]) =
        (CASES.iter().find(|&&case| case == (title, name)), times)
    {
        ROWS.lock().unwrap().push((title, name, ours, peer));
    }
}

pub fn draw() {
    let rows = ROWS.lock().unwrap();
    let Some(path) = std::env::var_os("CHART").filter(|_| !rows.is_empty()) else { return };
    let (height, scale) =
        (50 + 44 * rows.len(), 420.0 / rows.iter().map(|row| row.3).fold(0.0, f64::max));
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='760' height='{height}' fill='white'/>\n\
         <text x='230' y='24'>Nanoseconds an item: <tspan fill='{OURS}' font-weight='bold'>Ironbloom</tspan> and \
         <tspan fill='{PEER}' font-weight='bold'>RedisBloom</tspan>. Shorter is faster.</text>\n"
    );
    for (y, (title, name, ours, peer)) in (42..).step_by(44).zip(rows.iter()) {
        let bars = [
            (y, name.replace('`', ""), ours, OURS, format!(" ({:.1}× as fast)", peer / ours)),
            (y + 17, title.to_string(), peer, PEER, String::new()),
        ];
        for (y, label, time, colour, note) in bars {
            let (width, baseline) = (time * scale, y + 12);
            writeln!(
                svg,
                "<text x='220' y='{baseline}' text-anchor='end'>{label}</text>\
                 <rect x='230' y='{y}' width='{width:.0}' height='15' fill='{colour}'/>\
                 <text x='{:.0}' y='{baseline}'>{time:.0}{note}</text>",
                236.0 + width
            )
            .unwrap();
        }
    }
    std::fs::write(path, svg + "</svg>\n").unwrap();
}
