//! The limits that hold for every format, just below and just above. A format's own are among its tests.

use crate::support::{fixture, fixture_text, gzip, open, refusal, spans, tar};

#[test]
fn three_archives_may_lie_inside_each_other() {
    let nested = |depth| (0..depth).fold(spans("1 a 0 1").into_bytes(), |inner, _| tar(&[("x", &inner)]));
    assert_eq!(open(nested(3)).source().events, 1);
    assert!(refusal(nested(4)).contains("an archive inside three others"));
}

#[test]
fn a_file_may_have_four_layers_of_packing() {
    let packed = |layers| (0..layers).fold(spans("1 a 0 1").into_bytes(), |inner, _| gzip(&inner));
    assert_eq!(open(packed(4)).source().events, 1);
    assert!(refusal(packed(5)).contains("more than 4 layers"));
}

#[test]
fn an_archive_may_have_100_000_files() {
    let trace = spans("1 a 0 1");
    let archive =
        |files: usize| tar(&[vec![("a", trace.as_bytes())], vec![(".DS_Store", &b""[..]); files - 1]].concat());
    assert_eq!(open(archive(100_000)).source().events, 1);
    assert!(refusal(archive(100_001)).contains("more than 100,000 files"));
}

#[test]
fn a_line_may_have_64_mb() {
    let log = |length: usize| fixture_text("go-gc.log") + &"x".repeat(length);
    assert_eq!(open(log(64 << 20)).source().events, 2);
    assert!(refusal(log((64 << 20) + 1)).contains("a line longer than 64 MB"));
}

#[test]
fn a_small_file_may_unpack_to_1_gb() {
    let megabyte = gzip(&vec![b' '; 1 << 20]);
    let padded = |megabytes| gzip(&[gzip(br#"[{"ph":"i","ts":1}"#), megabyte.repeat(megabytes), gzip(b"]")].concat());
    assert_eq!(open(padded(1000)).source().events, 1);
    assert!(refusal(padded(5000)).contains("unpacks to over 1 GB and over 2,000 times its size"));
}

#[test]
fn a_window_past_the_limit_is_not_called_damage() {
    assert!(refusal(fixture("refused/long-window.zst")).contains("zstd window is past the limit of 128 MB"));
    assert!(refusal(fixture("refused/large-dictionary.xz")).contains("xz window is past the limit of 512 MB"));
}
