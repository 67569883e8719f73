//! A bigslice job small enough to work out on paper.

use serde_json::json;

use crate::support::{Ask, fixture, open};

#[test]
fn tables_count_every_attempt() {
    let answer = open(fixture("bigslice.json")).answer();
    let s = 1_000_000_000_i64;
    assert_eq!(answer.cells("bigslice.invocations", "location args"), json!([["job/main.go:12", "\"in.txt\", \"3\""]]));
    assert_eq!(
        answer.cells("bigslice.slices", "op shards attempts failed start duration"),
        json!([["reader_map", 3, 4, 1, s, 100 * s]])
    );
    assert_eq!(answer.cells("bigslice.io", "total read write"), json!([[150 * s, 6 * s, 15 * s]]));
    // The attempts last 10, 20, 40 and 80 s.
    assert_eq!(
        answer.cells("bigslice.quartiles", "min q1 median q3 max"),
        json!([[10 * s, 15 * s, 30 * s, 60 * s, 80 * s]])
    );
    assert_eq!(
        answer.cells("bigslice.failures", "shard outcome machine error"),
        json!([[2, "lost", "worker-b", "machine stopped"]])
    );
    assert_eq!(
        answer.cells("bigslice.machines", "machine busy total"),
        json!([["worker-a", 100 * s, 130 * s], ["worker-b", 20 * s, 20 * s]])
    );
    answer.assert_finds("bigslice.lost_attempts", json!({"count": 1, "time": 20 * s, "share": 0.133}));
}

#[test]
fn the_page_offers_slicetraces_text() {
    let answer = open(fixture("bigslice.json")).answer();
    assert_eq!(answer.block("bigslice.slicetrace")["text"].as_str().unwrap().as_bytes(), fixture("bigslice.txt"));
}
