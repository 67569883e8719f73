//! One small file per format, against figures from another program. `jdk8` and `io` have those of JDK 8 and strace.

use serde_json::{Value, json};

use crate::support::{Answer, Ask, fixture, list, open};

#[track_caller]
fn answer(name: &str, format: &str) -> Answer {
    let answer = open(fixture(name)).answer();
    assert_eq!(answer.0["source"]["format"], format, "{name}");
    assert!(list(&answer.0["source"]["problems"]).iter().all(|problem| problem["severity"] != "lost"), "{name}");
    answer
}

#[track_caller]
fn assert_has_rows(found: &Value, expected: &Value) {
    for row in list(expected) {
        assert!(list(found).contains(row), "{row} is not in {found}");
    }
}

/// A Python script summed the `dur` of each name.
#[test]
fn clangs_json() {
    let answer = answer("clang.json", "chrome-json");
    assert_eq!(answer.0["source"]["events"], 124);
    assert_has_rows(
        &answer.cells("spans.by_name", "name count total"),
        &json!([["ExecuteCompiler", 1, 681_540_000], ["SimplifyCFGPass", 2, 90_922_000], ["RunPass", 5, 67_538_000]]),
    );
}

/// The figures are those of Perfetto's trace processor, version 52.
#[test]
fn chromiums_protobuf() {
    let answer = answer("chromium.pftrace", "perfetto");
    assert_eq!(answer.0["source"]["duration_ns"], 754_004_163_405_i64 - 752_228_517_205);
    assert_eq!(
        answer.cells("spans.async", "name count total max"),
        json!([["frame é✓", 5, 323_927_000, 142_106_000], ["build", 5, 297_548_000, 130_438_000]])
    );
}

/// The figures are those of a Python reader whose text output equals that of `clog2_print`.
#[test]
fn mpes_binary_log() {
    let answer = answer("adlb.clog2", "clog2");
    assert_eq!(answer.0["source"]["events"], 685);
    let states = json!([
        [3, 54_709_121],
        [80, 30_148_292],
        [60, 29_184_913],
        [3, 20_023_437],
        [80, 10_734_787],
        [17, 2_575_922],
        [5, 373_106],
    ]);
    let mut found = answer.cells("spans.by_name", "count total");
    found.as_array_mut().unwrap().sort_by_key(|row| -row[1].as_i64().unwrap());
    assert_eq!(found, states);
    assert_eq!(
        answer.cells("mpi.messages", "sender receiver count bytes"),
        json!([[0, 2, 40, 9896], [1, 2, 40, 8368]])
    );
}

/// A Python script subtracted each state's starts from its stops.
#[test]
fn clog2_prints_text() {
    assert_has_rows(
        &answer("one-rank.clog2.log", "clog2-text").cells("spans.by_name", "name count total"),
        &json!([["ADLB_Get", 3, 13_557_000], ["ADLB_Put", 3, 6_462_000], ["ADLB_Store", 1, 4_031_000]]),
    );
}

/// The figures are those of TraceEvent, which are rounded to a microsecond.
#[test]
fn dotnets_nettrace() {
    let answer = answer("no-joins.nettrace", "nettrace");
    assert_eq!((&answer.0["source"]["events"], answer.rows("gc.collections").len()), (&json!(298), 10));
    assert!((answer.sum("gc.collections", "pause") - 1_422_045_000).abs() <= 500);
}

/// Python scripts counted and summed the logged pauses in decimal arithmetic.
#[test]
fn pauses_in_gc_logs() {
    for (name, format, pauses) in [
        ("jdk25-serial.log", "hotspot-gc", [28, 888_553_000, 138_043_000]),
        ("go-1.26.log", "go-gc", [46, 24_984_000, 5_100_000]),
        ("node-20.log", "node-gc", [39, 729_910_000, 55_980_000]),
        ("graal.log", "graal-gc", [24, 83_652_600, 14_263_900]),
        // No recording of these two is at hand, so their logs are synthetic.
        ("openj9.xml", "openj9-gc", [5, 221_225_000, 148_824_000]),
        ("art.log", "art-gc", [16, 53_300_000, 8_537_000]),
    ] {
        assert_eq!(answer(name, format).cells("gc.summary", "count total max"), json!([pauses]), "{name}");
    }
}

/// One `dd` copies 5 blocks of 4,096 bytes, and another copies the result. Each also prints 31 bytes.
#[test]
fn the_kernels_ftrace() {
    let answer = answer("dd.ftrace", "ftrace");
    assert_eq!(answer.0["source"]["events"], 75);
    assert_has_rows(
        &answer.cells("io.by_thread", "tid name read written"),
        &json!([[83, "dd", 20_480, 20_511], [84, "dd", 20_480, 20_511]]),
    );
}

/// The figures are those of babeltrace2.
#[test]
fn lttngs_ctf() {
    let answer = answer("lttng-ust.tar.gz", "ctf");
    assert_eq!([&answer.0["source"]["events"], &answer.0["source"]["duration_ns"]], [1262, 4_951_397_960_i64]);
    assert_has_rows(
        &answer.cells("events.by_name", "name count"),
        &json!([["shop:order_begin", 600], ["shop:order_end", 600], ["shop:batch", 60], ["shop:tick", 2]]),
    );
}
