//! `CF.COMPACT` on a filter that has outgrown its first table, and has room in it again.

use ironbloom_tests::{Command, Server};

use crate::fill::send;
use crate::race::{BOTH_LAYOUTS, Race};
use crate::row::Layout;
use crate::run::Run;
use crate::work::{clock_command, time_once};
use crate::workload::{batches, item, short};

fn info(server: &mut Server, key: &str, field: &str) -> u64 {
    server.ok(format!("CF.INFO {key}")).field(field).int() as u64
}

/// The layouts grow at different loads, so each server is filled until its own filter does.
fn overfill_and_thin(server: &mut Server, capacity: u64) {
    server.ok(format!("CF.RESERVE k {capacity}"));
    let (step, mut added) = (capacity / 100, 0);
    let mut add = |server: &mut Server, count: u64| {
        send(server, batches("CF.INSERT k ITEMS", 1000, (added..added + count).map(item)));
        added += count;
    };
    while info(server, "k", "Number of filters") == 1 {
        add(server, step);
    }
    add(server, 2 * step);
    // RedisBloom compacts by itself once a tenth of the items are deleted.
    send(server, batches("CF.DEL k", 1, (0..added / 12).map(item)));
}

pub fn run(run: &Run) {
    let capacity = run.size("capacity", 300_000..1_000_000);
    let title = format!("Cuckoo, reserved for {}, grown and thinned", short(capacity));
    let Some(race) = &mut Race::start(run, &title, BOTH_LAYOUTS) else { return };
    race.entrants.iter_mut().for_each(|entrant| overfill_and_thin(&mut entrant.server, capacity));

    time_once(race, "CF.COMPACT, for a thousand items held", 1, |turn| {
        let server = turn.server;
        let (before, held) = (server.ok("DUMP k"), info(server, "k", "Number of items inserted"));
        server.ok(Command::new("RESTORE copy 0").arg(before.bytes()).arg("REPLACE"));
        let tables = |server: &mut Server| server.scandump("CF", "copy", "copy").split_off(1);
        let untouched = tables(server);
        let nanoseconds = clock_command(server, "CF.COMPACT copy", "OK");

        assert!(tables(server) != untouched, "the compaction moved nothing");
        if turn.layout == Layout::Native {
            assert_eq!(info(server, "copy", "Number of filters"), 1, "no table was freed");
        }
        let newest = held + info(server, "k", "Number of items deleted");
        let moved = (newest - capacity / 50..newest).map(item);
        assert_eq!(server.ones("CF.MEXISTS copy", moved) as u64, capacity / 50);
        Some(1000.0 * nanoseconds / held as f64)
    });
}
