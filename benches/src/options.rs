//! What the environment asks of a run.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `PEER` | RedisBloom's module | none |
//! | `BASELINE` | An older build of our module | none |
//! | `SEED` | Decides the sizes and the order of turns | a new one |
//! | `TABLES`, `ROWS` | Only titles or names that contain one of these, with `\|` between | all |
//! | `ROUNDS` | Turns for each contender in each row | 7 |
//! | `VECTOR_PATH` | The path of our module and the baseline | `auto` |
//! | `CSV`, `CHART` | Files for the full table and the chart | none |

use std::path::PathBuf;

pub struct Options {
    pub baseline: Option<PathBuf>,
    pub seed: u64,
    pub tables: Filter,
    pub rows: Filter,
    pub rounds: usize,
    pub vector_path: String,
    pub csv: Option<PathBuf>,
    pub chart: Option<PathBuf>,
}

pub struct Filter(Option<String>);

impl Filter {
    pub fn admits(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|parts| parts.split('|').any(|part| name.contains(part)))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn number(name: &str) -> Option<u64> {
    variable(name).map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

impl Options {
    pub fn from_environment() -> Self {
        // Servers run in directories of their own.
        let path = |name| variable(name).map(|path| std::path::absolute(path).unwrap());
        Self {
            baseline: path("BASELINE"),
            seed: number("SEED").unwrap_or_else(|| fastrand::u64(..1_000_000)),
            tables: Filter(variable("TABLES")),
            rows: Filter(variable("ROWS")),
            rounds: number("ROUNDS").unwrap_or(7).max(1) as usize,
            vector_path: variable("VECTOR_PATH").unwrap_or("auto".into()),
            csv: path("CSV"),
            chart: path("CHART"),
        }
    }
}
