//! Every text format gives the same tables however it was saved or copied.

use serde_json::json;

use crate::support::{Ask, LINE_LOGS, fixture, fixture_text, gzip, open, tar, try_open};

const LITTER: &[u8] = b"\0\x05\x16\x07";

fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{text}");
    let (head, tail) = text.as_bytes().split_at(100);
    vec![
        ("a BOM", marked.clone().into()),
        ("PowerShell's UTF-16", marked.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big-endian UTF-16", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("blank lines", format!("\n{text}").replace('\n', "\n\n").into()),
        ("a long banner", format!("{}$ cat log\n{text}", "Welcome!\n".repeat(2000)).into()),
        ("a long gap below a prompt", format!("$ cat log\n{}{text}", " \n".repeat(5000)).into()),
        ("a coloured prompt", format!("\x1b[1;32mme@box\x1b[0m:~$ cat log\n{text}").into()),
        ("no final newline", text.trim_end().into()),
        ("gzip twice", gzip(&gzip(marked.as_bytes()))),
        ("padded members of gzip", [gzip(head), gzip(tail), vec![0; 512]].concat()),
        ("a Mac's archive", tar(&[("__MACOSX/._a.txt", LITTER), (".DS_Store", LITTER), ("a.txt", text.as_bytes())])),
    ]
}

#[test]
fn one_file_is_the_same_in_every_form() {
    for name in LINE_LOGS.into_iter().chain(["build.json", "bigslice.json", "clang.json"]) {
        let text = fixture_text(name);
        let expected = open(&text).answer().tables();
        for (form, bytes) in saved_forms(&text) {
            let mut found = open(bytes).answer().tables();
            // Text above JSON is listed as unread.
            found.last_mut().unwrap().as_object_mut().unwrap().remove("leading_text");
            assert_eq!(found, expected, "{name} with {form}");
        }
    }
}

#[test]
fn a_set_of_strace_files_is_the_same_in_every_form() {
    let text = "1700000000.000001 write(1, \"abc\", 3) = 3 <0.000010>\n".repeat(3);
    let left_out = ["a Mac's archive", "a long banner", "a long gap below a prompt"];
    for (form, bytes) in saved_forms(&text).into_iter().filter(|(form, _)| !left_out.contains(form)) {
        let answer = try_open(&[("log.7", &bytes), ("log.8", &bytes)]).unwrap().answer();
        assert_eq!(answer.cells("io.by_thread", "tid written"), json!([[7, 9], [8, 9]]), "{form}");
    }
}

#[test]
fn ctf_metadata_may_have_been_through_an_editor() {
    let text = "/* CTF 1.8 */\ntypealias integer { size = 8; } := byte;\ntrace { byte_order = le; };\n\
                event { name = tick; fields := struct { byte n; }; };\n";
    let events = |bytes: &[u8]| try_open(&[("t/metadata", bytes), ("t/0", &[1, 2, 3])]).map(|it| it.source().events);
    let is_by_an_editor = |form: &str| !["banner", "prompt", "archive"].iter().any(|word| form.contains(word));
    for (form, bytes) in saved_forms(text).into_iter().filter(|(form, _)| is_by_an_editor(form)) {
        assert_eq!(events(&bytes).unwrap(), 3, "{form}");
    }
}

#[test]
fn a_log_from_ci_or_kubectl_is_the_same() {
    for name in LINE_LOGS {
        let (text, expected) = (fixture_text(name), open(fixture(name)).answer().tables());
        assert_eq!(open(text.replace(' ', "\u{a0}")).answer().tables(), expected, "{name} with no-break spaces");
        for (before, after) in [
            ("2026-03-01T09:15:02.1234567Z ", ""),
            ("2026-03-01T09:15:02.123456789+01:00 ", ""),
            ("[pod/api-7d9/app] ", ""),
            ("[pod/api-7d9/app] 2026-03-01T09:15:02.123456789Z ", ""),
            ("2026-03-01T09:15:02.123456Z 01O ", ""),
            ("2026-03-01T09:15:02.123456789Z stderr F ", ""),
            ("[2026-03-01T09:15:02.123Z] ", ""),
            ("[09:15:02] ", ""),
            ("build (linux)\tRun tests\t2026-03-01T09:15:02.1234567Z ", ""),
            ("app-1  | ", ""),
            ("\x1b[36mweb_db_12 |\x1b[0m 2026-03-01T09:15:02.123456789Z ", ""),
            ("\x1b[0;32m", "\x1b[0m"),
            ("2026-03-01T09:15:02.1234567Z \x1b[36;1m", "\x1b[0m\x1b[K\r"),
        ] {
            let copied: String = text.lines().map(|line| format!("{before}{line}{after}\n")).collect();
            assert_eq!(open(copied).answer().tables(), expected, "{name} after {before:?}");
        }
    }
}
