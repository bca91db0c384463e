//! Untimed filling, by the quickest road that gives each server what it would have built itself.

use std::ops::{Range, RangeInclusive};

use ironbloom_tests::{Command, Reply, Server, encode};

use crate::cores;
use crate::entrant::Entrant;
use crate::expect::answers;
use crate::race::Race;
use crate::row::{Contender, Layout};
use crate::socket::exchange;
use crate::workload::{USUAL, batches, push_item};

/// Sends commands to one server. None may fail, or find no room for an item.
pub fn send(server: &mut Server, mut commands: impl Iterator<Item = Command>) {
    while let bytes @ [_, ..] = &*encode(commands.by_ref().take(500)) {
        send_encoded(server, bytes);
    }
}

fn send_encoded(server: &mut Server, commands: &[u8]) {
    for answer in exchange(server, commands).replies().iter().flat_map(answers) {
        assert!(!matches!(answer, Reply::Error(_) | Reply::Integer(-1)), "filling: {answer}");
    }
}

/// Sends the same commands to every server.
pub fn everywhere(race: &mut Race, mut commands: impl Iterator<Item = Command>) {
    while let bytes @ [_, ..] = &*encode(commands.by_ref().take(5000)) {
        race.entrants.iter_mut().for_each(|entrant| send_encoded(&mut entrant.server, bytes));
    }
}

/// Adds numbered items to the Bloom filter `k`, which the first of them may create.
pub fn bloom(race: &mut Race, numbers: Range<u64>) {
    bloom_of(race, numbers, USUAL);
}

/// As [`bloom`], with items of these lengths.
pub fn bloom_of(race: &mut Race, numbers: Range<u64>, lengths: RangeInclusive<usize>) {
    let step = (4 << 20) / lengths.end();
    build_and_copy(race, "BF", |server, contender| {
        for start in numbers.clone().step_by(step) {
            let mut lines = Vec::new();
            for number in start..numbers.end.min(start + step as u64) {
                push_item(&mut lines, number, lengths.clone());
                lines.push(b'\n');
            }
            if contender == Contender::RedisBloom {
                let items = lines.trim_ascii_end().split(|&byte| byte == b'\n');
                send(server, batches("BF.MADD k", 1000, items.map(Vec::from)));
            } else {
                server.ok(Command::new("BF.BULKADD k LINES").arg(lines));
            }
        }
    });
}

/// Adds items to the cuckoo filter `k`.
pub fn cuckoo<Items: Iterator<Item = Vec<u8>>>(race: &mut Race, items: impl Fn() -> Items + Sync) {
    build_and_copy(race, "CF", |server, _| {
        send(server, batches("CF.INSERT k ITEMS", 1000, items()));
    });
}

/// Builds `k` once in each layout and copies it to the rest. Every vector path sets the same bits,
/// and so does RedisBloom in its layout. The baseline may size a native filter its own way.
fn build_and_copy(race: &mut Race, family: &str, build: impl Fn(&mut Server, Contender) + Sync) {
    let mut teams: Vec<Vec<&mut Entrant>> = Vec::new();
    for entrant in &mut race.entrants {
        let builds_alone =
            entrant.contender == Contender::Baseline && entrant.layout == Layout::Native;
        match teams.iter_mut().find(|team| team[0].layout == entrant.layout) {
            Some(team) if !builds_alone => team.push(entrant),
            _ => teams.push(vec![entrant]),
        }
    }
    let build_for = |team: Vec<&mut Entrant>| {
        let mut members = team.into_iter();
        let Entrant { server, contender, .. } = members.next().expect("a builder");
        cores::pin(cores::THIS_THREAD, cores::BOTH);
        cores::pin(server.pid(), cores::BOTH);
        build(server, *contender);
        cores::pin(server.pid(), cores::SERVER);
        let chunks = encode(server.scandump(family, "k", "k"));
        for Entrant { server, .. } in members {
            server.ok("DEL k");
            send_encoded(server, &chunks);
        }
    };
    std::thread::scope(|scope| {
        teams.into_iter().for_each(|team| _ = scope.spawn(|| build_for(team)));
    });
}
