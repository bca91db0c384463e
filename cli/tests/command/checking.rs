//! `check`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use ironbloom_tests::{Server, Setup, wait_until};

use crate::shell::{Shell, lines};

#[test]
fn it_prints_and_exits_as_grep_does() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.pipeline(["BF.MADD k a c", "CF.ADD cuckoo a"]);
    shell.write("list", "c\r\nb\n\na");
    for (script, status, output) in [
        ("ironbloom check k list", 0, "c\na\n"),
        ("ironbloom check k --invert <list", 0, "b\n"),
        ("ironbloom check k list list --count", 0, "4\n"),
        ("echo b | ironbloom check k --count", 1, "0\n"),
        ("ironbloom check k", 1, ""),
        ("ironbloom check missing", 2, ""),
        ("ironbloom check cuckoo list", 2, ""),
        ("ironbloom check k list missing", 2, ""),
    ] {
        let outcome = shell.run(script);
        assert_eq!((outcome.status, &*outcome.output), (Some(status), output), "{script}");
    }
    assert_eq!(shell.ok("yes a | ironbloom check k | head -n 1; echo ${PIPESTATUS[1]}"), "a\n0\n");
}

#[test]
fn a_large_input_is_checked_against_a_copy_or_else_on_a_replica() {
    let (mut primary, mut replica) = (Server::start(), Server::start());
    let (shell, list) = (Shell::on(&primary), lines("item", 400_000));
    shell.write("list", &list);
    shell.ok("ironbloom load k list");
    assert!(shell.ok("ironbloom check k list") == list);
    assert_ne!(primary.info("commandstats", "cmdstat_bf.scandump"), "");
    replica.follow(&mut primary);
    assert!(shell.ok(&format!("ironbloom check k list --url {}", replica.url())) == list);
}

#[test]
fn an_open_pipe_is_answered_as_it_goes_and_sees_later_adds() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.ok("BF.INSERT k ERROR 1e-12 ITEMS marker");
    let mut check = shell.command("exec ironbloom check k");
    let mut check = check.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (check.stdin.take().unwrap(), check.stdout.take().unwrap());
    let mut output = BufReader::new(output).lines().map(Result::unwrap);
    writeln!(input, "{}marker", lines("absent", 200_000)).unwrap();
    assert_eq!(output.next().unwrap(), "marker");
    server.ok("BF.ADD k later");
    wait_until("the copy has the item", || {
        writeln!(input, "later\nmarker").unwrap();
        output.next().unwrap() == "later"
    });
    drop(input);
    assert!(check.wait().unwrap().success());
}

#[test]
fn a_file_never_passes_for_the_key_of_its_name() {
    let mut server = Server::start();
    let shell = Shell::on(&server);
    server.ok("BF.ADD users a");
    shell.ok("ironbloom export users users");
    server.ok("BF.ADD users b");
    shell.write("list", "a\nb\n");
    shell.fails("ironbloom check users list", &["--key", "--file"]);
    assert_eq!(shell.ok("ironbloom check users list --key"), "a\nb\n");
    assert_eq!(
        shell.ok("ironbloom check users list --file; ironbloom check ./users list"),
        "a\na\n"
    );
}

#[test]
fn no_message_has_the_password() {
    let server = Setup::default().config("requirepass hunter2").start();
    let shell = Shell::on(&server);
    let url = |password| server.url().replace("//", &format!("//:{password}@"));
    let (right, wrong) = (url("hunter2"), url("hunter3"));
    shell.ok(&format!("echo a | ironbloom load k - --url {right}"));
    for script in [
        format!("ironbloom check k --url {wrong}"),
        format!("ironbloom check k --url {}", url("hunter/2")),
        format!("ironbloom {right} check k"),
        format!("ironbloom load k {right}"),
        format!("REDIS_URL={right} ironbloom check --help"),
    ] {
        let outcome = shell.run(&script);
        let text = outcome.output + &outcome.errors;
        assert!(!text.is_empty() && !text.contains("hunter"), "{text}");
    }
}
