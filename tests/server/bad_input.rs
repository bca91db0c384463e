//! Mutated commands and payloads. `FUZZ_ROUNDS` sets how many of each.

use crc::{CRC_64_REDIS, Crc};
use ironbloom_tests::{Command, Server, Setup, Traffic};

use crate::conventions::{CALLS, prepare};
use crate::replication::{assert_follows, contrary_replica};

const WORDS: &str = "0 1 -1 2 3 255 256 1024 32768 65536 100000 4294967295 4294967296 281474976710656 \
    9223372036854775807 -9223372036854775808 18446744073709551616 0.5 0.999999 1e-24 1e-320 1e308 -1e308 \
    -0 inf -inf nan 0x1p-3 +1 01 k source new window half ITEMS CAPACITY ERROR EXPANSION NONSCALING NOCREATE \
    WINDOW EX SEED TIGHTENING VALIDATESCALETO LAYOUT redisbloom LINES WIDTH BITMAP BUCKETSIZE MAXITERATIONS \
    WEIGHTS COMPRESSION OVERRIDE MAXSCALEDCAPACITY CURRENTERROR LENGTHS PRIMARY CONFIRMED EPOCH %s%n";

fn rounds() -> usize {
    std::env::var("FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap())
}

fn guarded() -> Server {
    Setup::default().settings("bf-max-key-bytes 300kb").start()
}

/// Any signed payload that a client can make.
pub fn signed(mut payload: Vec<u8>) -> Vec<u8> {
    payload.truncate(payload.len() - 8);
    payload.extend(Crc::<u64>::new(&CRC_64_REDIS).checksum(&payload).to_le_bytes());
    payload
}

#[test]
fn a_failed_command_changes_nothing_and_any_other_replicates() {
    let (mut server, mut replica, mut random) =
        (guarded(), contrary_replica(), fastrand::Rng::with_seed(1));
    replica.follow(&mut server);
    let mut words: Vec<&[u8]> = WORDS.split_whitespace().map(str::as_bytes).collect();
    words.extend([&b""[..], b"\0\r\n+OK\r\n\xff"]);
    for call in CALLS {
        let original = prepare(&mut server, call).command;
        for _ in 0..rounds() {
            let mut command = original.clone();
            for _ in 0..random.u8(1..4) {
                let (position, word) =
                    (random.usize(1..=command.0.len()), random.choice(&words).unwrap().to_vec());
                match random.u8(..5) {
                    0 => command.0.insert(position, word),
                    1 => command.0.extend([word, random.choice(&words[..25]).unwrap().to_vec()]),
                    _ if position == command.0.len() => command.0.truncate(position.max(2) - 1),
                    _ => command.0[position] = word,
                }
            }
            // A TTL that ran out between two digests would look like a change.
            if command.0.windows(2).any(|pair| pair[0] == b"EX" && pair[1].len() < 3) {
                continue;
            }
            let replies =
                server.pipeline(["DEBUG DIGEST".into(), command.clone(), "DEBUG DIGEST".into()]);
            let message = replies[1].to_string();
            if replies[1].is_error() && !message.contains("went in") {
                assert_eq!(replies[0], replies[2], "{command:?}: {message}");
                assert!(message.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{message}");
            } else if replies[0] != replies[2] && random.u8(..4) == 0 {
                assert_follows(&mut replica, &mut server);
                server.ok("FLUSHALL");
                prepare(&mut server, call);
            }
        }
        server.ok("FLUSHALL");
    }
    assert!(server.stat("memory", "used_memory_peak") < 100 << 20);
}

#[test]
fn a_damaged_payload_is_refused_or_gives_a_key_that_works() {
    let (mut server, mut random) = (guarded(), fastrand::Rng::with_seed(2));
    server.ok("CONFIG SET rdbcompression no");
    server.pipeline(Traffic::new(4).take(1500));
    let mut accepted = 0;
    for key in server.run("KEYS *").list() {
        let (key, family) =
            (key.to_string(), key.to_string().trim_end_matches(char::is_numeric).to_uppercase());
        let payload = server.ok(format!("DUMP {key}")).bytes().to_vec();
        let loads = matches!(&*family, "BF" | "CF")
            .then(|| server.scandump(&family, &key, "k"))
            .unwrap_or_default();
        let uses = CALLS.iter().filter(|call| call.0.starts_with(&family) && call.0.contains(" k"));
        for round in 0..rounds() {
            let mut damage = |bytes: &mut [u8], from: usize| {
                for _ in 0..random.u8(1..3) {
                    let byte = &mut bytes[random.usize(from..bytes.len().min(from + 130))];
                    *byte = random.choice([0, 1, 0x7f, 0xff, *byte ^ 1, *byte ^ 0x40]).unwrap();
                }
            };
            let mut commands = vec![Command::new("DEL k")];
            if round % 2 == 0 && !loads.is_empty() {
                commands.extend(loads.clone());
                damage(&mut commands[1].0[3], 0);
            } else {
                let mut payload = payload.clone();
                // The first ten bytes name the type, which is the server's to check.
                damage(&mut payload, 10);
                commands.push(Command::new("RESTORE k 0").arg(signed(payload)));
            }
            commands.extend(uses.clone().map(|call| call.0.into()));
            server.pipeline(commands);
            if server.run("EXISTS k") == "1" {
                accepted += 1;
                assert_eq!(server.run("COPY k copy REPLACE"), "1");
            }
        }
    }
    server.ok("DEBUG RELOAD");
    assert!(accepted > 0 && server.stat("memory", "used_memory_peak") < 100 << 20);
}

/// A batch is replicated as it was spelled, so a replica must take whatever its primary took.
#[test]
fn every_server_reads_hexadecimal_numbers_alike() {
    let mut server = Server::start();
    server.ok("TDIGEST.CREATE d");
    server.ok("TDIGEST.ADD d 0x10 -0X1p-2");
    assert_eq!(server.pipeline(["TDIGEST.MIN d", "TDIGEST.MAX d"]), ["-0.25", "16"]);
    for bad in ["0x", "0x1g", " 0x1", "0x1\0", "0x1p9999"] {
        server.run(Command::new("TDIGEST.ADD d").arg(bad)).fails_with("error parsing");
    }
}
