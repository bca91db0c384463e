//! Times Ironbloom beside RedisBloom, the floor and an older build, in turns in one run.
//!
//! The arguments name the groups to run, and `options.rs` lists the variables. docs/benchmarks.md
//! gives the method.

mod cores;
mod entrant;
mod expect;
mod fill;
mod groups;
mod kernel;
mod machine;
mod options;
mod race;
mod report;
mod row;
mod run;
mod socket;
mod work;
mod workload;

use std::fs;
use std::process::ExitCode;
use std::time::Instant;

use crate::groups::*;
use crate::options::Options;
use crate::report::{chart, csv, text};
use crate::run::Run;

type Group = (&'static str, fn(&Run));

const BY_DEFAULT: &[Group] = &[
    ("reserved", bloom::reserved),
    ("grown", bloom::grown),
    ("chains", bloom::chains),
    ("small", bloom::small),
    ("bulk", bulk::run),
    ("window", window::run),
    ("memory", keys::memory),
    ("keys", keys::run),
    ("cuckoo", cuckoo::run),
    ("compact", compact::run),
    ("count-min", count_min::run),
    ("top-k", top_k::run),
    ("t-digest", t_digest::run),
    ("sketch-windows", sketch_windows::run),
    ("maintenance", maintenance::run),
    ("remaining", remaining::run),
    ("inputs", inputs::run),
    ("replicated", inputs::replicated),
];
const ON_REQUEST: &[Group] = &[
    ("servers", inputs::brief),
    ("clients", clients::run),
    ("mirrors", mirrors::run),
    ("python", clients::python_package),
    ("kernel", kernel::run),
    ("files", files::race),
    ("files-cluster", files::cluster),
];

fn write_files(run: &Run) {
    let (rows, options) = (run.rows.borrow(), &run.options);
    if let Some(path) = &options.csv {
        fs::write(path, csv::table(&rows, &run.machine, options.seed)).unwrap();
    }
    if let Some((path, image)) =
        options.chart.as_ref().zip(chart::draw(&rows, &run.machine.processor))
    {
        fs::write(path, image).unwrap();
    }
}

fn main() -> ExitCode {
    let known = [BY_DEFAULT, ON_REQUEST].concat();
    let find = |name: String| known.iter().find(|group| group.0 == name).copied();
    let Some(asked) = std::env::args().skip(1).map(find).collect::<Option<Vec<_>>>() else {
        let names: Vec<_> = known.iter().map(|group| group.0).collect();
        eprintln!("The groups are: {}", names.join(" "));
        return ExitCode::FAILURE;
    };
    let run = Run::new(Options::from_environment());
    println!("- Processor: {}", run.machine.processor);
    println!("- Server: {}", run.machine.server);
    println!("- Vector path: {}", run.machine.vector_path);
    println!("- SEED={} ROUNDS={}", run.options.seed, run.options.rounds);
    println!("- Each time is the median round, with the lowest and the highest.");

    cores::pin(cores::THIS_THREAD, cores::CLIENT);
    for &(name, group) in if asked.is_empty() { BY_DEFAULT } else { &asked } {
        println!("\n## {name}");
        let start = Instant::now();
        run.group.set(name);
        group(&run);
        println!("\n{name} took {:.0} s.", start.elapsed().as_secs_f64());
        // After every group, so that a run that is stopped keeps what it has.
        write_files(&run);
    }
    text::summary(&run.rows.borrow());
    ExitCode::SUCCESS
}
