//! The server's conventions, for every command that the module registers.

use std::collections::BTreeSet;

use ironbloom_tests::{Command, Reply, Server};

/// A call of each command, with the event that it causes if it writes. The key `k` is in use and
/// `source` is its copy, but `new` does not exist.
pub const CALLS: [(&str, Option<&str>); 74] = [
    ("BF.RESERVE new 0.01 100", Some("bloom.reserve")),
    ("BF.ADD k b", Some("bloom.add")),
    ("BF.MADD k b c", Some("bloom.add")),
    ("BF.INSERT k CAPACITY 10 ERROR 0.1 ITEMS b", Some("bloom.add")),
    ("BF.BULKADD k WIDTH 1 BITMAP bc", Some("bloom.add")),
    ("BF.BULKADD k PRIMARY LINES b", Some("bloom.add")),
    ("BF.MERGE k 1 source", Some("bloom.merge")),
    ("BF.ROTATE window 1", Some("bloom.rotate")),
    ("BF.LOADCHUNK half 1 HEADER", Some("bloom.loadchunk")),
    ("BF.EXISTS k a", None),
    ("BF.MEXISTS k a b", None),
    ("BF.BULKEXISTS k LINES a", None),
    ("BF.BULKEXISTS k NOCREATE WIDTH 1 a", None),
    ("BF.CONFIRM k EPOCH", None),
    ("BF.LOOKUP k a b", None),
    ("BF.FOLLOW k log 0", None),
    ("BF.CARD k", None),
    ("BF.INFO k SIZE", None),
    ("BF.DEBUG k", None),
    ("BF.SCANDUMP k 0", None),
    ("CF.RESERVE new 100 BUCKETSIZE 2 EXPANSION 1", Some("cuckoo.reserve")),
    ("CF.ADD k b", Some("cuckoo.add")),
    ("CF.ADDNX k b", Some("cuckoo.add")),
    ("CF.INSERT k ITEMS b", Some("cuckoo.add")),
    ("CF.INSERTNX k CAPACITY 10 ITEMS b", Some("cuckoo.add")),
    ("CF.DEL k a", Some("cuckoo.del")),
    ("CF.COMPACT k", Some("cuckoo.compact")),
    ("CF.LOADCHUNK half 1 HEADER", Some("cuckoo.loadchunk")),
    ("CF.EXISTS k a", None),
    ("CF.MEXISTS k a b", None),
    ("CF.CONFIRM k EPOCH", None),
    ("CF.LOOKUP k a b", None),
    ("CF.COUNT k a", None),
    ("CF.INFO k", None),
    ("CF.DEBUG k", None),
    ("CF.SCANDUMP k 0", None),
    ("CF.EXPORT k", None),
    ("CMS.INITBYDIM new 10 2", Some("cms.init")),
    ("CMS.INITBYPROB new 0.1 0.1", Some("cms.init")),
    ("CMS.EXPORT k", None),
    ("CMS.IMPORT k REPLACE FILE", Some("cms.import")),
    ("CMS.INCRBY k a 1", Some("cms.incrby")),
    ("CMS.MERGE k 1 source WEIGHTS 2", Some("cms.merge")),
    ("CMS.ROTATE window 1", Some("cms.rotate")),
    ("CMS.QUERY k a", None),
    ("CMS.INFO k", None),
    ("TOPK.RESERVE new 3 8 2 0.9", Some("topk.reserve")),
    ("TOPK.ADD k a", Some("topk.add")),
    ("TOPK.EXPORT k", None),
    ("TOPK.IMPORT k REPLACE FILE", Some("topk.import")),
    ("TOPK.INCRBY k a 2", Some("topk.add")),
    ("TOPK.MERGE k 1 source", Some("topk.merge")),
    ("TOPK.ROTATE window 1", Some("topk.rotate")),
    ("TOPK.QUERY k a", None),
    ("TOPK.COUNT k a", None),
    ("TOPK.LIST k WITHCOUNT", None),
    ("TOPK.INFO k", None),
    ("TDIGEST.CREATE new COMPRESSION 10", Some("tdigest.create")),
    ("TDIGEST.RESET k", Some("tdigest.reset")),
    ("TDIGEST.ADD k 1", Some("tdigest.add")),
    ("TDIGEST.MERGE k 1 source COMPRESSION 10", Some("tdigest.merge")),
    ("TDIGEST.ROTATE window 1", Some("tdigest.rotate")),
    ("TDIGEST.EXPORT k", None),
    ("TDIGEST.IMPORT k REPLACE FILE", Some("tdigest.import")),
    ("TDIGEST.MIN k", None),
    ("TDIGEST.MAX k", None),
    ("TDIGEST.QUANTILE k 0.5", None),
    ("TDIGEST.CDF k 1", None),
    ("TDIGEST.RANK k 1", None),
    ("TDIGEST.REVRANK k 1", None),
    ("TDIGEST.BYRANK k 1", None),
    ("TDIGEST.BYREVRANK k 1", None),
    ("TDIGEST.TRIMMED_MEAN k 0 1", None),
    ("TDIGEST.INFO k", None),
];

pub struct Call {
    pub command: Command,
    name: String,
    keys: Vec<String>,
    category: &'static str,
    event: Option<&'static str>,
    /// A confirmation is a write, though it changes nothing that is saved and causes no event.
    is_write: bool,
}

/// Sets the keys up afresh for one of `CALLS`.
pub fn prepare(server: &mut Server, (text, event): (&str, Option<&'static str>)) -> Call {
    let (family, _) = text.split_once('.').unwrap();
    let (category, setup): (_, &[&str]) = match family {
        "BF" => ("bloom", &["BF.ADD k a", "BF.RESERVE window 0.01 10 WINDOW 1"]),
        "CF" => ("cuckoo", &["CF.ADD k a"]),
        "CMS" => (
            "cms",
            &["CMS.INITBYDIM k 10 2", "CMS.INCRBY k a 1", "CMS.INITBYDIM window 9 2 WINDOW 1"],
        ),
        "TOPK" => ("topk", &["TOPK.RESERVE k 3", "TOPK.ADD k a", "TOPK.RESERVE window 3 WINDOW 1"]),
        _ => (
            "tdigest",
            &["TDIGEST.CREATE k", "TDIGEST.ADD k 3 1 2", "TDIGEST.CREATE window WINDOW 1"],
        ),
    };
    server.pipeline([&["DEL k source new window half"], setup, &["COPY k source"]].concat());
    if text.starts_with("BF.ROTATE") {
        // Four thirds of the window, after which there is something to free.
        std::thread::sleep(std::time::Duration::from_millis(1340));
    }
    let words: Vec<_> = text.split(' ').collect();
    if text.contains(".LOOKUP") {
        server.confirm(family, "k");
    }
    let command = match words[words.len() - 1] {
        "EPOCH" => text.replace("EPOCH", &server.epoch(family, "k")).into(),
        "HEADER" => server.scandump(family, "k", "half").swap_remove(0),
        "FILE" => {
            let parts = server.ok(format!("{family}.EXPORT k"));
            Command::new(text.replace(" FILE", "")).args(parts.list().iter().map(Reply::bytes))
        }
        _ => text.into(),
    };
    let keys = [words[1]].into_iter().chain(words.contains(&"source").then_some("source"));
    Call {
        command,
        name: words[0].to_lowercase(),
        keys: keys.map(Into::into).collect(),
        category,
        event,
        is_write: event.is_some() || text.contains(".CONFIRM"),
    }
}

fn each_call(server: &mut Server, mut check: impl FnMut(&mut Server, Call)) {
    for call in CALLS {
        let call = prepare(server, call);
        check(server, call);
    }
}

fn has(list: &Reply, word: &str) -> bool {
    list.list().iter().any(|element| *element == word)
}

#[test]
fn these_tests_cover_the_whole_command_table() {
    let mut server = Server::start();
    let table = server.run("COMMAND");
    let names = table
        .list()
        .iter()
        .map(|entry| entry.list()[0].to_string())
        .filter(|name| name.contains('.'));
    let tested = CALLS.map(|(text, _)| text.split(' ').next().unwrap().to_lowercase());
    assert_eq!(names.collect::<BTreeSet<_>>(), tested.into());
    assert!(server.run("MODULE LIST").to_string().contains("name bf ver 80800"));
}

#[test]
fn flags_keys_and_help_are_declared() {
    let has_docs = ironbloom_tests::Setup::default().version() >= (7, 0);
    each_call(&mut Server::start(), |server, Call { command, name, keys, is_write, .. }| {
        let info = server.run(format!("COMMAND INFO {name}"));
        assert!(
            has(&info.list()[0].list()[2], if is_write { "write" } else { "readonly" }),
            "{name}"
        );
        let declared = server.run(Command::new("COMMAND GETKEYS").args(&command.0));
        assert_eq!(declared, &*format!("[{}]", keys.join(" ")));
        server.run(&*name).fails_with(&format!("wrong number of arguments for '{name}'"));
        if has_docs {
            let docs = server.run(format!("COMMAND DOCS {name}")).list()[1].clone();
            assert!(docs.field("summary").bytes().len() > 10);
            let parameters = docs.field("arguments").list();
            assert_eq!(*parameters[0].field("type"), "key");
            assert_eq!(
                parameters.len() > 1,
                command.0.len() > 2 || name.ends_with(".info"),
                "{name}"
            );
        }
    });
}

#[test]
fn a_write_notifies_and_invalidates_and_a_read_does_neither() {
    let mut server = Server::start();
    server.ok("CONFIG SET notify-keyspace-events Ed");
    let [mut subscriber, mut watcher, mut cache] = [(); 3].map(|()| server.connect());
    subscriber.ok("PSUBSCRIBE __keyevent@0__:* marker");
    subscriber.receive();
    cache.pipeline(["HELLO 3", "CLIENT TRACKING ON BCAST"]);
    let mut events = |server: &mut Server| {
        server.ok("PUBLISH marker x");
        let messages =
            std::iter::repeat_with(|| subscriber.receive()).take_while(|m| m.list()[1] != "marker");
        messages
            .map(|message| format!("{} {}", message.list()[2], message.list()[3]))
            .collect::<Vec<_>>()
    };
    // Invalidations are sent once the server is idle, so before the second of two replies.
    let mut invalidations = || {
        let pushes = |_| {
            cache.send(&["PING".into()]).unwrap();
            std::iter::repeat_with(|| cache.receive()).take_while(|reply| *reply != "PONG").count()
        };
        (0..2).map(pushes).sum::<usize>()
    };
    each_call(&mut server, |server, Call { command, name, keys, event, .. }| {
        let (_, _, before) = (events(server), invalidations(), server.digest());
        watcher.ok(format!("WATCH {}", keys[0]));
        server.ok(&command);
        let mut events = events(server);
        assert_eq!(events.pop(), event.map(|event| format!("__keyevent@0__:{event} {}", keys[0])));
        // A header also creates the key.
        assert_eq!(events.len(), usize::from(name.ends_with("loadchunk")));
        assert_eq!(invalidations() > 0, event.is_some(), "{name}");
        assert_eq!(watcher.pipeline(["MULTI", "EXEC"])[1] == "nil", event.is_some(), "{name}");
        assert!(event.is_some() || server.digest() == before, "{name}");
    });
    server.ok("BF.ADD implicit a");
    assert_eq!(
        events(&mut server),
        ["reserve", "add"].map(|event| format!("__keyevent@0__:bloom.{event} implicit"))
    );
}

#[test]
fn transactions_and_scripts_give_the_same_replies() {
    let mut server = Server::start();
    // Every dump has cursors of its own, and so has every log.
    let has_cursors = |text: &str| text.contains("SCANDUMP") || text.contains("FOLLOW");
    for call in CALLS.into_iter().filter(|call| !has_cursors(call.0)) {
        let command = prepare(&mut server, call).command;
        let direct = server.ok(&command);
        let command = prepare(&mut server, call).command;
        assert_eq!(
            server.pipeline(["MULTI".into(), command.clone(), "EXEC".into()])[2].list()[0],
            direct
        );
        let command = prepare(&mut server, call).command;
        let script =
            Command::new("EVAL").arg("return redis.call(unpack(ARGV))").arg(0).args(&command.0);
        assert_eq!(server.run(script), direct, "{command:?}");
    }
}

#[test]
fn a_replica_serves_reads_and_refuses_writes() {
    let (mut primary, mut replica) = (Server::start(), Server::start());
    replica.follow(&mut primary);
    each_call(&mut primary, |primary, Call { command, name, is_write, .. }| {
        replica.catch_up(primary);
        match &*name {
            _ if is_write => replica.run(command).fails_with("READONLY"),
            "bf.lookup" | "cf.lookup" => replica.run(command).fails_with("UNCONFIRMED"),
            "bf.follow" => replica.run(command).fails_with("NOTPRIMARY"),
            _ => drop(replica.ok(command)),
        }
    });
}

#[test]
fn acls_see_keys_and_categories() {
    let mut server = Server::start();
    let version = server.setup.version();
    let mut client = server.connect();
    each_call(&mut server, |server, Call { command, name, keys, category, is_write, .. }| {
        let mut allows = |rules: &str| {
            server.ok(format!("ACL SETUSER user reset on nopass {rules}"));
            client.ok("AUTH user x");
            !client.run(&command).to_string().starts_with("-NOPERM")
        };
        assert!(!allows("+@all ~other"), "{name}");
        assert_eq!(allows(&format!("+@all ~{}", keys[0])), keys.len() == 1, "{name}");
        if version >= (7, 0) {
            assert_eq!(allows("+@all %R~*"), !is_write, "{name}");
            assert!(allows(&format!("+@all ~{} %R~source", keys[0])), "{name}");
        }
        if version >= (7, 2) {
            assert_eq!(allows("~* +@all -@write"), !is_write, "{name}");
            assert_eq!(allows("~* +@read"), !is_write, "{name}");
        }
        if version >= (7, 4) {
            assert!(
                allows(&format!("~* +@{category}")) && !allows(&format!("~* +@all -@{category}")),
                "{name}"
            );
        }
    });
}

#[test]
fn a_user_with_only_fast_commands_has_those_of_redisbloom() {
    const FAST: &str = "bf.card bf.info bf.reserve cf.info cf.reserve cms.info cms.initbydim \
        cms.initbyprob tdigest.byrank tdigest.byrevrank tdigest.cdf tdigest.create tdigest.info \
        tdigest.max tdigest.min tdigest.quantile tdigest.rank tdigest.reset tdigest.revrank \
        topk.info topk.reserve";
    let mut server = Server::start();
    if server.setup.version() < (7, 2) {
        return;
    }
    let mut client = server.connect();
    server.ok("ACL SETUSER user on nopass ~* +@fast");
    client.ok("AUTH user x");
    each_call(&mut server, |_, Call { command, name, .. }| {
        let is_allowed = !client.run(command).to_string().starts_with("-NOPERM");
        assert_eq!(is_allowed, FAST.split(' ').any(|fast| fast == name), "{name}");
    });
}

#[test]
fn doubles_have_one_type_in_each_protocol() {
    let mut server = Server::start();
    server.pipeline(["TDIGEST.CREATE k", "TDIGEST.ADD k 0 2.5 2e7"]);
    for protocol in [2, 3] {
        server.ok(format!("HELLO {protocol}"));
        for query in ["QUANTILE k 0 0.5 1", "BYRANK k 0 1 2 3", "CDF k -1 2.5 3e7"] {
            for value in server.ok(format!("TDIGEST.{query}")).list() {
                assert_eq!(matches!(value, Reply::Double(_)), protocol == 3, "{query}: {value}");
            }
        }
    }
}
