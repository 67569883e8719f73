//! Every CTF, strace and ftrace case of the corpus: events, losses, bytes and series.

use serde_json::{Value, json};
use tracedrop_engine::Engine;
use tracedrop_report::{Query, Range};

use crate::support::{Answer, Ask, Case, assert_close, list, open, open_path};

const FOLDERS: [&str; 8] = [
    "ctf/synthetic",
    "ctf/recorded",
    "ctf/public",
    "ctf/conformance-1.8",
    "ctf/conformance-2",
    "strace",
    "ftrace/public",
    "ftrace/synthetic",
];

fn nanos(text: &Value) -> Option<i64> {
    text.as_str().map(|text| text.parse().unwrap())
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_gives_its_expected_values() {
    for case in FOLDERS.into_iter().flat_map(Case::all) {
        for path in case.inputs() {
            eprintln!("{}", path.display());
            let mut engine = open_path(&path);
            if path.is_file() && case.expected["format"] == "strace" && engine.answer().problems()["truncated"] == 1 {
                // The reference reader counts a half-written last line as a call. tracedrop does so only once the line
                // is ended, and the half line adds no bytes either way.
                let (cut, bytes) = (engine.answer(), std::fs::read(&path).unwrap());
                engine = open([&bytes[..], b"\n"].concat());
                assert_eq!(cut.0["source"]["events"], case.expected["events"].as_u64().unwrap() - 1);
                assert_eq!(cut.rows("io.by_thread"), engine.answer().rows("io.by_thread"));
            } else if case.expected["format"] == "strace" {
                let is_summary = path.ends_with("dd-summary-only.strace");
                assert_eq!(engine.answer().alarms(), if is_summary { vec!["data.no_calls"] } else { vec![] });
            }
            check(&mut engine, &case.expected);
        }
    }
}

fn check(engine: &mut Engine, expected: &Value) {
    let answer = engine.answer();
    let by_name: serde_json::Map<_, _> = answer
        .rows("events.by_name")
        .iter()
        .map(|row| (row["name"].as_str().unwrap().to_owned(), row["count"].clone()))
        .collect();
    assert_eq!(
        (&answer.0["source"]["events"], &Value::from(by_name)),
        (&expected["events"], &expected["events_by_name"])
    );
    let problems = answer.problems();
    for (ours, theirs) in [("lost_events", "discarded_events"), ("lost_packets", "lost_packets")] {
        assert_eq!(problems[ours].as_u64().unwrap_or(0), expected[theirs].as_u64().unwrap_or(0), "{ours}");
    }
    if expected["format"] == "ctf" {
        let is_warned =
            ["truncated", "damaged", "time_goes_back", "refused_file"].iter().any(|kind| !problems[kind].is_null());
        assert_eq!(is_warned, expected.get("warning").is_some(), "{problems}");
    }
    let origin = engine.trace().sources[0].origin.0;
    let extents = engine.trace().sources.iter().filter_map(|source| source.extent);
    match (extents.reduce(|a, b| a.union(b)), nanos(&expected["first_ns"]).zip(nanos(&expected["last_ns"]))) {
        // babeltrace2 converts cycles through floats.
        (Some(found), Some((first, last))) => {
            assert!((found.start.0 - first).abs().max((found.end.0 - last).abs()) <= 2, "{found:?}")
        }
        (found, expected) => assert_eq!((found, expected), (None, None)),
    }
    let Some(io) = expected.get("io") else { return assert_eq!(answer.rows("io.by_thread"), [] as [Value; 0]) };
    check_threads(&answer, io);
    if let Some(series) = io.get("series") {
        check_series(engine, &answer, series, origin);
    }
}

fn check_threads(answer: &Answer, io: &Value) {
    let mut found = list(&answer.cells("io.by_thread", "tid name read written reads writes failed")).to_vec();
    found.sort_by_key(|row| row[0].as_i64());
    let keys = ["tid", "name", "read_bytes", "write_bytes", "read_calls", "write_calls", "failed_calls"];
    let expected: Vec<_> = list(&io["threads"]).iter().map(|thread| json!(keys.map(|key| &thread[key]))).collect();
    assert_eq!(found, expected);
    if answer.notes().contains("summary (-c)") {
        return assert!(expected.is_empty());
    }
    let keys = ["read_bytes", "write_bytes", "unmatched_exits", "unfinished_calls", "unattributed_events"];
    let found = answer.cells("io.summary", "read written unmatched_exits unfinished_calls unattributed_events");
    assert_eq!(found[0], json!(keys.map(|key| &io[key])));
}

/// The rate between two times is the rise of the cumulative chart over the time between them.
fn check_series(engine: &mut Engine, answer: &Answer, series: &Value, origin: i64) {
    let row = answer.rows("io.by_thread").into_iter().find(|row| row["tid"] == series["tid"]).unwrap();
    let ids = [&row["pid"], &row["tid"]]
        .into_iter()
        .filter(|id| !id.is_null())
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join("/");
    let times: Vec<_> = list(&series["times_ns"]).iter().map(|time| nanos(time).unwrap() - origin).collect();
    for (direction, expected) in [("read", &series["read_Bps"]), ("write", &series["write_Bps"])] {
        let so_far = |&to_ns: &i64| {
            let choices = [("io.series".to_owned(), vec![format!("{ids}/{direction}")])].into();
            let query = Query { range: Some(Range { from_ns: 0, to_ns }), choices, ..Query::default() };
            let answer = Answer(serde_json::to_value(engine.report_of(&query, &["io"])).unwrap());
            if answer.blocks().any(|block| block["id"] == "io.cumulative") {
                answer.last_y("io.cumulative")
            } else {
                0.0
            }
        };
        let sums: Vec<_> = times.iter().map(so_far).collect();
        let rates = (1..times.len()).map(|at| (sums[at] - sums[at - 1]) * 1e9 / (times[at] - times[at - 1]) as f64);
        let largest = list(expected).iter().filter_map(Value::as_f64).fold(1.0, f64::max);
        assert_close(&[0.0].into_iter().chain(rates).collect(), expected, largest * 1e-9, direction);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn job_4_is_on_the_first_screen() {
    let answer = |folder, name| {
        let case = Case::named(folder, name);
        let answer = open_path(&case.inputs()[0]).answer();
        assert!(answer.notes().contains("not disk traffic"));
        answer
    };
    let threads = answer("strace", "threads-f-ttt-T");
    threads.assert_finds("io.top_writer", json!({"share": 0.398, "file": "part4.bin"}));
    assert_eq!(answer("ctf/public", "kernel-many-threads").rules(), ["calls.healthy", "cpu.busiest_process"]);
}
