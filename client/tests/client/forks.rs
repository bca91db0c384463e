//! A filter in a forked child.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use ironbloom_tests::items;

use crate::*;

/// Runs `work` in a child and here at the same time.
fn on_both_sides(work: impl Fn(&str)) {
    // SAFETY: the child runs only `work`, and leaves without the parent's destructors.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child == 0 {
        let has_failed = catch_unwind(AssertUnwindSafe(|| work("child"))).is_err();
        // SAFETY: it takes no pointer.
        unsafe { libc::_exit(has_failed.into()) };
    }
    work("parent");
    let mut status = 0;
    // SAFETY: it only writes to `status`.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
}

#[test]
fn a_child_gets_its_own_connections_and_its_own_thread() {
    for shards in [1, 3] {
        let (_server, client, filter) = with_filter(blueprint(shards));
        let mirror = client.open_with("k", MIRRORED).unwrap();
        thread::scope(|scope| {
            let forks = scope.spawn(|| {
                for round in 0..5 {
                    on_both_sides(|side| {
                        let own: Vec<_> = items(&format!("{side}{round}:"), 0..50).collect();
                        for item in &own {
                            assert!(!filter.contains(item).unwrap() && filter.add(item).unwrap());
                        }
                        await_mirror(&mirror, &own, true);
                    });
                }
            });
            // Some forks catch this thread with a lock.
            while !forks.is_finished() {
                mirror.contains_many(items("a", 0..1000)).unwrap();
                mirror.add("busy").unwrap();
            }
        });
    }
}
