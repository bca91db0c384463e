//! The rows for saving and loading whatever the servers hold.

use crate::race::Race;
use crate::work::{clock_command, time_once};

/// `unit` names what the servers hold `units` of.
pub fn time(race: &mut Race, unit: &str, units: u64) {
    // Loading needs a file, even if the row that saves is filtered out.
    race.all("SAVE");
    time_once(race, &format!("SAVE, for {unit}"), units, |turn| {
        Some(clock_command(turn.server, "SAVE", "OK"))
    });
    time_once(race, &format!("Loading, for {unit}"), units, |turn| {
        let keys = turn.server.ok("DBSIZE");
        let nanoseconds = clock_command(turn.server, "DEBUG RELOAD NOSAVE", "OK");
        assert_eq!(turn.server.ok("DBSIZE"), keys);
        Some(nanoseconds)
    });
}
