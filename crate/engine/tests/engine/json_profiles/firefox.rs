//! The Firefox Profiler's processed format and the Gecko format.

use serde_json::{Value, json};

use super::{stacks, top};
use crate::support::{Ask, fixture, open};

/// `main` calls a script's function, and two addresses in a library that call each other.
fn processed(version: u32) -> Value {
    let mut tables = json!({
        "stringArray": ["main", "draw", "http://a.test/ui.js", "0x11d4"],
        "stackTable": {"frame": [0, 1, 2, 2], "prefix": [null, 0, 0, 2]},
        "frameTable": {"func": [0, 1, 2], "line": [null, 12, null]},
        "funcTable": {
            "name": [0, 1, 3], "isJS": [false, true, false], "resource": [-1, -1, 0], "fileName": [null, 2, null],
            "lineNumber": [null, 9, null], "columnNumber": [null, 4, null],
        },
        "resourceTable": {"lib": [0]},
    });
    let samples = json!({
        "stack": [1, 3, 3, null], "timeDeltas": [5, 1, 30, 1], "weight": [1, 1, 30, 1],
        "threadCPUDelta": [0, 900, 10, 1000], "weightType": "samples",
    });
    let (mut thread, mut shared) = (json!({"name": "ui", "pid": "7.1", "tid": 8, "samples": samples}), json!({}));
    if version >= 58 {
        tables["funcTable"]["fileName"].take();
        tables["funcTable"]["source"] = json!([null, 0, null]);
        shared["sources"] = json!({"filename": [2]});
    }
    if version >= 66 {
        tables["stackTable"] = json!({"frame": [0, 1, 2, 2], "prefixOffset": [0, 1, 2, 1]});
    }
    if version >= 70 {
        tables["resourceTable"].take();
        tables["frameTable"]["lib"] = json!([-1, -1, 0]);
    }
    for (key, table) in tables.as_object().unwrap() {
        let is_shared = version >= if key == "stringArray" { 56 } else { 60 };
        (if is_shared { &mut shared } else { &mut thread })[key] = table.clone();
    }
    let meta = json!({"interval": 1, "preprocessedProfileVersion": version, "sampleUnits": {"threadCPUDelta": "µs"}});
    json!({"meta": meta, "libs": [{"name": "libz.so", "path": "/lib/libz.so"}], "shared": shared, "threads": [thread]})
}

#[test]
fn every_version_of_the_processed_format_gives_the_same_samples() {
    let expected = json!({"8 main;draw (ui.js:9:4) @12": 1, "8 main;[libz.so]": 1, "8 asleep main;[libz.so]": 30, "8 [no stack]": 1});
    for version in [49, 56, 58, 60, 66, 70, 71] {
        let mut engine = open(processed(version).to_string());
        assert_eq!(stacks(&engine, "samples"), expected, "{version}");
        assert_eq!(engine.source().duration_ns, 32_000_000);
        assert_eq!(engine.answer().problems().get("newer_version").is_some(), version > 70);
    }
}

#[test]
fn a_recording_by_firefox_names_scripts_and_libraries() {
    let mut engine = open(fixture("primes.gecko.json"));
    assert_eq!(
        top(&mut engine, "samples", 3),
        json!([["isPrime (primes.html:2:17)", 31], ["[libxul.so]", 6], ["[libc.so.6]", 2]])
    );
    assert!(engine.answer().verdict()["title"].as_str().unwrap().contains("isPrime"));
}

#[test]
fn child_processes_are_on_the_clock_of_their_parent() {
    let process = |start: u32, tid: u32, children: Value| {
        let thread = json!({
            "tid": tid,
            "stringTable": ["(root)", "poll (in libc.so) + 12", "http://a.test/a.js[3]"],
            "frameTable": {"schema": {"location": 0, "category": 2}, "data": [[0], [1, null, 1], [2, null, 0]]},
            "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 0], [0, 1], [0, 2], [9, 2]]},
            "samples": {"schema": {"stack": 0, "time": 1}, "data": [[1, 1], [2, 2], [3, 3]]},
        });
        let meta = json!({"interval": 1, "startTime": start, "categories": [{"name": "Other"}, {"name": "Idle"}]});
        json!({"meta": meta, "threads": [thread], "processes": children})
    };
    let mut engine = open(process(1000, 1, json!([process(1010, 2, json!([]))])).to_string());
    let expected =
        json!({"1 asleep poll": 1, "1 (anonymous) (a.js)": 2, "2 asleep poll": 1, "2 (anonymous) (a.js)": 2});
    assert_eq!(stacks(&engine, "samples"), expected);
    assert_eq!((engine.source().duration_ns, engine.answer().problems()), (12_000_000, json!({"unknown_frames": 2})));
}
