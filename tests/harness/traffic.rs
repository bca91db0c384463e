//! Seeded writes of every kind, on a few keys that soon grow, fill up and refuse.

use crate::Command;

pub struct Traffic {
    random: fastrand::Rng,
    /// Only what RedisBloom does exactly as we do.
    is_shared: bool,
}

impl Traffic {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), is_shared: false }
    }

    pub fn shared_with_redisbloom(seed: u64) -> Self {
        Self { is_shared: true, ..Self::new(seed) }
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        self.random.choice(choices).unwrap().to_string()
    }

    /// One of `choices`, or of `own` too if RedisBloom need not follow.
    fn option(&mut self, choices: &[&str], own: &[&str]) -> String {
        self.pick(&[choices, if self.is_shared { &[] } else { own }].concat())
    }

    /// It draws nothing for RedisBloom, whose recorded history depends on the draws.
    fn lifetime(&mut self) -> String {
        if self.is_shared {
            String::new()
        } else {
            self.pick(&["", "", "WINDOW 1", "WINDOW 1 SLICES 100", "EX 9000"])
        }
    }

    fn key(&mut self, family: &str) -> String {
        format!("{family}{}", self.random.u8(..6))
    }

    /// Any bytes, of any short length.
    fn item(&mut self) -> Vec<u8> {
        let mut bytes = fastrand::Rng::with_seed(self.random.u64(..3000));
        (0..bytes.usize(..40)).map(|_| bytes.u8(..)).collect()
    }

    fn with_items(&mut self, head: String, most: usize) -> Command {
        let count = self.random.usize(1..=most);
        Command::new(head).args((0..count).map(|_| self.item()))
    }

    fn with_pairs(&mut self, head: String, amounts: &[&str]) -> Command {
        (0..self.random.usize(1..20))
            .fold(Command::new(head), |pairs, _| pairs.arg(self.item()).arg(self.pick(amounts)))
    }

    fn bloom(&mut self) -> Command {
        let (key, other) = (self.key("bf"), self.key("bf"));
        let (error, capacity) =
            (self.pick(&["0.5", "0.1", "0.01", "1e-7"]), self.pick(&["1", "7", "100", "3000"]));
        let growth =
            self.pick(&["", "", "NONSCALING", "EXPANSION 0", "EXPANSION 1", "EXPANSION 4"]);
        let own = self.option(
            &[""],
            &[
                "",
                "LAYOUT redisbloom",
                "WINDOW 1",
                "WINDOW 1 NORENEW",
                "SEED s",
                "TIGHTENING 0.9",
                "EX 9000",
            ],
        );
        match self.random.u8(..if self.is_shared { 8 } else { 10 }) {
            0 => format!("BF.RESERVE {key} {error} {capacity} {growth} {own}").into(),
            1 | 2 => {
                let last = self.pick(&["", "", "NOCREATE", "NONSCALING"]);
                self.with_items(format!("BF.INSERT {key} ERROR {error} CAPACITY {capacity} {growth} {own} {last} ITEMS"), 30)
            }
            3 => self.with_items(format!("BF.ADD {key}"), 1),
            4 | 5 => self.with_items(format!("BF.MADD {key}"), 200),
            6 => self.with_items(format!("BF.MEXISTS {key}"), 200),
            7 => format!("BF.CARD {key}").into(),
            8 => Command::new(format!("BF.BULKADD {key} WIDTH 1")).arg(self.item()),
            _ => format!("BF.MERGE {key} 1 {other}").into(),
        }
    }

    fn cuckoo(&mut self) -> Command {
        let (key, nx) = (self.key("cf"), self.pick(&["", "", "NX"]));
        match self.random.u8(..30) {
            0..3 => {
                let (capacity, size) =
                    (self.pick(&["16", "100", "1000"]), self.pick(&["1", "2", "3", "8"]));
                let (steps, expansion) =
                    (self.pick(&["1", "5", "40"]), self.pick(&["0", "1", "1", "2"]));
                let own = self.option(&[""], &["", "ERROR 0.0001", "LAYOUT redisbloom"]);
                format!("CF.RESERVE {key} {capacity} BUCKETSIZE {size} MAXITERATIONS {steps} EXPANSION {expansion} {own}").into()
            }
            3..8 => {
                let option = self.pick(&["NOCREATE", "NOCREATE", "CAPACITY 64"]);
                self.with_items(format!("CF.INSERT{nx} {key} {option} ITEMS"), 40)
            }
            8 => self.with_items(format!("CF.ADD{nx} {key}"), 1),
            9 => self.with_items(format!("CF.COUNT {key}"), 1),
            10 => self.with_items(format!("CF.MEXISTS {key}"), 200),
            11 if self.random.bool() => format!("CF.COMPACT {key}").into(),
            _ => self.with_items(format!("CF.DEL {key}"), 1),
        }
    }

    fn count_min(&mut self) -> Command {
        let (key, other) = (self.key("cms"), self.key("cms"));
        match self.random.u8(..8) {
            0 => format!(
                "CMS.{} {}",
                self.pick(&["INITBYDIM K 67 10", "INITBYPROB K 0.03 0.001"]),
                self.lifetime()
            )
            .replace(" K", &format!(" {key}"))
            .into(),
            1 => format!(
                "CMS.MERGE {key} 2 {key} {other} WEIGHTS {} 1",
                self.pick(&["0", "0", "-1"])
            )
            .into(),
            2 => self.with_items(format!("CMS.QUERY {key}"), 100),
            3 if !self.is_shared => {
                self.with_pairs(format!("CMS.INCRBY {key}"), &["1", "-20", "2000000000"])
            }
            _ => self.with_pairs(format!("CMS.INCRBY {key}"), &["0", "1", "1", "500"]),
        }
    }

    fn top_k(&mut self) -> Command {
        let key = self.key("topk");
        match self.random.u8(..6) {
            0 => format!(
                "TOPK.RESERVE {key} {} {}",
                self.pick(&["3", "20", "5 10 3 0.99"]),
                self.lifetime()
            )
            .into(),
            2 => format!("TOPK.MERGE {key} 2 {} {}", self.key("topk"), self.key("topk")).into(),
            1 => self.with_pairs(format!("TOPK.INCRBY {key}"), &["0", "3", "1000"]),
            _ => self.with_items(format!("TOPK.ADD {key}"), 100),
        }
    }

    fn t_digest(&mut self) -> Command {
        let (key, other) = (self.key("td"), self.key("td"));
        match self.random.u8(..20) {
            0..3 => format!(
                "TDIGEST.CREATE {key} COMPRESSION {} {}",
                self.pick(&["3", "20", "100"]),
                self.lifetime()
            )
            .into(),
            3 => format!("TDIGEST.MERGE {key} 1 {other} {}", self.pick(&["", "OVERRIDE"])).into(),
            4 => format!("TDIGEST.RESET {key}").into(),
            5..10 => format!("TDIGEST.QUANTILE {key} 0.5").into(),
            _ => Command::new(format!("TDIGEST.ADD {key}"))
                .args((0..self.random.u8(1..)).map(|_| self.random.f64() * 9.0)),
        }
    }
}

impl Iterator for Traffic {
    type Item = Command;

    fn next(&mut self) -> Option<Command> {
        Some(match self.random.u8(..if self.is_shared { 81 } else { 101 }) {
            0 => {
                let family = self.pick(&["bf", "bf", "cf", "cf", "cms", "topk", "td"]);
                Command::new("DEL").arg(self.key(&family))
            }
            1..25 => self.bloom(),
            25..70 => self.cuckoo(),
            70..81 => self.count_min(),
            81..91 => self.top_k(),
            _ => self.t_digest(),
        })
    }
}
