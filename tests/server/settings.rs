use ironbloom_tests::{Server, Setup, items};

fn defaults(server: &mut Server) -> String {
    server.pipeline(["FLUSHALL", "BF.ADD b a", "CF.ADD c a"]);
    let asked = [
        "BF.INFO b ERROR",
        "BF.INFO b CAPACITY",
        "BF.INFO b EXPANSION",
        "BF.INFO b LAYOUT",
        "CF.DEBUG c",
    ];
    server.pipeline(asked).iter().map(ToString::to_string).collect()
}

const CHOSEN: [(&str, &str); 8] = [
    ("bf-error-rate", "0.5"),
    ("bf-initial-size", "7"),
    ("bf-expansion-factor", "0"),
    ("bf-layout", "redisbloom"),
    ("cf-bucket-size", "8"),
    ("cf-initial-size", "64"),
    ("cf-max-iterations", "3"),
    ("cf-expansion-factor", "4"),
];
const AS_CHOSEN: &str = "[0.25][7][nil][redisbloom]bktsize:8 buckets:8 items:1 deletes:0 filters:1 max_iterations:3 expansion:4";

#[test]
fn each_layout_has_its_own_defaults() {
    let native = "[0.01][100][2][native]bktsize:4 buckets:294 items:1 deletes:0 filters:1 max_iterations:500 expansion:2";
    assert_eq!(defaults(&mut Server::start()), native);
    let theirs = "[0.01][100][2][redisbloom]bktsize:2 buckets:512 items:1 deletes:0 filters:1 max_iterations:20 expansion:1";
    assert_eq!(defaults(&mut Setup::default().settings("BF-LAYOUT RedisBloom").start()), theirs);
    // A value that was given is honoured, even if it is RedisBloom's default.
    assert!(
        defaults(&mut Setup::default().settings("cf-bucket-size 2").start()).contains("bktsize:2")
    );
}

#[test]
fn the_loadmodule_line_takes_redisblooms_names() {
    let line = CHOSEN.map(|(name, value)| format!("{name} {value}")).join(" ");
    assert_eq!(defaults(&mut Setup::default().settings(&line).start()), AS_CHOSEN);

    let mut server =
        Setup::default().settings("ERROR_RATE 0.125 initial_size 400 CF_MAX_EXPANSIONS 2").start();
    assert!(defaults(&mut server).starts_with("[0.125][400]"));
    server.ones("CF.INSERT c ITEMS", items("item", 0..4000));
    server.run("CF.ADD c more").fails_with("Maximum expansions reached");
}

#[test]
fn config_set_takes_effect_and_survives_a_rewrite() {
    let setup = Setup::default().settings("bf-initial-size 55");
    if setup.version() < (7, 0) {
        return;
    }
    let mut server = setup.start();
    CHOSEN.iter().for_each(|(name, value)| assert_eq!(server.config_set(name, value), "OK"));
    for (name, value) in [
        ("bf-error-rate", "1"),
        ("bf-layout", "x"),
        ("cf-bucket-size", "0"),
        ("bf-max-key-bytes", "1tb"),
    ] {
        server.config_set(name, value).fails_with(&format!("{name} must be"));
    }
    assert_eq!(defaults(&mut server), AS_CHOSEN);
    server.ok("CONFIG REWRITE");
    server.restart();
    assert_eq!(defaults(&mut server), AS_CHOSEN);
}

#[test]
fn redis_8_takes_them_as_lines_of_their_own() {
    let setup = Setup::default();
    if setup.version() >= (8, 0) && !setup.is_valkey() {
        let lines = CHOSEN.map(|(name, value)| format!("{name} {value}\n")).concat();
        assert_eq!(
            defaults(&mut setup.clone().config(lines + "cf-max-expansions 32").start()),
            AS_CHOSEN
        );
        assert!(
            setup
                .config("bf-initial-size 0")
                .try_start()
                .err()
                .unwrap()
                .contains("must be in the range")
        );
    }
}

#[test]
fn a_bad_line_stops_the_server_with_its_cause() {
    let cases = [
        ("bf-error-rate 0,01", "bf-error-rate must be above 0 and below 1, not '0,01'"),
        ("bf-initial-size", "bf-initial-size needs a value"),
        ("\"%s%n\\n\" 1", "'%s%n\\n' is not a setting"),
    ];
    for (settings, cause) in cases {
        let log = Setup::default().settings(settings).try_start().err().unwrap();
        assert!(log.contains(cause), "{log}");
    }
}

#[test]
fn a_rate_below_the_native_layouts_least_is_raised() {
    for (layout, rate) in [("native", 1e-24), ("redisbloom", 1e-30)] {
        let settings = format!("ERROR_RATE 1e-30 bf-layout {layout}");
        let mut server = Setup::default().settings(&settings).start();
        server.ok("BF.ADD k a");
        assert!((server.ok("BF.INFO k ERROR").list()[0].float() / rate - 1.0).abs() < 1e-6);
    }
}
