//! Servers that take turns at the same work, and the table of their times.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use ironbloom_tests::{Client, Command, Server, Setup, encode, module, peer};

use crate::chart;

pub const SERVER_CORE: usize = 0;
pub const CLIENT_CORE: usize = 1;
pub const ROUNDS: usize = 9;
const END: &str = "end-of-round";
const POLL: Duration = Duration::from_micros(50);

/// A process id of 0 is this thread.
#[allow(unsafe_code)]
pub fn pin(pid: u32, allowed: &[usize]) {
    // SAFETY: the set is plain data, and its size is given. A failure only leaves it unpinned.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        allowed.iter().for_each(|&core| libc::CPU_SET(core, &mut cores));
        libc::sched_setaffinity(pid as libc::pid_t, size_of_val(&cores), &cores);
    }
}

/// Streams encoded commands while draining the replies unparsed, and gives the nanoseconds.
///
/// It polls, because waking a sleeping client would be charged to the server.
pub fn stream(client: &mut Client, commands: &[u8]) -> f64 {
    let (mut socket, end) = (client.0.get_ref(), encode([Command::new("ECHO").arg(END)]));
    let (mut first, mut last, ending) = (Vec::new(), Vec::new(), format!("{END}\r\n"));
    let (mut unsent, mut buffer) = ([commands, &end], vec![0; 1 << 18]);
    let moved = |result: io::Result<usize>| match result {
        Ok(0) => panic!("the server closed the connection"),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0,
        other => other.unwrap(),
    };
    socket.set_nonblocking(true).unwrap();
    let start = Instant::now();
    while !last.ends_with(ending.as_bytes()) {
        if let Some(bytes) = unsent.iter_mut().find(|bytes| !bytes.is_empty()) {
            *bytes = &bytes[moved(socket.write(bytes))..];
        }
        let count = moved(socket.read(&mut buffer));
        if first.is_empty() {
            first.extend_from_slice(&buffer[..count.min(200)]);
        }
        last.drain(..last.len().saturating_sub(ending.len()));
        last.extend_from_slice(&buffer[count.saturating_sub(ending.len())..count]);
        // Not too often, or the server would wait for the socket's lock.
        let polled = Instant::now();
        while count < buffer.len() && polled.elapsed() < POLL {
            std::hint::spin_loop();
        }
    }
    let elapsed = start.elapsed().as_nanos() as f64;
    socket.set_nonblocking(false).unwrap();
    assert!(!first.starts_with(b"-"), "{}", first.escape_ascii());
    elapsed
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[derive(Clone, Copy, PartialEq)]
pub enum Who {
    Ours,
    /// Ours, with `bf-layout redisbloom`.
    Compatible,
    Peer,
    Floor,
}

/// Nanoseconds a unit, in the order of [`Who`].
pub type Times = [Option<f64>; 4];

pub struct Race {
    servers: Vec<(Who, Server)>,
    pub title: String,
}

impl Race {
    pub fn new(title: &str) -> Self {
        Self::with(title, &[Who::Ours, Who::Peer], "")
    }

    pub fn both_layouts(title: &str) -> Self {
        Self::with(title, &[Who::Ours, Who::Compatible, Who::Peer], "")
    }

    pub fn with(title: &str, entrants: &[Who], config: &str) -> Self {
        let floor = module().with_file_name("libironbloom_floor.so");
        let path = std::env::var("VECTOR_PATH").unwrap_or("auto".into());
        let start = |&who: &Who| {
            let setup = match who {
                Who::Peer => Setup::default().module(peer()?),
                Who::Compatible => Setup::default()
                    .settings(&format!("bf-vector-path {path} bf-layout redisbloom")),
                _ => Setup::default().settings(&format!("bf-vector-path {path}")),
            };
            let started =
                setup.config(format!("loadmodule {}\n{config}", floor.display())).try_start();
            let server =
                started.inspect_err(|_| println!("A module does not load on this server.")).ok()?;
            pin(server.pid(), &[SERVER_CORE]);
            Some((who, server))
        };
        println!("\n### {title}\n");
        println!(
            "| ns each | Ours | Its layout | RedisBloom | Floor | Speed-up | In its layout | Of floor |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|");
        Self { servers: entrants.iter().filter_map(start).collect(), title: title.into() }
    }

    pub fn servers(&mut self) -> impl Iterator<Item = (Who, &mut Server)> {
        self.servers.iter_mut().map(|(who, server)| (*who, server))
    }

    /// The floor runs in our own server.
    pub fn server(&mut self, who: Who) -> Option<&mut Server> {
        let who = if who == Who::Floor { Who::Ours } else { who };
        self.servers().find(|entrant| entrant.0 == who).map(|entrant| entrant.1)
    }

    pub fn all(&mut self, command: &str) {
        self.servers().for_each(|(_, server)| drop(server.ok(command)));
    }

    /// Gives every server the same commands, untimed.
    pub fn fill(&mut self, mut commands: impl Iterator<Item = Command>) {
        while let bytes @ [_, ..] = &*encode(commands.by_ref().take(2000)) {
            self.servers().for_each(|(_, server)| _ = stream(server, bytes));
        }
    }

    /// Runs rounds of `turn`, which gives an entrant's nanoseconds for `units` of work.
    pub fn rounds(
        &mut self,
        name: &str,
        units: usize,
        mut turn: impl FnMut(&mut Self, usize, Who) -> Option<f64>,
    ) -> Times {
        let mut samples = [const { Vec::new() }; 4];
        for round in 0..ROUNDS {
            for who in [Who::Ours, Who::Compatible, Who::Peer, Who::Floor] {
                if self.server(who).is_some() {
                    samples[who as usize].extend(turn(self, round, who));
                }
            }
        }
        let times =
            samples.map(|samples| (!samples.is_empty()).then(|| median(samples) / units as f64));
        let [ours, compatible, peer, floor] = times;
        let ratio =
            |a: Option<f64>, b: Option<f64>| a.zip(b).map(|(a, b)| format!("{:.2}×", a / b));
        let cells =
            times.map(|time| time.map(|time| format!("{time:.*}", usize::from(time < 10.0))));
        let ratios = [ratio(peer, ours), ratio(peer, compatible), ratio(ours, floor)];
        let cells: Vec<_> =
            cells.into_iter().chain(ratios).map(Option::unwrap_or_default).collect();
        println!("| {name} | {} |", cells.join(" | "));
        chart::record(&self.title, name, times);
        times
    }

    /// Times `count` of `commands` a round, of `units` each. The floor gets them under its name.
    pub fn time(
        &mut self,
        name: &str,
        floor: Option<&str>,
        (count, units): (usize, usize),
        mut commands: impl Iterator<Item = Command>,
    ) -> Times {
        let mut round = Vec::new();
        self.rounds(name, count * units, |race, _, who| {
            match who {
                Who::Ours => round = commands.by_ref().take(count).collect(),
                Who::Floor => {
                    let floor = floor?;
                    round.iter_mut().for_each(|command: &mut Command| command.0[0] = floor.into());
                }
                _ => {}
            }
            Some(stream(race.server(who)?, &encode(&round)))
        })
    }

    /// Times `head` with `size` items a command, and about `total` items a round.
    pub fn items(
        &mut self,
        name: &str,
        head: &str,
        size: usize,
        total: usize,
        items: impl Iterator<Item = Vec<u8>>,
    ) -> Times {
        let command = head.split(' ').next().unwrap_or_default();
        let is_single = [".ADD", ".ADDNX", ".EXISTS", ".DEL", "CF.COUNT"]
            .iter()
            .any(|end| command.ends_with(end));
        let floor = match command {
            "TDIGEST.ADD" => "FLOOR.OK",
            _ if is_single && command != "TOPK.ADD" => "FLOOR.ONE",
            _ => "FLOOR.EACH",
        };
        let name = format!("`{command}` ×{size}{}{name}", if name.is_empty() { "" } else { ", " });
        self.time(
            &name,
            Some(floor),
            (total.div_ceil(size), size),
            crate::workload::batches(head, size, items),
        )
    }

    /// One figure from each server, as a line to print under the table.
    pub fn figures(
        &mut self,
        what: &str,
        mut figure: impl FnMut(Who, &mut Server) -> String,
    ) -> String {
        let names = ["ours", "its layout", "RedisBloom"];
        let each = self
            .servers()
            .map(|(who, server)| format!("{} {}", names[who as usize], figure(who, server)));
        format!("- {what}: {}", each.collect::<Vec<_>>().join(", "))
    }

    pub fn used_memory(&mut self) -> [i64; 3] {
        let mut used = [0; 3];
        for (who, server) in self.servers() {
            // A fresh connection, so that no buffer that the work enlarged is counted.
            **server = server.connect();
            std::thread::sleep(std::time::Duration::from_millis(300));
            used[who as usize] = server.used_memory();
        }
        used
    }

    /// The growth of `used_memory` since `before`, in bytes for each of `units`.
    pub fn memory(&mut self, what: &str, before: [i64; 3], units: u64) -> String {
        let after = self.used_memory();
        let grown = |who: Who| (after[who as usize] - before[who as usize]) as f64;
        self.figures(what, |who, _| match grown(Who::Peer) {
            peer if peer > 0.0 && who != Who::Peer => {
                format!("{:.2} ({:.2}×)", grown(who) / units as f64, grown(who) / peer)
            }
            _ => format!("{:.2}", grown(who) / units as f64),
        })
    }

    /// The share of two million absent items that `head` reports present.
    pub fn error_rate(&mut self, head: &str) -> String {
        const TRIALS: usize = 2_000_000;
        self.figures("False positives", |_, server| {
            let items = crate::workload::absent().take(TRIALS).map(crate::workload::item);
            format!("{:.4}%", 100.0 * server.ones(head, items) as f64 / TRIALS as f64)
        })
    }
}
