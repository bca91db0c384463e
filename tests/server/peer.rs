//! Beside the real RedisBloom. These run with `make test-peer PEER=path/to/redisbloom.so`.

use std::fs;

use ironbloom_tests::{Cluster, Command, Server, Setup, Traffic, Zipf, items, peer, repository};

use crate::migration::{HISTORY, history};

fn theirs() -> Setup {
    Setup::default().module(peer().expect("PEER names RedisBloom's module"))
}

fn compatible() -> Setup {
    Setup::default().settings("bf-layout redisbloom")
}

/// RedisBloom has no digest.
fn dumps(server: &mut Server) -> Vec<(String, Vec<u8>)> {
    let mut keys: Vec<_> = server.run("KEYS *").list().iter().map(ToString::to_string).collect();
    keys.sort();
    keys.into_iter()
        .map(|key| (key.clone(), server.ok(format!("DUMP {key}")).bytes().to_vec()))
        .collect()
}

#[track_caller]
fn assert_same_bytes(one: &mut Server, other: &mut Server) {
    let (one, other) = (dumps(one), dumps(other));
    assert_eq!(one.len(), other.len());
    one.iter().zip(&other).for_each(|(one, other)| assert!(one == other, "{} differs", one.0));
}

#[test]
#[ignore = "needs PEER"]
fn random_commands_give_the_same_replies_and_bytes() {
    let (mut ours, mut theirs) = (compatible().start(), theirs().start());
    for seed in 0..12 {
        for server in [&mut ours, &mut theirs] {
            server.pipeline(["FLUSHALL".into(), format!("HELLO {}", 2 + seed % 2)]);
        }
        for (count, command) in Traffic::shared_with_redisbloom(seed).take(6000).enumerate() {
            let replies = [ours.run(&command), theirs.run(&command)];
            if replies[0] != replies[1] {
                // We differ on purpose where repeats would grow a nearly empty cuckoo filter.
                let add = |item| Command::new("CF.ADD").arg(&command.0[1]).arg(item);
                let again = ours.pipeline(command.0[2..].iter().rev().map(add));
                let is_refused =
                    again.iter().any(|reply| reply.to_string().contains("nearly empty"));
                assert!(is_refused, "{command:?}, number {count} of seed {seed}: {replies:?}");
                for server in [&mut ours, &mut theirs] {
                    server.ok(Command::new("DEL").arg(&command.0[1]));
                }
            }
            if count % 200 == 199 {
                assert_same_bytes(&mut ours, &mut theirs);
            }
        }
        for (key, _) in dumps(&mut ours).into_iter().filter(|(key, _)| !key.starts_with("cms")) {
            let (family, debug) = (&key[..2], format!("{}.DEBUG {key}", &key[..2]));
            assert_eq!(ours.scandump(family, &key, "k"), theirs.scandump(family, &key, "k"));
            assert_eq!(ours.run(&debug), theirs.run(&debug));
        }
    }
}

#[test]
#[ignore = "needs PEER"]
fn commands_have_the_same_flags_and_categories() {
    let (mut ours, mut theirs) = (Server::start(), theirs().start());
    for name in theirs.ok("COMMAND LIST FILTERBY MODULE bf").list() {
        let [ours, theirs] = [&mut ours, &mut theirs].map(|server| {
            let info = server.ok(format!("COMMAND INFO {name}")).list()[0].clone();
            format!("{} {}", info.list()[2], info.list()[6]).replace(" movablekeys", "")
        });
        // RedisBloom calls the first a read, and refuses the second above maxmemory.
        let differs = *name == "cf.compact" || *name == "tdigest.reset";
        assert_eq!(ours != theirs, differs, "{name}: {ours}, {theirs}");
    }
}

/// The steps of docs/migration.md for a cluster.
#[test]
#[ignore = "needs PEER"]
fn a_shard_switches_and_switches_back() {
    let mut cluster = Cluster::of(theirs(), 3, 0);
    let mut new = compatible().config("cluster-enabled yes").start();
    let owner = cluster.owner("k");
    let (port, id) = (cluster.nodes[owner].port, cluster.nodes[owner].ok("CLUSTER MYID"));
    cluster.manage(&format!(
        "add-node 127.0.0.1:{} 127.0.0.1:{port} --cluster-slave --cluster-master-id {id}",
        new.port
    ));
    let known = format!("myself,slave {id}");
    assert!(new.ok("CLUSTER NODES").to_string().contains(&known));
    for node in &mut cluster.nodes {
        ironbloom_tests::wait_until("every node knows the replica", || {
            node.ok("CLUSTER NODES").to_string().contains(&format!("slave {id}"))
        });
    }
    let (mut primary, mut replica) = (&mut cluster.nodes[owner], &mut new);
    for item in ["a", "b"] {
        primary.ok(format!("BF.ADD k {item}"));
        replica.catch_up(primary);
        replica.ok("CLUSTER FAILOVER");
        std::mem::swap(&mut primary, &mut replica);
        ironbloom_tests::wait_until("they swap", || {
            primary.run(format!("BF.EXISTS k {item}")) == "1"
        });
    }
    assert_eq!(primary.run("BF.MEXISTS k a b"), "[1 1]");
}

/// The steps of docs/migration.md.
#[test]
#[ignore = "needs PEER"]
fn a_switch_and_a_switch_back_under_writes() {
    let (mut old, mut new, mut model) = (theirs().start(), compatible().start(), theirs().start());
    let mut traffic = Traffic::shared_with_redisbloom(20);
    let mut write = |primary: &mut Server, model: &mut Server| {
        let commands: Vec<_> = traffic.by_ref().take(2500).collect();
        assert_eq!(primary.pipeline(&commands), model.pipeline(&commands));
    };
    write(&mut old, &mut model);
    for _ in 0..2 {
        new.follow(&mut old);
        write(&mut old, &mut model);
        old.ok(format!("FAILOVER TO 127.0.0.1 {}", new.port));
        ironbloom_tests::wait_until("they swap", || {
            old.info("replication", "master_link_status") == "up"
        });
        write(&mut new, &mut model);
        old.catch_up(&mut new);
        assert_same_bytes(&mut new, &mut model);
        assert_same_bytes(&mut old, &mut model);
        // The way back starts with a full sync from us.
        old.pipeline(["REPLICAOF NO ONE", "FLUSHALL"]);
        std::mem::swap(&mut old, &mut new);
    }
}

#[test]
#[ignore = "needs PEER"]
fn it_follows_our_own_commands_in_its_layout() {
    let (mut ours, mut replica) =
        (compatible().settings("bf-initial-size 9 cf-bucket-size 4").start(), theirs().start());
    replica.follow(&mut ours);
    ours.ok(Command::new("BF.BULKADD a LINES")
        .arg(items("item", 0..3000).collect::<Vec<_>>().join("\n")));
    ours.pipeline([
        "BF.INSERT b LAYOUT redisbloom EX 9000 ITEMS x",
        "BF.INSERT b EX 5 ITEMS y",
        "CF.ADD c x",
    ]);
    replica.catch_up(&mut ours);
    assert_same_bytes(&mut ours, &mut replica);
    assert!(replica.run("TTL b").int() > 8000);

    for creation in ["CMS.INITBYDIM cms 9 2 CELL_SIZE 4", "TDIGEST.CREATE td", "TOPK.RESERVE top 2"]
    {
        ours.ok(format!("{creation} EX 9000"));
    }
    ours.pipeline(["TOPK.ADD top a b a", "TOPK.MERGE top 2 top top"]);
    replica.catch_up(&mut ours);
    assert_eq!(replica.run("TOPK.LIST top WITHCOUNT"), "[a 4 b 2]");
    assert!(["cms", "td", "top"].iter().all(|key| replica.run(format!("TTL {key}")).int() > 8000));
}

fn sketches(server: &mut Server) {
    let mut zipf = Zipf::new(5000, 1);
    server.pipeline([
        "TOPK.RESERVE topk 20 300 5 0.9",
        "TOPK.RESERVE empty 5",
        "TDIGEST.CREATE digest",
        "TDIGEST.CREATE none",
    ]);
    for _ in 0..30 {
        server.ok(Command::new("TOPK.ADD topk").args((0..333).map(|_| zipf.draw())));
        server.ok(Command::new("TDIGEST.ADD digest").args((0..333).map(|_| zipf.draw())));
    }
}

#[test]
#[ignore = "needs PEER"]
fn files_and_payloads_of_all_five_types_go_both_ways() {
    let asked = [
        "DBSIZE",
        "TOPK.LIST topk WITHCOUNT",
        "TOPK.COUNT topk 0 1 99",
        "TOPK.QUERY topk 0 4000",
        "TDIGEST.MAX digest",
    ];
    for (from, to) in [(theirs(), compatible()), (compatible(), theirs())] {
        for preamble in ["yes", "no"] {
            let config =
                format!("appendonly yes\nappenddirname aof\naof-use-rdb-preamble {preamble}");
            let mut source = from.clone().config(&config).start();
            source.pipeline(history().take(HISTORY / 2));
            sketches(&mut source);
            source.rewrite_aof();
            source.pipeline(history().skip(HISTORY / 2));
            source.ok("SAVE");

            let read = |name: &str| fs::read(source.directory().join(name)).unwrap();
            let names = fs::read_dir(source.directory().join("aof"))
                .unwrap()
                .map(|file| format!("aof/{}", file.unwrap().file_name().display()));
            let by_aof = names
                .fold(to.clone().config(&config), |setup, name| setup.file(&name, read(&name)))
                .start();
            let (by_snapshot, mut by_payload) =
                (to.clone().file("dump.rdb", read("dump.rdb")).start(), to.clone().start());
            let saved = dumps(&mut source);
            by_payload.pipeline(
                saved
                    .iter()
                    .map(|(key, payload)| Command::new(format!("RESTORE {key} 0")).arg(payload)),
            );

            for mut target in [by_aof, by_snapshot, by_payload] {
                assert_eq!(target.pipeline(asked), source.pipeline(asked));
                let exact = |dump: &&(String, _)| dump.0.ends_with(char::is_numeric);
                assert!(dumps(&mut target).iter().filter(exact).eq(saved.iter().filter(exact)));
                let [one, other] = [&mut target, &mut source]
                    .map(|server| server.run("TDIGEST.CDF digest 100.5").list()[0].float());
                assert!((one - other).abs() < 0.02);
                sketches(&mut target);
                assert_eq!(*target.run("TDIGEST.INFO digest").field("Observations"), "19980");
            }
        }
    }
}

#[test]
#[ignore = "needs PEER"]
fn either_order_of_the_two_modules_names_the_line_to_remove() {
    let (ours, peer) = (ironbloom_tests::module(), peer().unwrap());
    for [first, second] in [[ours, &peer], [&peer, ours]] {
        let log = Setup::default()
            .module(first)
            .config(format!("loadmodule {}", second.display()))
            .try_start()
            .err()
            .unwrap();
        assert!(log.contains("`loadmodule .../redisbloom.so`"), "{log}");
    }
}

/// The mean distance of the estimates from the ranks that they should have.
fn rank_error(server: &mut Server, values: &[f64], compression: u32) -> f64 {
    server.pipeline(["DEL k".into(), format!("TDIGEST.CREATE k COMPRESSION {compression}")]);
    server.pipeline(values.chunks(1000).map(|part| Command::new("TDIGEST.ADD k").args(part)));
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let tails = [0.0001, 0.0005, 0.001, 0.005].into_iter().flat_map(|tail| [tail, 1.0 - tail]);
    let quantiles: Vec<_> = (1..100).map(|step| f64::from(step) / 100.0).chain(tails).collect();
    let estimates = server.ok(Command::new("TDIGEST.QUANTILE k").args(&quantiles));
    let errors = quantiles.iter().zip(estimates.list()).map(|(quantile, estimate)| {
        let part = |count: usize| count as f64 / sorted.len() as f64;
        let estimate = estimate.float();
        let (below, upto) =
            (sorted.partition_point(|&v| v < estimate), sorted.partition_point(|&v| v <= estimate));
        // Against the size of the tail, so that the tails count.
        (part(below) - quantile).max(quantile - part(upto)).max(0.0)
            / (quantile * (1.0 - quantile)).sqrt()
    });
    errors.sum::<f64>() / quantiles.len() as f64
}

#[test]
#[ignore = "needs PEER"]
fn our_t_digest_is_at_least_as_accurate() {
    let (mut ours, mut theirs, mut random) =
        (Server::start(), theirs().start(), fastrand::Rng::with_seed(1));
    let mut stream = |draw: fn(&mut fastrand::Rng) -> f64| {
        (0..300_000).map(|_| draw(&mut random)).collect::<Vec<_>>()
    };
    let streams = [
        ("uniform", stream(fastrand::Rng::f64)),
        ("lognormal", stream(|random| ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0).exp())),
        ("sorted", (0..300_000).map(|step| f64::from(step).powi(2)).collect()),
        ("10 values", stream(|random| random.u8(..10).into())),
        ("1,000 skewed values", stream(|random| (random.f64().powi(4) * 1000.0).floor())),
    ];
    let mut worse = Vec::new();
    for (name, values) in streams {
        for compression in [20, 100, 500] {
            let [ours, theirs] =
                [&mut ours, &mut theirs].map(|server| rank_error(server, &values, compression));
            println!("{name} at {compression}: ours {ours:.6}, RedisBloom {theirs:.6}");
            worse.extend((ours > theirs).then_some((name, compression)));
        }
    }
    assert_eq!(worse, []);
}

/// Writes the files that `migration.rs` reads, if they are missing, and otherwise checks them.
#[test]
#[ignore = "needs PEER"]
fn the_fixtures_are_its_own() {
    let mut server =
        theirs().config("appendonly yes\naof-use-rdb-preamble no\nrdbcompression no").start();
    server.pipeline(history().take(HISTORY - 150));
    server.rewrite_aof();
    server.pipeline(history().skip(HISTORY - 150));
    server.ok("SAVE");
    let read = |name: &str| fs::read(server.directory().join(name)).unwrap();
    let aof = ["base", "incr"]
        .map(|part| read(&format!("appendonlydir/appendonly.aof.2.{part}.aof")))
        .concat();
    for (name, written) in [("history.rdb", read("dump.rdb")), ("history.aof", aof)] {
        let path = repository("tests/fixtures/redisbloom").join(name);
        if !path.exists() {
            fs::write(path, written).unwrap();
        }
    }
    assert_same_bytes(
        &mut server,
        &mut theirs()
            .config("rdbcompression no")
            .file("dump.rdb", crate::fixture("redisbloom/history.rdb"))
            .start(),
    );
}
