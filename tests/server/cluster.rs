//! Routing. `make soak` has resharding and failover.

use ironbloom_tests::Cluster;

#[test]
fn a_merge_needs_its_keys_in_one_slot() {
    let cluster = Cluster::start(3, 0);
    let run = |command: String| Cluster::route(&cluster.ports(), &command.into()).unwrap().0;
    for (family, creation) in
        [("BF", "RESERVE K 0.01 100"), ("CMS", "INITBYDIM K 10 2"), ("TDIGEST", "CREATE K")]
    {
        let [destination, near, far] = ["{a}1", "{a}2", "{b}"].map(|key| format!("{key}{family}"));
        for key in [&destination, &near, &far] {
            assert_eq!(
                run(format!("{family}.{}", creation.replace(" K", &format!(" {key}")))),
                "OK"
            );
        }
        assert_eq!(run(format!("{family}.MERGE {destination} 1 {near}")), "OK");
        run(format!("{family}.MERGE {destination} 2 {near} {far}")).fails_with("CROSSSLOT");
        for count in ["0", "-1", "x", "9", "9223372036854775807"] {
            assert!(run(format!("{family}.MERGE {destination} {count} {near}")).is_error());
        }
        assert!(run(format!("{family}.MERGE")).is_error());
    }
}
