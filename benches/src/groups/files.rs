//! The `ironbloom` command beside poppy and DCSO's `bloom`, and what the server's other clients feel.
//!
//! Each runs once, unpinned, on a file in the page cache. Half of the lines that are checked are in
//! the filter.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use ironbloom_tests::{Cluster, Server, module};

use crate::cores;
use crate::run::Run;

const LINES: u64 = 20_000_000;
const CLUSTER_LINES: u64 = 200_000_000;
const ERROR: f64 = 0.001;
/// Another client sends a lookup this long after each reply.
const PAUSE: Duration = Duration::from_millis(1);

fn write_lines(path: &Path, numbers: impl Iterator<Item = u64>) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    numbers.for_each(|number| writeln!(file, "user{number}@example.com").unwrap());
    // Or the writing would go on during the timing.
    file.into_inner().unwrap().sync_all().unwrap();
}

/// Runs a script in the server's folder, prints its row, and gives its output.
fn time(name: &str, script: &str, server: &mut Server) -> String {
    let program = module().with_file_name("ironbloom");
    let script = script.replace("ironbloom", r#"/usr/bin/time -o memory -f %M "$0""#);
    let [output, memory] = ["output", "memory"].map(|name| server.directory().join(name));
    _ = fs::remove_file(&memory);
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).arg(program).env("REDIS_URL", server.url());
    shell.current_dir(server.directory()).stdout(File::create(&output).unwrap());

    let (start, mut waits) = (Instant::now(), Vec::new());
    let mut child = shell.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        let sent = Instant::now();
        server.run("BF.EXISTS {b}other item");
        waits.push(sent.elapsed().as_secs_f64() * 1e3);
        std::thread::sleep(PAUSE);
    }
    let seconds = start.elapsed().as_secs_f64();
    assert!(child.wait().unwrap().success(), "{script}");
    waits.sort_by(f64::total_cmp);
    let (p99, longest) = (waits[waits.len() * 99 / 100], waits[waits.len() - 1]);
    let megabytes = fs::read_to_string(memory).map_or(String::new(), |kibibytes| {
        format!("{:.0}", kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6)
    });
    println!("| {name} | {seconds:.2} | {p99:.2} | {longest:.2} | {megabytes} |");
    fs::read_to_string(output).unwrap()
}

fn unpinned(rows: impl FnOnce()) {
    println!("\n| Job | Seconds | Others' p99, ms | Their longest, ms | Client's MB |");
    println!("|---|--:|--:|--:|--:|");
    cores::pin(cores::THIS_THREAD, cores::BOTH);
    rows();
    cores::pin(cores::THIS_THREAD, cores::CLIENT);
}

pub fn race(run: &Run) {
    let poppy =
        format!("poppy create -c {LINES} -p {ERROR} poppy.bloom; poppy insert poppy.bloom list");
    let dcso = format!("bloom create -n {LINES} -p {ERROR} dcso.bloom <list");
    let builds = [
        ("ironbloom load", "ironbloom load file list"),
        ("ironbloom load, from a pipe", "cat list | ironbloom load pipe -"),
        ("ironbloom load, into a filter that exists", "ironbloom load reserved list"),
        ("poppy, to build", &poppy),
        ("DCSO's bloom, to build", &dcso),
    ];
    let checks = [
        ("ironbloom check", "ironbloom check file queries"),
        ("poppy, to check", "poppy check poppy.bloom queries"),
        ("DCSO's bloom, to check", "bloom check dcso.bloom <queries"),
    ];
    unpinned(|| {
        let mut server = Server::start();
        server.ok(format!("BF.RESERVE reserved {ERROR} {LINES}"));
        write_lines(&server.directory().join("list"), 0..LINES);
        write_lines(&server.directory().join("queries"), (0..LINES).map(|number| 2 * number));
        for (name, script) in builds.into_iter().filter(|row| run.options.rows.admits(row.0)) {
            time(name, script, &mut server);
        }
        for (name, script) in checks.into_iter().filter(|row| run.options.rows.admits(row.0)) {
            let found = time(name, script, &mut server).lines().count() as u64;
            assert!((LINES / 2..LINES / 2 + LINES / 100).contains(&found), "{name} found {found}");
        }
    });
}

pub fn cluster(_: &Run) {
    unpinned(|| {
        let mut cluster = Cluster::start(3, 0);
        let node = cluster.owner("{b}other");
        let server = &mut cluster.nodes[node];
        write_lines(&server.directory().join("list"), 0..CLUSTER_LINES);
        write_lines(&server.directory().join("absent"), CLUSTER_LINES..CLUSTER_LINES + LINES);
        time("load, in 48 shards", "ironbloom load k list --shards 48", server);
        let found = time("check", "ironbloom check k list --count", server);
        assert_eq!(found.trim(), CLUSTER_LINES.to_string());
        let wrong = time("check of 20M absent lines", "ironbloom check k absent --count", server);
        let wrong: usize = wrong.trim().parse().unwrap();
        ironbloom_tests::assert_rate(wrong, LINES as usize, ERROR);
        println!("\nEvery line was found, and {wrong} of the absent ones.");
    });
}
