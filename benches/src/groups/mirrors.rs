//! The Rust client: what its mirrors cost a server, and what its lookups cost the application.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use ironbloom_client::{Client, Filter, IfExists, OpenOptions};
use ironbloom_tests::{Server, wait_until};

use crate::fill;
use crate::race::{Case, NATIVE, Race, Turn};
use crate::row::{Contender, Target};
use crate::run::Run;
use crate::work::{clock, play};
use crate::workload::{absent, batches, item, present};

const MIRRORS: usize = 200;
const ADDS_PER_MILLISECOND: usize = 50;
const MIRRORED: OpenOptions =
    OpenOptions { max_lag: Some(Duration::from_secs(1)), confirmed: false };

/// Only our module has what the client needs.
fn row(
    race: &mut Race,
    name: &str,
    (unit, target): (&'static str, Target),
    mut figure: impl FnMut(&mut Server) -> f64,
) {
    race.rounds(&Case::measured(name, unit, target), |Turn { contender, server, .. }| {
        (contender == Contender::Ours).then(|| figure(server))
    });
}

fn client(race: &Race) -> Client {
    Client::connect(&race.entrants[0].server.url()).unwrap()
}

fn processor_seconds(server: &mut Server) -> f64 {
    ["sys", "user"]
        .iter()
        .map(|mode| server.info("cpu", &format!("used_cpu_{mode}")).parse::<f64>().unwrap())
        .sum()
}

/// Adds new items for a second, a command each. Gives the percentage of a core that the server took.
fn load_of_adds(
    server: &mut Server,
    numbers: &mut impl Iterator<Item = u64>,
    mirrors: &[Filter],
) -> f64 {
    let (before, start) = (processor_seconds(server), Instant::now());
    let mut last = 0;
    for millisecond in 1..=1000 {
        let items = numbers.take(ADDS_PER_MILLISECOND).inspect(|&number| last = number).map(item);
        server.pipeline(batches("BF.ADD k", 1, items));
        thread::sleep(Duration::from_millis(millisecond).saturating_sub(start.elapsed()));
    }
    // By the adds, not by the time, so that falling behind cannot flatter the figure.
    let load = 100.0 * (processor_seconds(server) - before);
    wait_until("every mirror has the last item", || {
        mirrors.iter().all(|mirror| mirror.try_contains(item(last)) == Some(true))
    });
    load
}

fn cost_to_the_server(run: &Run) {
    let title = "Mirrors with a lag of 1 s, under 50,000 adds a second";
    let Some(race) = &mut Race::start(run, title, NATIVE) else { return };
    race.all("BF.RESERVE k 0.001 1000000");
    let (client, mut numbers) = (client(race), 0..);
    for count in [0, 1, MIRRORS] {
        let mirrors: Vec<_> =
            (0..count).map(|_| client.open_with("k", MIRRORED).unwrap()).collect();
        race.all("CONFIG RESETSTAT");
        row(
            race,
            &format!("The server's load, mirrors: {count}"),
            ("% of a core", Target::None),
            |server| load_of_adds(server, &mut numbers, &mirrors),
        );
    }
    row(race, "Its log", ("bytes", Target::None), |server| {
        server.stat("bf", "bf_mirror_log_bytes") as f64
    });
    row(race, "Chunks downloaded again", ("commands", Target::AtMost(0.0)), |server| {
        let calls = server.info("commandstats", "cmdstat_bf.scandump");
        calls.split(['=', ',']).nth(1).map_or(0.0, |calls| calls.parse().unwrap())
    });
}

/// The 99th percentile of another client's round trips during `work`, in milliseconds.
fn others_latency(server: &mut Server, work: impl FnOnce() + Send) -> f64 {
    let mut times = Vec::new();
    thread::scope(|scope| {
        let working = scope.spawn(work);
        while times.is_empty() || !working.is_finished() {
            times.push(clock(|| server.ok("PING")).0 / 1e6);
            thread::sleep(Duration::from_micros(200));
        }
    });
    times.sort_by(f64::total_cmp);
    times[times.len() * 99 / 100]
}

fn cost_to_the_application(run: &Run) {
    const HELD: u64 = 5_000_000;
    let Some(race) = &mut Race::start(run, "The Rust client, on 10M at 0.1%, half full", NATIVE)
    else {
        return;
    };
    race.all("BF.RESERVE k 0.001 10000000");
    fill::bloom(race, 0..HELD);
    let client = client(race);
    let (remote, mirror) = (client.open("k").unwrap(), client.open_with("k", MIRRORED).unwrap());
    let local = client.download("k").unwrap();
    let mixed = present(HELD).zip(absent()).flat_map(<[u64; 2]>::from);
    let asked: Vec<_> = mixed.take(500_000).map(item).collect();

    let mut time = |name: &str, count: usize, look_up: &dyn Fn(&[Vec<u8>]) -> Vec<bool>| {
        row(race, name, ("ns", Target::None), |_| {
            let (nanoseconds, found) = clock(|| look_up(black_box(&asked[..count])));
            assert!(found.len() == count && found.iter().step_by(2).all(|&found| found));
            nanoseconds / count as f64
        });
    };
    let singly = |filter: &Filter, items: &[Vec<u8>]| {
        items.iter().map(|item| filter.contains(item).unwrap()).collect()
    };
    time("contains, local", asked.len(), &|items| {
        items.iter().map(|item| local[0].contains(item)).collect()
    });
    time("contains, mirror", asked.len(), &|items| singly(&mirror, items));
    time("contains, server", 2000, &|items| singly(&remote, items));
    time("contains_many, local", asked.len(), &|items| local.contains_many(items));
    time("contains_many, mirror", asked.len(), &|items| mirror.contains_many(items).unwrap());
    time("contains_many, server", asked.len(), &|items| remote.contains_many(items).unwrap());

    drop(mirror);
    race.entrants[0].server.confirm("BF", "k");
    for command in ["BF.MEXISTS k", "BF.LOOKUP k"] {
        row(race, &format!("{command}, one item"), ("ns", Target::None), |server| {
            let (nanoseconds, replies) =
                play(server, batches(command, 1, asked[..50_000].iter().cloned()).collect());
            assert!(replies.iter().step_by(2).all(|reply| reply.ones() == 1));
            nanoseconds
        });
    }
    let works: [(&str, &(dyn Fn() + Sync)); 3] = [
        ("add_all", &|| _ = remote.add_all(&asked).unwrap()),
        ("upload", &|| client.upload("copy", &local, IfExists::Replace).unwrap()),
        ("download", &|| _ = client.download("k").unwrap()),
    ];
    for (name, work) in works {
        row(
            race,
            &format!("Another client's p99 during {name}"),
            ("ms", Target::AtMost(3.0)),
            |server| others_latency(server, work),
        );
    }
}

pub fn run(run: &Run) {
    cost_to_the_server(run);
    cost_to_the_application(run);
}
