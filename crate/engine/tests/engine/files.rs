//! Files as they are packed, saved and dropped together.

use serde_json::json;

use crate::support::{Ask, fixture, gzip, open, refusal, spans, try_open};

#[test]
fn a_cut_gzip_file_gives_its_good_part() {
    let packed = gzip(spans(&(0..5000).map(|n| format!("1 a {n} 1;")).collect::<String>()).as_bytes());
    let answer = open(&packed[..packed.len() / 2]).answer();
    assert!((2000..3000).contains(&answer.sum("spans.by_name", "count")));
    assert_eq!(answer.rules()[0], "data.lost");
}

#[test]
fn unrelated_files_each_start_at_zero_and_keep_their_threads_apart() {
    let (a, b) = (spans("1 work 100 10"), spans("1 work 9000 4"));
    let files =
        [("run/a.json", a.as_bytes()), ("run/b", b.as_bytes()), ("run/notes.txt", b"hello"), ("run/.DS_Store", b"\0")];
    let answer = try_open(&files).unwrap().answer();
    assert_eq!(answer.cells("spans.by_name", "count total self"), json!([[2, 14000, 14000]]));
    assert_eq!((&answer.0["source"]["name"], &answer.0["source"]["duration_ns"]), (&json!("run"), &json!(10000)));
    assert_eq!(answer.problems(), json!({"unused_file": 1}));
}

#[test]
fn files_on_the_wall_clock_share_an_origin() {
    let (a, b) = (spans("1 work 1712195498000000 10"), spans("1 work 1712195498000050 4"));
    let answer = try_open(&[("a", a.as_bytes()), ("b", b.as_bytes())]).unwrap().answer();
    assert_eq!(answer.cells("files.all", "name start"), json!([["a", 0], ["b", 50000]]));
}

#[test]
fn a_file_that_is_no_trace_is_named_for_what_it_is() {
    for (content, expected) in [
        (&b""[..], "trace is empty"),
        (b"Dear diary", "trace is text but not a trace"),
        (b"\x01\x02\0\x03", "trace is binary data but not a trace"),
        (b"version https://git-lfs.github.com/spec/v1\n", "trace is a Git LFS pointer"),
        (b"<!DOCTYPE html><html>", "trace is a web page"),
        (br#"{"name":"package"}"#, "trace looks like JSON but holds no trace events"),
        (br#"[{"id":1}]"#, "trace looks like JSON but holds no trace events"),
        (br#"{"nodes":[],"timeDeltas":[]}"#, "trace is a profile without any samples"),
        (br#"{"snapshot":{"meta":{}},"nodes":[9,1]}"#, "trace is a heap snapshot"),
        (b"v8-version,11,3,244,8,-node.33,0\nv8-platform,linux,linux\n", "trace is the log of `node --prof`"),
        (b"FLR\0\0\0\0\x09", "trace is a Java Flight Recorder file"),
        (b"\0\x0aSLOG 2.0.6\0\x02", "trace is Jumpshot's SLOG-2 file"),
        (b"PAR1\x15\x04", "trace is a Parquet table"),
        (&gzip(b"\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04\x12\x0c"), "trace is a pprof profile that is cut"),
        (&fixture("refused/types.json"), "trace is tsc's list of types"),
        (&fixture("refused/encrypted.zip"), "trace/build.json is encrypted"),
    ] {
        assert!(refusal(content).starts_with(expected), "{}", refusal(content));
    }
}
