//! The `ironbloom` command beside poppy and DCSO's `bloom`, and what the server's other clients feel.
//!
//! They run unpinned, on files in the page cache. Half of the lines that are checked are in the
//! filter. Ours give the median round. The others, and the cluster's jobs, are too slow for rounds.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::iter::once;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use ironbloom_tests::{Cluster, Server, Setup, encode, module};

use crate::cores;
use crate::run::Run;
use crate::workload::batches;

const LINES: u64 = 20_000_000;
const CLUSTER_LINES: u64 = 200_000_000;
const ERROR: f64 = 0.001;
/// Another client sends a lookup this long after each reply.
const PAUSE: Duration = Duration::from_millis(1);

fn address(number: u64) -> String {
    format!("user{number}@example.com")
}

fn write_file(path: &Path, pieces: impl Iterator<Item: AsRef<[u8]>>) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    pieces.for_each(|piece| file.write_all(piece.as_ref()).unwrap());
    // Or the writing would go on during the timing.
    file.into_inner().unwrap().sync_all().unwrap();
}

fn write_lines(path: &Path, numbers: impl Iterator<Item = u64>) {
    write_file(path, numbers.map(|number| address(number) + "\n"));
}

fn write_inputs(folder: &Path) {
    write_lines(&folder.join("list"), 0..LINES);
    write_lines(&folder.join("few"), 0..100);
    write_lines(&folder.join("queries"), (0..LINES).map(|number| 2 * number));
    let rows = (0..LINES).map(|id| format!("{id},{},\"Doe, Jane\",2024-01-01\r\n", address(id)));
    write_file(&folder.join("list.csv"), once("id,email,name,joined\r\n".into()).chain(rows));
    let parts = (0..LINES).step_by(2000).map(|first| {
        (first..first + 2000).map(|number| address(number) + "\n").collect::<String>().into_bytes()
    });
    let commands = batches("BF.BULKADD reserved LINES", 1, parts);
    write_file(&folder.join("commands"), commands.map(|command| encode([command])));
    let gzip = Command::new("gzip").args(["-1", "--keep", "list"]).current_dir(folder).status();
    assert!(gzip.unwrap().success());
}

/// Runs a script in the server's folder. Gives its seconds, and the rest of its row.
fn time_once(script: &str, server: &mut Server) -> (f64, String) {
    let program = module().with_file_name("ironbloom");
    let script = script.replace("ironbloom", r#"/usr/bin/time -o memory -f %M "$0""#);
    let [output, memory] = ["output", "memory"].map(|name| server.directory().join(name));
    _ = fs::remove_file(&memory);
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).arg(program).env("REDIS_URL", server.url());
    shell.current_dir(server.directory()).stdout(File::create(&output).unwrap());

    let (start, mut waits) = (Instant::now(), Vec::new());
    let mut child = shell.spawn().unwrap();
    while waits.is_empty() || child.try_wait().unwrap().is_none() {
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
    (seconds, format!("{p99:.2} | {longest:.2} | {megabytes}"))
}

/// Prints the median round's row, and gives the script's output. `prepare` comes before each round.
fn time(name: &str, script: &str, server: &mut Server, rounds: usize, prepare: &[&str]) -> String {
    let mut times = Vec::new();
    for _ in 0..rounds {
        prepare.iter().for_each(|&command| drop(server.ok(command)));
        times.push(time_once(script, server));
    }
    times.sort_by(|one, other| one.0.total_cmp(&other.0));
    let (seconds, rest) = &times[rounds / 2];
    println!("| {name} | {seconds:.3} | {rest} |");
    fs::read_to_string(server.directory().join("output")).unwrap()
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
    let jobs = [
        ("ironbloom load", "ironbloom load new list"),
        (
            "ironbloom load, told the capacity",
            &format!("ironbloom load new list --capacity {LINES}"),
        ),
        ("ironbloom load, from a pipe", "cat list | ironbloom load new -"),
        ("ironbloom load, gzip", "ironbloom load new list.gz"),
        ("ironbloom load, CSV", "ironbloom load new list.csv --column email"),
        ("ironbloom load, 100 lines", "ironbloom load new few"),
        ("ironbloom load, into a filter that exists", "ironbloom load reserved list"),
        ("ironbloom's BF.BULKADD by redis-cli --pipe", "$CLI --pipe <commands"),
        ("ironbloom check", "ironbloom check full queries"),
        ("ironbloom check, CSV", "ironbloom check full list.csv --column email --count"),
        ("ironbloom check, 100 lines", "ironbloom check full few"),
        ("ironbloom export", "ironbloom export full full.bloom --replace"),
        ("ironbloom import", "ironbloom import new full.bloom"),
        ("poppy, to build", &poppy),
        ("poppy, to check", "poppy check poppy.bloom queries"),
        ("DCSO's bloom, to build", &dcso),
        ("DCSO's bloom, to check", "bloom check dcso.bloom <queries"),
    ];
    unpinned(|| {
        let mut server = Server::start();
        write_inputs(server.directory());
        time_once("ironbloom load full list; ironbloom export full full.bloom", &mut server);
        let cli = format!("'{}' -p {}", Setup::default().cli().display(), server.port);
        let prepare = ["DEL new reserved", &format!("BF.RESERVE reserved {ERROR} {LINES}")];
        for (name, script) in jobs.into_iter().filter(|job| run.options.rows.admits(job.0)) {
            let rounds = if name.starts_with("ironbloom") { run.options.rounds } else { 1 };
            let output = time(name, &script.replace("$CLI", &cli), &mut server, rounds, &prepare);
            if script.ends_with("queries") {
                let found = output.lines().count() as u64;
                assert!((LINES / 2..LINES / 2 + LINES / 100).contains(&found), "{name}: {found}");
            }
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
        time("load, in 48 shards", "ironbloom load k list --shards 48", server, 1, &[]);
        let found = time("check", "ironbloom check k list --count", server, 1, &[]);
        assert_eq!(found.trim(), CLUSTER_LINES.to_string());
        let wrong =
            time("check of 20M absent lines", "ironbloom check k absent --count", server, 1, &[]);
        let wrong: usize = wrong.trim().parse().unwrap();
        ironbloom_tests::assert_rate(wrong, LINES as usize, ERROR);
        println!("\nEvery line was found, and {wrong} of the absent ones.");
    });
}
