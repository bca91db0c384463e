//! The commands and callbacks that no other group times.

use std::iter::repeat;
use std::time::Instant;

use ironbloom_tests::{Command, encode};

use crate::bloom::fill;
use crate::race::{Race, Who, stream};
use crate::sketches::latencies;
use crate::workload::{batches, item, present};

const ANSWERED_AT_ONCE: [&str; 12] = [
    "BF.CARD k",
    "BF.INFO k",
    "BF.DEBUG k",
    "CF.INFO cuckoo",
    "CF.DEBUG cuckoo",
    "CMS.INFO cms",
    "TOPK.INFO topk",
    "TDIGEST.INFO digest",
    "TDIGEST.MIN digest",
    "TDIGEST.MAX digest",
    "TDIGEST.RESET empty",
    "MEMORY USAGE k",
];

fn label(command: &str) -> String {
    format!("`{}`", command.rsplit_once(' ').map_or(command, |(name, _key)| name))
}

pub fn run() {
    let race = &mut Race::both_layouts("The remaining commands");
    let creations = [
        "CF.RESERVE cuckoo 100000",
        "CMS.INITBYDIM cms 2000 7",
        "TOPK.RESERVE topk 50",
        "TDIGEST.CREATE digest",
        "TDIGEST.CREATE empty",
    ];
    creations.iter().for_each(|creation| race.all(creation));
    fill(race, 0..100_000, item);
    race.fill(batches("CF.INSERT cuckoo ITEMS", 100, (0..200_000).map(item)));
    race.fill(batches("TDIGEST.ADD digest", 100, latencies()).take(1000));

    for command in ANSWERED_AT_ONCE {
        race.time(&label(command), None, (20_000, 1), repeat(command.into()));
    }
    race.items("", "CF.ADDNX cuckoo", 1, 5000, (200_000..).map(item));
    race.items("", "TDIGEST.REVRANK digest", 100, 100_000, latencies());
    race.items(
        "",
        "TDIGEST.BYREVRANK digest",
        100,
        100_000,
        present(100_000).map(|rank| rank.to_string().into()),
    );
    for command in ["CF.COMPACT cuckoo", "DUMP k"] {
        race.time(&label(command), None, (20, 1), repeat(command.into()));
    }
    race.rounds("`RESTORE`", 20, |race, _, who| {
        let server = race.server(who).filter(|_| who != Who::Floor)?;
        let restore =
            Command::new("RESTORE copy 0").arg(server.ok("DUMP k").bytes()).arg("REPLACE");
        Some(stream(server, &encode(vec![restore; 20])))
    });
    race.rounds("An AOF rewrite without the preamble", 1, |race, _, who| {
        let server = race.server(who).filter(|_| who != Who::Floor)?;
        server.ok("CONFIG SET aof-use-rdb-preamble no hz 500");
        let start = Instant::now();
        server.rewrite_aof();
        Some(start.elapsed().as_nanos() as f64)
    });
    let creations = (0..).map(|key| format!("CMS.INITBYPROB key:{key} 0.01 0.05").into());
    race.time("`CMS.INITBYPROB`", None, (5000, 1), creations);
}
