//! Times Ironbloom, the floor and, if `PEER` is set, RedisBloom, in turns in one run.
//!
//! The arguments name the groups to run. docs/benchmarks.md gives the method.

mod bloom;
mod chart;
mod clients;
mod cuckoo;
mod kernel;
mod maintenance;
mod race;
mod remaining;
mod sketches;
mod sweep;
mod workload;

type Group = (&'static str, fn());

/// The first five run by default.
const GROUPS: [Group; 11] = [
    ("bloom", bloom::run),
    ("memory", bloom::small_keys),
    ("window", bloom::window),
    ("cuckoo", cuckoo::run),
    ("sketches", sketches::run),
    ("sweep", sweep::run),
    ("maintenance", maintenance::run),
    ("remaining", remaining::run),
    ("servers", sweep::short),
    ("clients", clients::run),
    ("kernel", kernel::run),
];

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let group = |name: &String| {
        let found = GROUPS.into_iter().find(|group| group.0 == name);
        found.unwrap_or_else(|| panic!("the groups are {:?}", GROUPS.map(|group| group.0)))
    };
    let groups =
        if asked.is_empty() { GROUPS[..5].to_vec() } else { asked.iter().map(group).collect() };
    race::pin(0, &[race::CLIENT_CORE]);
    for (name, run) in groups {
        println!("\n## {name}");
        run();
    }
    chart::draw();
}
