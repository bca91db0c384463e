//! Files as people have them.

use std::io::Write;

use crate::shell::{Shell, lines};

const CLEAN: &str = "ada\nZoë\nde la Cruz\n東京\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

/// Each item of `CLEAN` in the place of `{}`.
fn rows(header: &str, row: &str) -> Vec<u8> {
    CLEAN.lines().fold(header.to_string(), |text, item| text + &row.replace("{}", item)).into()
}

#[test]
fn every_form_gives_the_filter_of_the_clean_file() {
    let (shell, clean, marked) =
        (Shell::without_server(), CLEAN.as_bytes(), format!("\u{feff}{CLEAN}"));
    shell.write("clean", clean);
    shell.ok("ironbloom build clean.bloom clean");
    let forms: &[(Vec<u8>, &str)] = &[
        (rows("", "{}\r\n"), ""),
        (CLEAN.trim_end().into(), ""),
        (rows("\n\r\n", "{}\n \n\n"), ""),
        (rows("", "\u{feff}{}\n"), ""),
        (utf16(&marked, u16::to_le_bytes), ""),
        (gzip(&utf16(&marked, u16::to_be_bytes)), ""),
        (utf16(CLEAN, u16::to_le_bytes), "--encoding utf-16le"),
        ([gzip(&clean[..5]), gzip(&clean[5..])].concat(), ""),
        (zstd::encode_all(clean, 1).unwrap(), ""),
        (rows("", " {}\u{a0}\t\n"), "--trim"),
        (rows("A title\n", "{}\n"), "--skip 1"),
        (rows("Name\n", "{}\n"), "--column name"),
        (rows("\u{feff}id,NAME\r\n", "1,{}\r\n,\r\n"), "--column Name"),
        (rows("id,name\r", "1,{}\r"), "--column name"),
        (rows("\"a,b\",\"name\"\n", "\"x\"\"\ny\",\"{}\"\n"), "--column name"),
        (rows("Users, 2024\n\nid\tname \n", "1,5\t{}\n"), "--column name"),
        (rows("sep=;\nid;name\n", "1,5;{};\n"), "--column name"),
        (rows("Name,\n,\nid,name\n", "1,{}\n"), "--column name"),
        (rows("size,name\n", "5\" disk,{}\n"), "--column name"),
        (rows("id:name\n", "1:{}\n"), "--column name --separator :"),
        (rows("size\tname\n", "\"big\" one\t{}\n"), "--column name --no-quotes"),
        (rows("name,note\n", "{}\n"), "--column name --ragged"),
        (rows("", "1|{}\n"), "--field 2"),
    ];
    for (number, (contents, flags)) in forms.iter().enumerate() {
        shell.write("input", contents);
        for script in
            ["ironbloom build --replace out input", "cat input | ironbloom build --replace out -"]
        {
            shell.ok(&format!("{script} {flags}"));
            assert!(shell.read("out") == shell.read("clean.bloom"), "form {number}: {script}");
        }
    }
}

#[test]
fn a_doubt_names_the_file_the_line_and_the_flag() {
    let shell = Shell::without_server();
    let late =
        [lines("item", 100_000).as_bytes(), b"\xe9\n", b"a \n".repeat(200_000).as_slice()].concat();
    let late_row = [b"id,name\n", b"\"5\n\",a\r\n".repeat(100_000).as_slice(), b"1\n"].concat();
    let doubts: &[(&[u8], &str, &[&str])] = &[
        (b"a\n\nsecret \n", "", &["line 3", "--trim", "--keep-spaces"]),
        (&late, "", &["line 100001", "--encoding", "--bytes"]),
        (b"a\0\n\0", "", &["line 1", "--encoding utf-16le"]),
        (b"\xff\xfea\0\n\0\x00\xd8", "", &["line 2", "--encoding"]),
        (b"a\rb\r", "", &["line 1", "carriage return", "--bytes"]),
        (b"id,name\n1,a\n", "--column mail", &["line 1", "id, name", "--field"]),
        (b"name,Name\n1,a\n", "--column name", &["line 1", "--field"]),
        (b"name\nada\nx,name\n", "--column name", &["line 1 or line 3", "--skip"]),
        (b"id,name\r\n\"\r\n\",a\r\n\r\n2,b,c\r\n", "--column name", &["line 5", "--ragged"]),
        (b"name,note\na,\"open\nb,c\n", "--column name", &["line 2", "--no-quotes"]),
        (b"name\n\"a\"b\n", "--column name", &["line 2", "--no-quotes"]),
        (&late_row, "--column name", &["line 200002", "--ragged"]),
        (b"id,name\n1, a\n", "--column name", &["line 2", "--trim"]),
        (b"1,5;a\n", "--field 2", &["line 1", "--separator"]),
        (&gzip(lines("item", 999).as_bytes())[..900], "", &["cannot read"]),
        (b"PK\x03\x04", "--bytes", &["unpack"]),
    ];
    for (contents, flags, parts) in doubts {
        shell.write("my-list", contents);
        shell.fails(
            &format!("ironbloom build out my-list {flags}"),
            &[&["my-list: "], *parts].concat(),
        );
    }
    shell.write("Users.CSV", "id,name\n1,ada\n");
    shell.fails("ironbloom build out Users.CSV", &["Users.CSV", "--column", "--lines"]);
    assert_eq!(shell.ok("ls -A | sort -f"), "my-list\nUsers.CSV\n");
}

#[test]
fn flags_keep_spaces_and_bytes() {
    let shell = Shell::without_server();
    shell.write("passwords", b" a \ncaf\xe9\n \n");
    shell.ok("ironbloom build f.bloom passwords --keep-spaces --bytes
              ironbloom check f.bloom passwords --keep-spaces --bytes | cmp - passwords");
    assert_eq!(shell.ok("printf 'a\\ncafé' | ironbloom check f.bloom --invert"), "a\ncafé\n");
    shell.ok("ironbloom build text.bloom passwords --trim --encoding latin1");
    assert_eq!(shell.ok("printf 'a\\ncafé' | ironbloom check text.bloom"), "a\ncafé\n");
}

#[test]
fn a_line_may_have_a_mebibyte_and_an_endless_one_is_refused() {
    let shell = Shell::without_server();
    for flags in ["", "--column name"] {
        let build = format!("ironbloom build --replace out - {flags}");
        shell.write("fits", format!("name\r\n{}\r\nb\r\n", "x".repeat(1 << 20)));
        shell.write("long", format!("name\r\n{}\nb\r\n", "x".repeat((1 << 20) + 1)));
        shell.ok(&format!("{build} <fits"));
        shell.fails(&format!("{build} <long"), &["line 2", "1 MiB"]);
        shell.fails(&format!("(echo name; tr '\\0' x </dev/zero) | {build}"), &["line 2", "1 MiB"]);
    }
}

#[test]
fn a_large_table_loses_no_row_between_batches() {
    let shell = Shell::without_server();
    let list = lines("item", 100_000);
    let rows: String = list.lines().map(|item| format!("\"a\n\"\"b\",{item}\r\n")).collect();
    shell.write("list", list);
    shell.write("table.csv", format!("note,item\r\n{rows}"));
    shell
        .ok("ironbloom build list.bloom list; ironbloom build table.bloom table.csv --column item");
    assert!(shell.read("list.bloom") == shell.read("table.bloom"));
    assert!(
        shell.ok("ironbloom check list.bloom table.csv --column item") == rows.replace('\r', "")
    );
}
