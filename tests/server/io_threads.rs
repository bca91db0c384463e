//! Many pipelining clients at once, on a server that has IO threads and an AOF.

use ironbloom_tests::{Client, Cluster, Command, Server, Setup, Traffic};

const CLIENTS: u64 = 12;
const ROUNDS: u64 = 300;

fn threaded() -> Setup {
    Setup::default().io_threads(3).config("appendonly yes")
}

/// Every key is in the slot of `{t}`.
fn merge_from_many_clients(server: &mut Server) {
    for creation in ["BF.RESERVE K 0.01 100", "CMS.INITBYDIM K 10 2", "TDIGEST.CREATE K"] {
        let family = creation.split('.').next().unwrap();
        for key in ["to", "from"] {
            server.ok(creation.replace(" K", &format!(" {{t}}{family}-{key}")));
        }
    }
    server.ok("CMS.INCRBY {t}CMS-from a 1");
    let round = [
        ("BF.MERGE {t}BF-to 1 {t}BF-from", true),
        ("INCR {t}rounds", true),
        ("CMS.MERGE {t}CMS-to 2 {t}CMS-to {t}CMS-from", true),
        ("CMS.MERGE {t}CMS-to 5 {t}CMS-from", false),
        ("TDIGEST.MERGE {t}TDIGEST-to 1 {t}TDIGEST-from", true),
        ("TDIGEST.MERGE {t}TDIGEST-to x {t}TDIGEST-from", false),
    ];
    in_parallel(server, |mut client, _| {
        for _ in 0..ROUNDS / 10 {
            let replies = client.pipeline(round.repeat(10).iter().map(|(command, _)| command));
            for (reply, (command, is_valid)) in replies.iter().zip(round.iter().cycle()) {
                assert_eq!(!reply.is_error(), *is_valid, "{command}: {reply}");
            }
        }
    });
    assert_its_log_is_whole(server);
    assert_eq!(server.ok("GET {t}rounds"), &*(CLIENTS * ROUNDS).to_string());
    assert_eq!(server.ok("CMS.QUERY {t}CMS-to a"), &*format!("[{}]", CLIENTS * ROUNDS));
}

fn in_parallel(server: &Server, work: impl Fn(Client, u64) + Sync) {
    std::thread::scope(|scope| {
        for number in 0..CLIENTS {
            let (client, work) = (server.connect(), &work);
            scope.spawn(move || work(client, number));
        }
    });
}

fn assert_its_log_is_whole(server: &mut Server) {
    let before = server.digest();
    server.ok("DEBUG LOADAOF");
    assert_eq!(server.digest(), before);
}

#[test]
fn merges_on_one_server() {
    merge_from_many_clients(&mut threaded().start());
}

#[test]
fn merges_in_a_cluster() {
    let mut cluster = Cluster::of(threaded(), 3, 0);
    let owner = cluster.owner("{t}");
    merge_from_many_clients(&mut cluster.nodes[owner]);
    cluster.nodes[owner].run("CMS.MERGE {t}CMS-to 1 {far}").fails_with("CROSSSLOT");
}

#[test]
fn writes_of_every_kind_reach_the_log_and_a_replica() {
    let (mut primary, mut replica) = (threaded().start(), Server::start());
    replica.follow(&mut primary);
    in_parallel(&primary, |mut client, seed| {
        let commands: Vec<Command> = Traffic::new(seed).take(ROUNDS as usize).collect();
        commands.chunks(10).for_each(|batch| drop(client.pipeline(batch)));
    });
    replica.catch_up(&mut primary);
    assert_eq!(replica.digest(), primary.digest());
    assert_its_log_is_whole(&mut primary);
}
