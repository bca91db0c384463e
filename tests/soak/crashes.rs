//! SIGKILL at random moments, with `appendfsync always`.

use std::thread;
use std::time::Duration;

use ironbloom_tests::{Command, Setup};

use crate::ledger::{Ledger, creations};

const KILLS: usize = 240;

#[test]
fn every_acknowledged_write_survives_a_kill() {
    let config = "appendonly yes\nappendfsync always";
    let (mut primary, mut replica) =
        (Setup::default().config(config).start(), Setup::default().config(config).start());
    let (mut ledger, mut random) = (Ledger::new(2), fastrand::Rng::with_seed(1));
    primary.pipeline([creations(0), creations(1)].concat());
    // So that a save, a rewrite or a sync lasts long enough to be hit.
    primary.ok("BF.RESERVE ballast 0.01 3000000");
    primary.ok(Command::new("BF.BULKADD ballast WIDTH 4")
        .arg((0..2_000_000_u32).flat_map(u32::to_le_bytes).collect::<Vec<_>>()));
    primary.rewrite_aof();

    let mut during_a_fork = 0;
    for kill in 0..KILLS {
        let yes_or_no = if kill / 4 % 2 == 0 { "yes" } else { "no" };
        match kill % 4 {
            0 => {}
            1 => drop(primary.ok("BGSAVE")),
            2 => drop(primary.pipeline([
                &*format!("CONFIG SET aof-use-rdb-preamble {yes_or_no}"),
                "BGREWRITEAOF",
            ])),
            _ => {
                primary.ok(format!("CONFIG SET repl-diskless-sync {yes_or_no}"));
                replica.ok(format!(
                    "CONFIG SET repl-diskless-load {}",
                    random.choice(["disabled", "swapdb"]).unwrap()
                ));
                replica.ok(format!("REPLICAOF 127.0.0.1 {}", primary.port));
            }
        }
        let mut writer = primary.connect();
        thread::scope(|scope| {
            scope.spawn(|| while ledger.write(|command| writer.try_run(command).ok()) {});
            thread::sleep(Duration::from_micros(random.u64(..60_000)));
            let is_forked = |field| primary.stat("persistence", field) == 1;
            during_a_fork += usize::from(
                ["rdb_bgsave_in_progress", "aof_rewrite_in_progress"].into_iter().any(is_forked),
            );
            primary.kill();
        });
        if kill % 4 == 3 {
            replica.restart();
        }
        primary.restart();
        ledger.check(|command| primary.ok(command));
    }
    replica.follow(&mut primary);
    assert_eq!(replica.digest(), primary.digest());
    assert!(during_a_fork > KILLS / 10);
    println!(
        "{KILLS} kills, {during_a_fork} during a fork, {} writes kept",
        ledger.acknowledged.len()
    );
}
