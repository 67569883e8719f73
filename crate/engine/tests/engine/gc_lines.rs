//! Records of GC logs that are repeated, nested, interrupted, wrapped or new.

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use crate::support::{Ask, fixture_text, open, seeded};

const MS: i64 = 1_000_000;

fn node(ms: u32, kind: &str, pause: u32) -> String {
    format!(
        "[100:0x1000] {ms:8} ms: {kind} 4.0 (6.0) -> 2.0 (7.0) MB, pooled: 0.0 MB, {pause}.00 / 0.00 ms (average mu = 1.000, current mu = 1.000) allocation failure; "
    )
}

#[test]
fn node_26_has_incremental_collections() {
    let log =
        [node(100, "Incremental Mark-Compact", 90), node(200, "Incremental Minor Mark-Sweep", 5), node(300, "Next", 1)];
    let engine = open(log.join("\n"));
    let modes =
        engine.trace().gc[0].pauses().map(|(_, pause)| (pause.label.mode.map(|mode| mode.name()), pause.duration.0));
    assert_eq!(modes.collect_vec(), [(Some("full"), 90 * MS), (Some("young"), 5 * MS), (None, MS)]);
}

#[test]
fn nodes_last_few_collections_count_once() {
    let lines = [node(100, "Scavenge", 10), node(500, "Mark-Compact", 200), node(900, "Mark-Compact", 300)];
    let cut = |line: &str| line[..line.len() - 16].to_owned();
    for repeats in [lines[1..].join("\n"), format!("ed{}{}", cut(&lines[1]), cut(&lines[2]))] {
        let report = format!("\n<--- Last few GCs --->\n\n{repeats}\n\nFATAL ERROR: Reached heap limit\n");
        let whole = open(lines.join("\n") + &report).answer();
        assert_eq!(whole.cells("gc.summary", "count total"), json!([[3, 510 * MS]]));
        assert_eq!(open(&report).answer().cells("gc.summary", "count total"), json!([[2, 500 * MS]]));
    }
}

#[test]
fn nodes_name_value_pairs_give_pauses_sizes_and_phases() {
    let log = fixture_text("node-nvp.log");
    let of_process =
        |pid| open(log.lines().filter(|line| line.starts_with(pid)).map(|it| it.to_owned() + "\n").join(""));
    for (pid, collections, marking) in [
        (
            "[2215",
            json!([["Scavenge", "", 31_400_000, 3_438_264], ["Mark-Compact", "", 29_100_000, 2_648_552]]),
            [12.0, 0.2],
        ),
        ("[2299", json!([["Scavenge", "", MS, 950_000], ["Mark-Compact", "", 7_800_000, 3_282_088]]), [6.0, 0.1]),
        (
            "[3047",
            json!([
                ["Scavenge", "allocation failure", 2_733_000, 4_687_080],
                ["Mark-Compact", "testing", 20_373_000, 4_205_240]
            ]),
            [17.811, 0.276],
        ),
    ] {
        let mut engine = of_process(pid);
        assert_eq!(engine.answer().cells("gc.collections", "kind cause pause heap_after"), collections);
        let trace = engine.trace();
        let phases = trace.gc[0].phases.iter().map(|it| (trace.names[it.path].replace('\u{1f}', "/"), it.elapsed_ms));
        let phases: std::collections::HashMap<_, _> = phases.collect();
        assert_eq!([phases["mark"], phases["mark/roots"]], marking);
        assert!(phases.contains_key("clear/join_job"));
        assert!(!phases.keys().any(|path| path.contains("background") || path.contains("ephemeron")));
    }
}

#[test]
fn a_full_collection_inside_a_young_one_is_one_pause() {
    let log = "[4.662s][info][gc,start] GC(13) Pause Young (Allocation Failure)\n\
               [4.663s][info][gc,start] GC(14) Pause Full (Allocation Failure)\n\
               [4.689s][info][gc,phases] GC(14) Phase 1: Mark live objects 20.000ms\n\
               [4.753s][info][gc] GC(14) Pause Full (Allocation Failure) 73M->29M(77M) 90.000ms\n\
               [4.753s][info][gc] GC(13) Pause Young (Allocation Failure) 74M->29M(77M) 91.000ms\n\
               [4.753s][info][gc,cpu] GC(13) User=0.08s Sys=0.00s Real=0.09s\n";
    let answer = open(log).answer();
    assert_eq!(
        answer.cells("gc.collections", "number kind pause cpu heap_before"),
        json!([[14, "Pause Full", 91 * MS, 80 * MS, 74 << 20]])
    );
    assert_eq!(answer.cells("gc.pause_phases", "elapsed"), json!([[20 * MS], [71 * MS]]));
}

#[test]
fn the_steps_inside_a_zgc_pause_are_no_pauses() {
    let log = "[1.1s][debug][gc,phases] GC(0) Pause Mark Try Complete (ZWorker#0) 0.200ms\n\
               [1.1s][debug][gc,phases] GC(0) Pause Anything New (ZWorker#0) 0.100ms\n\
               [1.1s][info ][gc,phases] GC(0) Pause Mark End 0.300ms\n";
    assert_eq!(open(log).answer().cells("gc.summary", "count total"), json!([[1, 300_000]]));
}

#[test]
fn what_is_dropped_or_not_understood_is_reported_with_an_example() {
    for (fixture, line, kind, count) in [
        ("hotspot.log", "[11.000s][warning][  ]     40 messages dropped due to async logging", "dropped_lines", 40),
        ("hotspot.log", "[11.000s][info][gc] GC(4) Halt Everything 9M->1M(64M) 5.000ms", "unknown_record", 1),
        ("hotspot.log", "[11.000s][info][safepoint] Safepoint \"Cleanup\", All: 5 us", "damaged", 1),
        (
            "node-gc.log",
            "[7:0x1000]      400 ms: pause=1.2 mutator=3.4 gc=s total_size_before=9 total_size_after=4",
            "damaged",
            1,
        ),
        ("go-gc.log", "gc 3 @3.000s 1%: 0.1+0.2+0.3+0.4+0.5 ms clock, 4 P", "truncated", 1),
        (
            "go-gc.log",
            "gc 7 @3.000s 1%: 1.0+1.0+1.0 ms clock, 1+0/0/0+1 ms cpu, 4->4->1 MB, 4 MB goal, 2 P",
            "missing_collections",
            4,
        ),
        ("ark.log", "[TID 000001] I/gc: Compacted the heap, paused: 3.000ms", "unknown_record", 1),
    ] {
        let answer = open(fixture_text(fixture) + line + "\n").answer();
        assert_eq!(answer.problems(), json!({kind: count}), "{line}");
        assert!(count > 1 || answer.findings()[0].contains(line), "{:?}", answer.findings());
    }
}

#[test]
fn docker_and_journal_wrappings_change_no_table() {
    let wrappings: [fn(&str) -> String; 4] = [
        |line| {
            json!({"log": format!("{line}\n"), "stream": "stdout", "time": "2026-03-04T10:11:00.1Z"})
                .to_string()
                .replace('>', "\\u003e")
        },
        |line| format!("Mar 04 10:11:00 host1 shop[812]: {line}"),
        |line| format!("Mar  4 10:11:00.123456 host1.example shop@1[812]: {line}"),
        |line| format!("2026-03-04T10:11:00+01:00 host1 shop[812]: {line}"),
    ];
    for name in crate::support::LINE_LOGS {
        let text = fixture_text(name);
        for wrap in wrappings {
            let wrapped = text.lines().map(|line| wrap(line) + "\n").join("");
            assert_eq!(open(wrapped).answer().tables(), open(&text).answer().tables(), "{name} as {}", wrap("…"));
        }
    }
}

/// The pieces that Go writes one by one.
fn go_pieces(number: u32) -> Vec<String> {
    let record = format!(
        "gc |{number}| @|{number}.250|s |1|%| (checking for goroutine leaks)|: |0.089|+|12|+|11| ms clock, |0.20|+|0|/|2.2|/|1.1|+|0.90| ms cpu, |40|->|42|->|20| MB, |44| MB goal, |4| P| (forced)|\n"
    );
    record.split('|').map(str::to_owned).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_programs_lines_may_land_anywhere_in_a_record_of_go(
        file_offsets in prop::collection::vec(0..130usize, 1..12),
        other in prop::sample::select(vec!["2026/03/04 10:11:14 GET /cart/580 200\n", "level=info msg=ready\n", "2026-03-04T10:11:14Z up\n", "10:11:14 up\n"]),
    ) {
        let pieces = (1..=4).flat_map(go_pieces).collect_vec();
        let mixed = pieces.iter().enumerate().map(|(index, piece)| other.repeat(file_offsets.iter().filter(|&&at| at == index).count()) + piece);
        let last = go_pieces(5).concat();
        let answer = open(mixed.chain([last.clone()]).join("")).answer();
        prop_assert_eq!(answer.rows("gc.collections"), open(pieces.concat() + &last).answer().rows("gc.collections"));
        prop_assert_eq!(answer.sum("gc.collections", "pause"), 5 * 11_089_000);
        prop_assert!(answer.problems().as_object().unwrap().keys().all(|kind| kind == "other_output"));
    }
}

#[test]
fn a_log_of_go_opens_even_if_every_record_is_interrupted() {
    for position in 1..go_pieces(1).len() {
        let interrupted = |number| {
            let mut pieces = go_pieces(number);
            pieces.insert(position, "level=info msg=ready\n".to_owned());
            pieces.concat()
        };
        let answer = open(interrupted(1) + &interrupted(2)).answer();
        assert_eq!(answer.sum("gc.collections", "pause"), 2 * 11_089_000, "before piece {position}");
    }
}

#[test]
fn a_number_at_the_end_of_a_record_of_go_is_not_taken_for_the_programs() {
    let interrupted = |number, after: &str| {
        go_pieces(number)
            .iter()
            .map(|piece| if piece == after { format!("{piece}ready\n") } else { piece.clone() })
            .join("")
    };
    let first = interrupted(1, " MB, ").replace("44", "44ready\n");
    let lost = |between: &str| {
        open(format!("{first}{between}{}", interrupted(2, "0.089"))).answer().problems()["damaged"].clone()
    };
    assert_eq!([lost(""), lost("7 jobs\n")], [json!(null), json!(1)]);
}
