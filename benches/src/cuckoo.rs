//! Cuckoo filters, reserved and grown.

use crate::race::Race;
use crate::workload::{absent, batches, item, present};

fn case(title: &str, capacity: u64, added: u64, total: usize) {
    let mut race = Race::both_layouts(title);
    let before = race.used_memory();
    race.all(&format!("CF.RESERVE k {capacity}"));
    race.fill(batches("CF.INSERT k ITEMS", 1000, (0..added).map(item)));
    let memory = race.memory("Bytes an item", before, capacity.max(added));
    for (head, size, total) in [("CF.MEXISTS k", 100, 400_000), ("CF.EXISTS k", 1, 100_000)] {
        race.items("present", head, size, total, present(added).map(item));
        race.items("absent", head, size, total, absent().map(item));
    }
    race.items("", "CF.COUNT k", 1, 100_000, present(added).map(item));
    let fresh = &mut (added..);
    race.items("", "CF.INSERT k ITEMS", 100, total, fresh.map(item));
    race.items("", "CF.INSERTNX k ITEMS", 100, total, fresh.map(item));
    race.items("", "CF.ADD k", 1, total / 2, fresh.map(item));
    let error = race.error_rate("CF.MEXISTS k");
    race.items("", "CF.DEL k", 1, total / 2, (0..).map(item));
    println!("\n{memory}\n{error}");
}

pub fn run() {
    case("Cuckoo, 22M reserved, 80% to 90% full", 22_000_000, 17_600_000, 100_000);
    case("Cuckoo, 50,000 reserved, grown to 1M", 50_000, 1_000_000, 20_000);
}
