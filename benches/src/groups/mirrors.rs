//! The Rust client: what its mirrors cost a server, and what its lookups cost the application.

mod library;

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use ironbloom_client::redis::cmd;
use ironbloom_client::{Bloom, Client, Filter, IfExists, OpenOptions};
use ironbloom_tests::{Server, wait_until};

use crate::fill;
use crate::race::{Case, NATIVE, Race, Turn};
use crate::row::{Contender, Target};
use crate::run::Run;
use crate::work::{clock, play};
use crate::workload::{absent, batches, item, item_of, present, short};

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

/// The client's batches beside `BF.MEXISTS` through the same connection, a round trip at a time.
fn batches_of_any_shape(run: &Run) {
    let Some(race) = &mut Race::start(run, "The Rust client's batches, on 3M", NATIVE) else {
        return;
    };
    race.all("BF.RESERVE k 0.001 3000000");
    fill::bloom(race, 0..1_000_000);
    let (client, mut numbers) = (client(race), absent());
    let (remote, mirror) = (client.open("k").unwrap(), client.open_with("k", MIRRORED).unwrap());
    type Call<'a> = &'a dyn Fn(&[Vec<u8>]) -> Vec<bool>;
    let raw = |name, batch: &[Vec<u8>]| client.read("k", cmd(name).arg("k").arg(batch)).unwrap();
    let calls: [(&str, Call); 5] = [
        ("contains_many, mirror", &|batch| mirror.contains_many(batch).unwrap()),
        ("contains_many, server", &|batch| remote.contains_many(batch).unwrap()),
        ("BF.MEXISTS", &|batch| raw("BF.MEXISTS", batch)),
        ("add_many", &|batch| remote.add_many(batch).unwrap()),
        ("BF.MADD", &|batch| raw("BF.MADD", batch)),
    ];
    for (size, count, length) in
        [(7, 3500, 21), (300, 30_000, 21), (30_000, 30_000, 5), (300, 3000, 3000)]
    {
        for (name, call) in calls {
            let name = format!("{name}: {size} items of {length} bytes");
            row(race, &name, ("ns", Target::None), |_| {
                let numbers = numbers.by_ref().take(count);
                let items: Vec<_> =
                    numbers.map(|number| item_of(number, length..=length)).collect();
                let (nanoseconds, answers) = clock(|| items.chunks(size).flat_map(call).count());
                assert_eq!(answers, count);
                nanoseconds / count as f64
            });
        }
    }
}

fn whole_filters(run: &Run) {
    let Some(race) = &mut Race::start(run, "Whole filters", NATIVE) else { return };
    let client = client(race);
    for capacity in [3000, 1_300_000, 70_000_000] {
        let mut local = Bloom::new(capacity, 0.001).unwrap();
        local.insert_all((0..capacity / 10).map(u64::to_le_bytes)).unwrap();
        let file = local.to_bytes();
        let works: [(&str, &dyn Fn()); 5] = [
            ("upload", &|| client.upload("k", &[&local], IfExists::Replace).unwrap()),
            ("download", &|| _ = client.download("k").unwrap()),
            ("opening a mirror", &|| _ = client.open_with("k", MIRRORED).unwrap()),
            ("to_bytes", &|| _ = black_box(local.to_bytes())),
            ("from_bytes", &|| _ = Bloom::from_bytes(&file).unwrap()),
        ];
        for (name, work) in works {
            let name = format!("{name}, {}", short(capacity));
            row(race, &name, ("ms", Target::None), |_| clock(work).0 / 1e6);
        }
    }
}

pub fn run(run: &Run) {
    cost_to_the_server(run);
    cost_to_the_application(run);
    batches_of_any_shape(run);
    whole_filters(run);
    library::run(run);
}
