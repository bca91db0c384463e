//! Rows that time commands and check their replies.

use std::time::Instant;

use ironbloom_tests::{Command, Reply, Server, encode};

use crate::expect::{Expect, FROM_THE_FLOOR};
use crate::race::{Case, Race, Turn};
use crate::row::{Contender, Layout, Target};
use crate::socket::exchange;
use crate::workload::batches;

/// The other servers have had the caches, so one command in this many goes first, untimed.
pub const WARM_UP: usize = 4;

pub struct Work<'a> {
    case: Case,
    /// The words before a command's items.
    head: String,
    /// The items of a command, and the words of an item.
    items: usize,
    stride: usize,
    /// The items of a turn.
    total: usize,
    expect: Expect<'a>,
    floor: Option<&'static str>,
    before_turn: Option<&'a dyn Fn(&mut Server)>,
    is_portable: bool,
}

/// The floor's command that gives as many answers as `command` does.
fn floor_of(command: &str) -> &'static str {
    match command {
        "TDIGEST.ADD" => "FLOOR.OK",
        "CMS.INCRBY" | "TOPK.INCRBY" => "FLOOR.PAIRS",
        "BF.ADD" | "BF.EXISTS" | "CF.ADD" | "CF.ADDNX" | "CF.EXISTS" | "CF.DEL" | "CF.COUNT" => {
            "FLOOR.ONE"
        }
        _ => "FLOOR.EACH",
    }
}

/// A round's commands, encoded as a warm-up and a timed part.
struct Script {
    commands: Vec<Command>,
    parts: [Vec<u8>; 2],
}

impl Script {
    fn new(commands: Vec<Command>) -> Self {
        let (warm_up, timed) = commands.split_at(commands.len() / WARM_UP);
        Self { parts: [encode(warm_up), encode(timed)], commands }
    }

    /// The nanoseconds of a timed command, and all the replies.
    fn play(&self, server: &mut Server) -> (f64, Vec<Reply>) {
        let [warm_up, timed] = self.parts.each_ref().map(|part| exchange(server, part));
        let mut replies = warm_up.replies();
        let count = self.commands.len() - replies.len();
        replies.extend(timed.replies());
        (timed.nanoseconds / count as f64, replies)
    }
}

/// Plays `commands`, and gives the nanoseconds of one and the replies, for the caller to check.
pub fn play(server: &mut Server, commands: Vec<Command>) -> (f64, Vec<Reply>) {
    Script::new(commands).play(server)
}

impl<'a> Work<'a> {
    /// `count` commands a turn, each timed as a whole.
    pub fn commands(name: &str, count: usize, expect: Expect<'a>) -> Self {
        Self {
            case: Case { is_single: true, ..Case::timed(name) },
            head: String::new(),
            items: 1,
            stride: 1,
            total: count,
            expect,
            floor: None,
            before_turn: None,
            is_portable: false,
        }
    }

    /// `total` items a turn, in commands of `head` and `items` of them, timed by the item.
    pub fn items(head: &str, items: usize, total: usize, expect: Expect<'a>) -> Self {
        let command = head.split(' ').next().unwrap_or_default();
        let floor = floor_of(command);
        Self {
            head: head.into(),
            stride: if floor == "FLOOR.PAIRS" { 2 } else { 1 },
            ..Self::commands(&format!("{command} ×{items}"), total, expect).floor(floor).of(items)
        }
    }

    /// Times each command as this many items.
    pub fn of(mut self, items: usize) -> Self {
        (self.items, self.case.is_single) = (items, items == 1);
        self
    }

    pub fn note(mut self, note: &str) -> Self {
        self.case.name += &format!(", {note}");
        self
    }

    /// The speed-ups to reach in our layout and in RedisBloom's. One item need only be level.
    pub fn aim(mut self, speed_ups: [f64; 2]) -> Self {
        if !self.case.is_single {
            self.case.targets = speed_ups.map(Target::Ratio);
        }
        self
    }

    pub fn floor(self, command: &'static str) -> Self {
        Self { floor: Some(command), ..self }
    }

    pub fn without_floor(self) -> Self {
        Self { floor: None, ..self }
    }

    pub fn before_turn(self, prepare: &'a dyn Fn(&mut Server)) -> Self {
        Self { before_turn: Some(prepare), ..self }
    }

    /// Every module, in any layout, must give the very same replies.
    pub fn same_everywhere(self) -> Self {
        Self { is_portable: true, ..self }
    }

    /// Times commands that are made of the head and `words`.
    pub fn time_items(self, race: &mut Race, words: impl Iterator<Item = Vec<u8>>) {
        let commands = batches(&self.head, self.items * self.stride, words);
        self.time(race, commands);
    }

    /// Each round takes more of `commands`, and every contender gets the same ones.
    pub fn time(self, race: &mut Race, mut commands: impl Iterator<Item = Command>) {
        let count = self.total.div_ceil(self.items);
        let (mut scripted_round, mut script) = (None, Script::new(Vec::new()));
        let mut witnesses: Vec<(Contender, Layout, Vec<Reply>)> = Vec::new();
        race.rounds(&self.case, |Turn { round, contender, layout, server }| {
            if scripted_round.replace(round) != Some(round) {
                script = Script::new(commands.by_ref().take(count).collect());
                witnesses.clear();
            }
            if contender == Contender::Floor {
                return self.time_floor(server, &script);
            }
            self.before_turn.inspect(|prepare| prepare(server));
            let (nanoseconds, replies) = script.play(server);
            let what = format!("{}, {} in {layout:?}", self.case.name, contender.name());
            self.expect.check(&what, &script.commands, &replies, (self.items, self.stride));
            for (other, other_layout, theirs) in &witnesses {
                let must_agree = self.must_agree([(contender, layout), (*other, *other_layout)]);
                assert!(!must_agree || replies == *theirs, "{what} differs from {}", other.name());
            }
            witnesses.push((contender, layout, replies));
            Some(nanoseconds / self.items as f64)
        });
    }

    fn time_floor(&self, server: &mut Server, script: &Script) -> Option<f64> {
        let (name, mut commands) = (self.floor?, script.commands.clone());
        for Command(words) in &mut commands {
            words[0] = name.into();
            // The floor would take the keyword for an item.
            words.retain(|word| word != b"ITEMS");
        }
        let script = Script::new(commands);
        let (nanoseconds, replies) = script.play(server);
        FROM_THE_FLOOR.check(name, &script.commands, &replies, (self.items, self.stride));
        Some(nanoseconds / self.items as f64)
    }

    /// Our vector paths always agree, and a filter in RedisBloom's layout errs as RedisBloom does.
    fn must_agree(&self, pair: [(Contender, Layout); 2]) -> bool {
        let is_filter = matches!(self.expect, Expect::Yes(_) | Expect::No(_));
        let is_one_build = pair
            .iter()
            .all(|(contender, _)| matches!(contender, Contender::Ours | Contender::Avx2));
        let [(_, layout), (_, other)] = pair;
        self.is_portable
            || layout == other && (is_one_build || is_filter && layout == Layout::RedisBloom)
    }
}

/// The nanoseconds of `work`, and what it gave.
pub fn clock<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_nanos() as f64, result)
}

/// Records the nanoseconds that `work` gives, for each of `units`. The floor sits these out.
pub fn time_once(race: &mut Race, name: &str, units: u64, work: impl Fn(Turn) -> Option<f64>) {
    race.rounds(&Case::timed(name), |turn| {
        if turn.contender == Contender::Floor {
            return None;
        }
        Some(work(turn)? / units as f64)
    });
}

/// The nanoseconds of one long command, which must answer `expected`.
pub fn clock_command(server: &mut Server, command: &str, expected: &str) -> f64 {
    let (nanoseconds, reply) = clock(|| server.run(command));
    assert_eq!(reply, expected, "{command}");
    nanoseconds
}
