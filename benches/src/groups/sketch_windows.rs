//! Sketches with every slice of a window in use, beside plain ones. RedisBloom has no windows.

use std::time::Duration;

use ironbloom_tests::{Command, Server, Zipf};

use crate::race::{Case, NATIVE, Race};
use crate::row::{Contender, Target};
use crate::run::Run;
use crate::work::{clock, play};
use crate::workload::{item, latencies, spelled};

const BATCH: usize = 100;
/// With ten slices, a window of a second rotates this often.
const SLICE: Duration = Duration::from_millis(101);

/// A title, and the commands that create, write and read. `#` stands for the key.
const SKETCHES: [[&str; 4]; 4] = [
    ["count-min, 7 rows of 2,000", "CMS.INITBYDIM # 2000 7", "CMS.INCRBY #", "CMS.QUERY #"],
    ["count-min, 7 rows of 20,000", "CMS.INITBYDIM # 20000 7", "CMS.INCRBY #", "CMS.QUERY #"],
    ["Top-K of 100", "TOPK.RESERVE # 100", "TOPK.ADD #", "TOPK.COUNT #"],
    ["t-digest", "TDIGEST.CREATE #", "TDIGEST.ADD #", "TDIGEST.QUANTILE #"],
];

/// `count` commands of a batch each, which take turns among `heads`.
fn batches(heads: &[&str], count: usize, random: &mut fastrand::Rng) -> Vec<Command> {
    let (mut ranks, mut values) = (Zipf::new(100_000, random.u64(..)), latencies(random.fork()));
    let command = |head: &&str| {
        (0..BATCH).fold(Command::new(head), |command, _| match *head {
            "TDIGEST.ADD #" => command.arg(spelled(values.next().unwrap())),
            "TDIGEST.QUANTILE #" => command.arg(random.f64()),
            "CMS.INCRBY #" => command.arg(item(ranks.draw() as u64)).arg(1),
            _ => command.arg(item(ranks.draw() as u64)),
        })
    };
    heads.iter().cycle().take(count).map(command).collect()
}

/// The nanoseconds of one of `commands`, on `key`.
fn play_on(server: &mut Server, key: &str, commands: &[Command]) -> f64 {
    let mut commands = commands.to_vec();
    commands.iter_mut().for_each(|command| command.0[1] = key.into());
    let (nanoseconds, replies) = play(server, commands);
    assert!(!replies.iter().any(|reply| reply.is_error()), "{key} refused a command");
    nanoseconds
}

pub fn run(run: &Run) {
    for [title, create, write, read] in SKETCHES {
        let title = format!("A window of ten slices: {title}");
        let Some(race) = &mut Race::start(run, &title, NATIVE) else { continue };
        race.entrants.retain(|entrant| entrant.contender == Contender::Ours);
        race.all(&create.replace('#', "plain"));
        race.all(&format!("{} WINDOW 1", create.replace('#', "window")));
        let random = &mut run.random(&title);
        let writes = batches(&[write], 1200, random);
        let mix = batches(&[write, read], 800, random);

        let server = &mut race.entrants[0].server;
        play_on(server, "plain", &writes);
        let mut rotations = Vec::new();
        for slice in writes.chunks(100).cycle().take(20) {
            std::thread::sleep(SLICE);
            // The first write of a slice rotates. Its time includes the batch and the round trip.
            let mut first = slice[0].clone();
            first.0[1] = "window".into();
            rotations.push(clock(|| server.ok(first)).0 / 1000.0);
            play_on(server, "window", slice);
        }
        let [plain, window] =
            ["plain", "window"].map(|key| server.ok(format!("MEMORY USAGE {key}")).float());

        let ratio =
            Case::measured("Reads and writes ×100, over a plain key's", "×", Target::AtMost(1.5));
        race.rounds(&ratio, |turn| {
            (turn.contender == Contender::Ours)
                .then(|| play_on(turn.server, "window", &mix) / play_on(turn.server, "plain", &mix))
        });
        race.measure(
            &Case::measured("Memory, over a plain key's", "×", Target::AtMost(12.0)),
            |_| window / plain,
        );
        race.rounds(
            &Case::measured("A write that rotates", "µs", Target::AtMost(1000.0)),
            |turn| (turn.contender == Contender::Ours).then(|| rotations.pop())?,
        );
    }
}
