//! A replica repeats its primary's commands, so both must compute the same bytes from them.

use ironbloom_tests::Traffic;

use crate::{assert_same_values, both_ways};

#[test]
fn a_replica_follows_a_full_sync_and_every_kind_of_write() {
    for (seed, settings) in (0..).zip(["", "bf-layout redisbloom"]) {
        for [from, to] in both_ways() {
            let mut primary = from.settings(settings).start();
            let mut replica = to.config("propagation-error-behavior panic").start();
            let mut traffic = Traffic::new(seed);
            primary.pipeline(traffic.by_ref().take(1500));
            replica.follow(&mut primary);
            for _ in 0..8 {
                primary.pipeline(traffic.by_ref().take(700));
                replica.catch_up(&mut primary);
                assert_same_values(&mut primary, &mut replica);
            }
            assert_eq!(primary.info("stats", "sync_full"), "1");
        }
    }
}
