//! The module's reading of control groups, on hierarchies made of ordinary files.

#[path = "../../src/host/control_group.rs"]
mod control_group;

use std::fs;

use control_group::memory_limit;
use tempfile::TempDir;

struct Hierarchy(TempDir);

impl Hierarchy {
    fn set(&self, file: &str, limit: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{limit}\n")).unwrap();
    }

    fn mounted(&self, root: &str, kind: &str) -> String {
        let point = self.0.path().display();
        format!("22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 {root} {point} rw - {kind}\n")
    }
}

#[test]
fn the_lowest_limit_on_the_way_to_the_root_counts_and_may_change() {
    let groups = Hierarchy(TempDir::new().unwrap());
    let mounts = groups.mounted("/", "cgroup2 cgroup2 rw");
    let limit = || memory_limit("0::/system.slice/redis.service\n", &mounts);
    groups.set("system.slice/redis.service/memory.max", "max");
    groups.set("system.slice/other.service/memory.max", "1");
    assert_eq!(limit(), None);
    groups.set("system.slice/memory.max", "5000");
    assert_eq!(limit(), Some(5000));
    groups.set("system.slice/redis.service/memory.max", "3000");
    assert_eq!(limit(), Some(3000));
}

#[test]
fn a_container_sees_its_own_part_of_a_version_1_hierarchy() {
    let groups = Hierarchy(TempDir::new().unwrap());
    let mounts = groups.mounted("/docker/one", "cgroup cgroup rw,memory");
    let limit = || memory_limit("5:cpu:/other\n4:memory:/docker/one/inner\n0::/\n", &mounts);
    groups.set("memory.limit_in_bytes", "7000");
    groups.set("inner/memory.limit_in_bytes", "9223372036854771712");
    assert_eq!(limit(), Some(7000));
    groups.set("inner/memory.limit_in_bytes", "2000");
    assert_eq!(limit(), Some(2000));
}
