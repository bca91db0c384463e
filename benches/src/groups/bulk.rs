//! Items packed into one argument, against RedisBloom's best: commands of as many arguments.

use ironbloom_tests::{Command, Reply};

use crate::expect::{Expect, assert_few};
use crate::fill;
use crate::race::{BOTH_LAYOUTS, Case, Race, Turn};
use crate::row::{Contender, Target};
use crate::run::Run;
use crate::work::play;
use crate::workload::{absent, batches, item, item_of, present, short};

const BATCH: usize = 1000;
const TURN: usize = 160_000;
const ERROR: f64 = 0.001;
const ADD: [&str; 2] = ["BF.BULKADD", "BF.MADD k"];
const EXISTS: [&str; 2] = ["BF.BULKEXISTS", "BF.MEXISTS k"];

/// The items that a count, a bitmap or an array says yes to.
fn ones(reply: &Reply) -> usize {
    match reply {
        Reply::Integer(count) => (*count).try_into().expect("a count"),
        Reply::Bytes(bitmap) if bitmap.len() == BATCH / 8 => {
            bitmap.iter().map(|byte| byte.count_ones() as usize).sum()
        }
        _ if reply.list().len() == BATCH => reply.ones(),
        _ => panic!("not an answer for each item: {reply:?}"),
    }
}

fn time(
    race: &mut Race,
    [ours, theirs]: [&str; 2],
    (packing, note): (&str, &str),
    (expect, total): (Expect, usize),
    mut items: impl Iterator<Item = Vec<u8>>,
) {
    let case = Case {
        targets: [Target::Ratio(10.0), Target::LEVEL],
        ..Case::timed(format!("{ours} {packing}{note}"))
    };
    let separator: &[u8] = if packing.starts_with("LINES") { b"\n" } else { b"" };
    let (mut drawn_round, mut drawn) = (None, Vec::new());
    race.rounds(&case, |Turn { round, contender, server, .. }| {
        if drawn_round.replace(round) != Some(round) {
            drawn = items.by_ref().take(total.next_multiple_of(BATCH)).collect();
        }
        let packed = |name: &str| {
            let head = Command::new(format!("{name} k {packing}"));
            drawn.chunks(BATCH).map(|batch| head.clone().arg(batch.join(separator))).collect()
        };
        let commands: Vec<_> = match contender {
            Contender::RedisBloom => batches(theirs, BATCH, drawn.iter().cloned()).collect(),
            Contender::Floor => packed("FLOOR.ONE"),
            _ => packed(ours),
        };
        let (nanoseconds, replies) = play(server, commands);
        assert_eq!(replies.len() * BATCH, drawn.len(), "{}", case.name);
        let ones: usize = replies.iter().map(ones).sum();
        match expect {
            _ if contender == Contender::Floor => assert_eq!(ones, 0),
            Expect::Yes(rate) => assert_few(drawn.len() - ones, drawn.len(), rate, &case.name),
            Expect::No(rate) => assert_few(ones, drawn.len(), rate, &case.name),
            _ => unreachable!("bulk commands answer yes or no"),
        }
        Some(nanoseconds / BATCH as f64)
    });
}

pub fn run(run: &Run) {
    let capacity = run.size("capacity", 10_000_000..60_000_000);
    let title = format!("Bulk, reserved for {} at 0.1%", short(capacity));
    let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) else { return };
    // Half of what it holds are records of one width, and half are lines.
    let half = capacity / 5 * 2;
    let record = |number| item_of(capacity + number, 16..=16);
    race.all(&format!("BF.RESERVE k {ERROR} {capacity}"));
    fill::bloom(race, 0..half);
    fill::bloom_of(race, capacity..capacity + half, 16..=16);

    let (found, not_found) = ((Expect::Yes(0.0), TURN), (Expect::No(ERROR), TURN));
    let (width, lines) = ("WIDTH 16 BITMAP", "LINES BITMAP");
    time(race, EXISTS, (width, ", present"), found, present(half).map(record));
    time(race, EXISTS, (width, ", absent"), not_found, absent().map(record));
    time(race, EXISTS, (lines, ", present"), found, present(half).map(item));
    time(race, EXISTS, (lines, ", absent"), not_found, absent().map(item));
    // The adds take it from 80% full to full at most.
    let new = (Expect::Yes(ERROR), TURN.min(capacity as usize / 11 / run.options.rounds));
    time(race, ADD, ("WIDTH 16", ""), new, (half..).map(record));
    time(race, ADD, ("LINES", ""), new, (half..).map(item));
}
