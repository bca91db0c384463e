//! Servers that take turns at the same work, for one table of the results.

use std::time::Duration;

use ironbloom_tests::Server;

use crate::entrant::{self, Entrant};
use crate::report::text;
use crate::row::{Contender, Figure, Layout, Row, Target};
use crate::run::Run;

pub const NATIVE: &[Layout] = &[Layout::Native];
pub const BOTH_LAYOUTS: &[Layout] = &[Layout::Native, Layout::RedisBloom];

/// What a row is called and held to. It is recorded once for each layout.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub unit: &'static str,
    /// In the native layout, and in RedisBloom's.
    pub targets: [Target; 2],
    pub is_single: bool,
}

impl Case {
    /// A time that must be at least level with RedisBloom's.
    pub fn timed(name: impl Into<String>) -> Self {
        Self::measured(name, "ns", Target::LEVEL)
    }

    pub fn measured(name: impl Into<String>, unit: &'static str, target: Target) -> Self {
        Self { name: name.into(), unit, targets: [target; 2], is_single: false }
    }
}

/// One contender's part in one round.
pub struct Turn<'a> {
    pub round: usize,
    pub contender: Contender,
    pub layout: Layout,
    pub server: &'a mut Server,
}

/// The samples of one contender in one layout.
struct Lane {
    contender: Contender,
    entrant: usize,
    samples: Vec<f64>,
}

pub struct Race<'a> {
    pub run: &'a Run,
    pub entrants: Vec<Entrant>,
    /// The version that every connection speaks.
    pub protocol: u8,
    title: String,
    layouts: &'static [Layout],
}

impl<'a> Race<'a> {
    /// Starts the servers, unless the table is filtered out.
    pub fn start(run: &'a Run, title: &str, layouts: &'static [Layout]) -> Option<Self> {
        Self::start_with(run, title, layouts, "")
    }

    /// As [`Race::start`], with more lines of redis.conf.
    pub fn start_with(
        run: &'a Run,
        title: &str,
        layouts: &'static [Layout],
        config: &str,
    ) -> Option<Self> {
        run.options.tables.admits(title).then(|| {
            let entrants = entrant::start_all(run, layouts, config);
            text::heading(title);
            Self { run, entrants, protocol: 2, title: title.into(), layouts }
        })
    }

    /// Runs a command on every server, untimed.
    pub fn all(&mut self, command: &str) {
        self.entrants.iter_mut().for_each(|entrant| _ = entrant.server.ok(command));
    }

    /// Records rounds of `take`, in a new order each round. It gives `None` to sit a turn out.
    pub fn rounds(&mut self, case: &Case, take: impl FnMut(Turn) -> Option<f64>) {
        self.sample(case, self.run.options.rounds, take);
    }

    /// Records a figure that is not a time, and so needs one round and no floor.
    pub fn measure(&mut self, case: &Case, mut figure: impl FnMut(&mut Server) -> f64) {
        self.sample(case, 1, |turn| {
            (turn.contender != Contender::Floor).then(|| figure(turn.server))
        });
    }

    /// Records what `work` adds to each server's `used_memory`, for each of `units`.
    pub fn memory(&mut self, case: &Case, units: u64, work: impl FnOnce(&mut Self)) {
        if !self.run.options.rows.admits(&case.name) {
            return work(self);
        }
        self.drop_buffers();
        let used = |entrant: &mut Entrant| (entrant.server.port, entrant.server.used_memory());
        let before: std::collections::HashMap<_, _> = self.entrants.iter_mut().map(used).collect();
        work(self);
        self.drop_buffers();
        self.measure(case, |server| {
            (server.used_memory() - before[&server.port]) as f64 / units as f64
        });
    }

    /// Frees what the servers hold for a connection or a statistic, so that it is not counted.
    fn drop_buffers(&mut self) {
        self.all("SLOWLOG RESET");
        self.all("CONFIG RESETSTAT");
        self.reconnect();
        // A server counts its clients' memory ten times a second.
        std::thread::sleep(Duration::from_millis(220));
    }

    /// A connection that has carried a large argument is read in larger pieces from then on, which
    /// spares its server a third of the floor. So each row begins with new ones.
    fn reconnect(&mut self) {
        for Entrant { server, .. } in &mut self.entrants {
            **server = server.connect();
            server.ok(format!("HELLO {}", self.protocol));
        }
    }

    fn sample(&mut self, case: &Case, rounds: usize, mut take: impl FnMut(Turn) -> Option<f64>) {
        if !self.run.options.rows.admits(&case.name) {
            return;
        }
        self.reconnect();
        let contenders = self.entrants.iter().map(|entrant| entrant.contender).enumerate();
        let mut lanes: Vec<_> = contenders
            .chain([(0, Contender::Floor)])
            .map(|(entrant, contender)| Lane { contender, entrant, samples: Vec::new() })
            .collect();
        let mut random = self.run.random(&format!("{} {}", self.title, case.name));
        for round in 0..rounds {
            // Whoever went first does not again, so no two rounds in a row have the same order.
            let next_first = random.usize(1..lanes.len());
            lanes.swap(0, next_first);
            random.shuffle(&mut lanes[1..]);
            for Lane { contender, entrant, samples } in &mut lanes {
                let Entrant { layout, server, .. } = &mut self.entrants[*entrant];
                samples.extend(take(Turn {
                    round,
                    contender: *contender,
                    layout: *layout,
                    server,
                }));
            }
        }
        self.layouts.iter().for_each(|&layout| self.record(case, layout, &lanes));
    }

    fn record(&self, case: &Case, layout: Layout, lanes: &[Lane]) {
        let figures = Contender::ALL.map(|contender| {
            let is_shared = matches!(contender, Contender::RedisBloom | Contender::Floor);
            let lane = lanes.iter().find(|lane| {
                lane.contender == contender
                    && (is_shared || self.entrants[lane.entrant].layout == layout)
            });
            Figure::of(lane?.samples.clone())
        });
        let row = Row {
            group: self.run.group.get(),
            table: self.title.clone(),
            name: case.name.clone(),
            layout,
            unit: case.unit,
            target: case.targets[layout as usize],
            is_single: case.is_single,
            figures,
        };
        if row.median(Contender::Ours).is_some() {
            text::row(&row);
            self.run.rows.borrow_mut().push(row);
        }
    }
}
