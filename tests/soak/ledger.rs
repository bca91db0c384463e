//! Numbered writes to all five structures, and the check that none was lost.

use ironbloom_tests::{Command, Reply};

/// A key of each kind, with `tag` as its cluster hash tag.
pub fn creations(tag: usize) -> Vec<Command> {
    let creations = [
        "BF.RESERVE {}bloom 0.0001 100",
        "BF.RESERVE {}its-bloom 0.0001 100 LAYOUT redisbloom",
        "BF.RESERVE {}window 0.0001 100 WINDOW 9000",
        "CF.RESERVE {}cuckoo 100 ERROR 0.0001",
        "CMS.INITBYDIM {}cms 100 3",
        "TOPK.RESERVE {}topk 3",
        "TDIGEST.CREATE {}digest COMPRESSION 10",
    ];
    creations.map(|creation| tagged(creation, tag)).into()
}

fn tagged(command: &str, tag: usize) -> Command {
    command.replace("{}", &format!("{{{tag}}}")).into()
}

/// Each kind's write, which takes the item, and its lookup.
const KINDS: [(&str, &str); 7] = [
    ("BF.ADD {}bloom", "BF.MEXISTS {}bloom"),
    ("BF.ADD {}its-bloom", "BF.MEXISTS {}its-bloom"),
    ("BF.ADD {}window", "BF.MEXISTS {}window"),
    ("CF.ADD {}cuckoo", "CF.MEXISTS {}cuckoo"),
    ("CMS.INCRBY {}cms only 1", "CMS.QUERY {}cms only"),
    ("TOPK.ADD {}topk only", "TOPK.COUNT {}topk only"),
    ("TDIGEST.ADD {}digest", "TDIGEST.RANK {}digest inf"),
];

/// The numbers of the writes that were acknowledged.
pub struct Ledger {
    tags: usize,
    next: usize,
    pub acknowledged: Vec<usize>,
}

impl Ledger {
    pub fn new(tags: usize) -> Self {
        Self { tags, next: 0, acknowledged: Vec::new() }
    }

    fn key_of(&self, number: usize) -> (usize, usize) {
        (number % KINDS.len(), number / KINDS.len() % self.tags)
    }

    /// Tells whether `send` got the next write acknowledged.
    pub fn write(&mut self, send: impl FnOnce(&Command) -> Option<Reply>) -> bool {
        let (number, (kind, tag)) = (self.next, self.key_of(self.next));
        self.next += 1;
        let command = tagged(KINDS[kind].0, tag);
        let command = if command.0.len() == 2 { command.arg(number) } else { command };
        send(&command).map(Reply::ok).inspect(|_| self.acknowledged.push(number)).is_some()
    }

    pub fn check(&self, mut ask: impl FnMut(&Command) -> Reply) {
        for key @ (kind, tag) in (0..KINDS.len() * self.tags).map(|number| self.key_of(number)) {
            let numbers: Vec<_> =
                self.acknowledged.iter().filter(|&&n| self.key_of(n) == key).collect();
            let lookup = tagged(KINDS[kind].1, tag);
            let held = match lookup.0.len() {
                _ if numbers.is_empty() => 0,
                2 => ask(&lookup.clone().args(&numbers)).ones(),
                _ => ask(&lookup).list()[0].int().max(0) as usize,
            };
            assert!(held >= numbers.len(), "{lookup:?} has {held} of {}", numbers.len());
        }
    }
}
