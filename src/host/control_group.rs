//! The memory limit that control groups put on a process, in version 1 or 2.

use std::fs;
use std::path::Path;

use procfs_core::process::MountInfo;
use procfs_core::{FromBufRead, ProcessCGroup, ProcessCGroups};

/// The lowest limit of its groups and of those above them, given its `cgroup` and `mountinfo`.
pub fn memory_limit(groups: &str, mounts: &str) -> Option<usize> {
    let ProcessCGroups(groups) = ProcessCGroups::from_buf_read(groups.as_bytes()).ok()?;
    let mounts = mounts.lines().filter(|line| line.contains(" - cgroup"));
    let mounts = mounts.filter_map(|line| MountInfo::from_line(line).ok());
    mounts.filter_map(|mount| groups.iter().find_map(|group| limit_in(&mount, group))).min()
}

fn limit_in(mount: &MountInfo, group: &ProcessCGroup) -> Option<usize> {
    let has_memory = group.controllers.iter().any(|controller| controller == "memory");
    let file = match mount.fs_type.as_str() {
        "cgroup2" if group.hierarchy == 0 => "memory.max",
        "cgroup" if has_memory && mount.super_options.contains_key("memory") => {
            "memory.limit_in_bytes"
        }
        _ => return None,
    };
    // A container may be shown only its own part of the hierarchy.
    let inside = Path::new(&group.pathname).strip_prefix(&mount.root).unwrap_or(Path::new(""));
    let limit = |level: &Path| {
        fs::read_to_string(mount.mount_point.join(level).join(file)).ok()?.trim().parse().ok()
    };
    inside.ancestors().filter_map(limit).min()
}
