//! A recording's GC events, which fill the same table as a GC log.

use serde_json::{Value, json};
use tracedrop_engine::Engine;
use tracedrop_trace::Gauge;

use super::writer::{Chunk, START, numbers, text};
use crate::support::{Ask, fixture, open, try_open};

const TYPES: &[&str] = &[
    "jdk.GarbageCollection startTime:long duration:long gcId:long name:java.lang.String cause:java.lang.String",
    "jdk.GCPhasePause startTime:long duration:long gcId:long name:java.lang.String",
    "jdk.GCPhasePauseLevel1 startTime:long duration:long gcId:long name:java.lang.String",
    "jdk.GCPhasePauseLevel2 startTime:long duration:long gcId:long name:java.lang.String",
    "jdk.GCHeapSummary startTime:long duration:long gcId:long when:java.lang.String heapUsed:long",
    "jdk.JVMInformation jvmStartTime:long pid:long",
];

/// Adds an event of the collection `number`, with its start, its duration and its texts.
fn add(chunk: &mut Chunk, event: &str, [start, duration, number]: [u64; 3], texts: &[&str]) {
    let texts: Vec<_> = texts.iter().flat_map(|it| text(it)).collect();
    chunk.event(&format!("jdk.{event}"), &[&numbers(&[start, duration, number]), &texts]);
}

fn heap_after(chunk: &mut Chunk, number: u64, bytes: u64) {
    chunk.event("jdk.GCHeapSummary", &[&numbers(&[0, 0, number]), &text("After GC"), &numbers(&[bytes])]);
}

fn events(engine: &Engine) -> Value {
    let trace = engine.trace();
    let events = trace.gc.iter().flat_map(|run| run.events.iter());
    events.map(|it| json!([format!("{:?}", it.activity), trace.names[it.label.name], it.heap.after.get()])).collect()
}

#[test]
fn a_recording_has_the_pauses_and_sizes_that_the_jdk_prints() {
    let mut engine = open(fixture("library.jfr"));
    let total = 72_604_637 + 42_089_266 + 37_988_670 + 659_674 + 1_000_474 + 10_411_556 + 31_438_898;
    let by_cause = engine.answer().cells("gc.by_cause", "kind cause count total");
    assert_eq!(by_cause, json!([["Pause Young", "G1 Evacuation Pause", 7, total]]));
    let run = &engine.trace().gc[0];
    assert_eq!((run.name.as_str(), run.pid, run.heap_limit), ("G1", Some(14_717), Some(128 << 20)));
    let (heap, cpu) = (run.events.get(1).heap, run.events.get(1).cpu);
    let figures = [heap.before, heap.after, heap.capacity, cpu].map(|it| it.get().unwrap());
    assert_eq!(figures, [15_863_920, 5_469_584, 128 << 20, 10_000_000]);
    let reading = |gauge| run.readings.iter().find(|it| (it.event, it.gauge) == (1, gauge)).map(|it| it.value);
    assert_eq!([Gauge::Old, Gauge::Promoted].map(reading), [5_287_280, 5_287_280 - 3_281_008].map(Some));
}

#[test]
fn concurrent_work_is_no_pause_and_phases_nest_in_their_pause() {
    let mut chunk = Chunk::new(TYPES);
    add(&mut chunk, "GarbageCollection", [100, 900, 1], &["G1Old", "G1 Evacuation Pause"]);
    add(&mut chunk, "GCPhasePauseLevel2", [510, 5, 1], &["Inner"]);
    add(&mut chunk, "GCPhasePauseLevel1", [510, 20, 1], &["Outer"]);
    add(&mut chunk, "GCPhasePause", [500, 50, 1], &["Pause Remark"]);
    add(&mut chunk, "GarbageCollection", [200, 30, 2], &["G1Full", "System.gc()"]);
    add(&mut chunk, "GCPhasePause", [200, 30, 2], &["GC Pause"]);
    add(&mut chunk, "GarbageCollection", [2000, 500, 3], &["ZGC Minor", "Allocation Rate"]);
    add(&mut chunk, "GCPhasePause", [2000, 1, 3], &["Pause Mark Start"]);
    (1..4).for_each(|number| heap_after(&mut chunk, number, number * 1000));
    let engine = open(chunk.bytes());
    let expected = json!([
        ["Pause", "Pause Full (System.gc())", 2000],
        ["Pause", "Pause Remark", null],
        ["Concurrent", "Concurrent Mark Cycle", null],
        ["Pause", "Pause Mark Start", null],
        ["Cycle", "Minor Collection (Allocation Rate)", 3000],
    ]);
    assert_eq!(events(&engine), expected);
    let trace = engine.trace();
    let phases: Value = trace.gc[0].phases.iter().map(|it| json!([it.event, trace.names[it.path]])).collect();
    assert_eq!(phases, json!([[1, "Outer"], [1, "Outer\u{1f}Inner"]]));
}

#[test]
fn the_chunks_of_one_jvm_are_one_run_and_another_jvm_with_its_id_is_not() {
    let chunk = |seconds: i64, jvm_start: u64| {
        let mut chunk = Chunk::new(TYPES);
        chunk.start = START + seconds * 1_000_000_000;
        chunk.event("jdk.JVMInformation", &[&numbers(&[jvm_start, 1])]);
        add(&mut chunk, "GarbageCollection", [0, 30, seconds as u64 / 10], &["DefNew", "Allocation Failure"]);
        add(&mut chunk, "GCPhasePause", [0, 30, seconds as u64 / 10], &["GC Pause"]);
        chunk.bytes()
    };
    let chunks = [chunk(0, 5_000), chunk(10, 5_000), chunk(60, 60_000)];
    let files = [("b.jfr", &chunks[1][..]), ("a.jfr", &chunks[0]), ("c.jfr", &chunks[2])];
    for engine in [open(chunks.concat()), try_open(&files).unwrap()] {
        let starts =
            engine.trace().gc.iter().map(|run| run.events.iter().map(|it| it.start.0 / 1_000_000_000).collect());
        assert_eq!(starts.collect::<Vec<Vec<_>>>(), [vec![0, 10], vec![60]]);
    }
}

#[test]
fn collections_that_the_log_of_their_jvm_also_holds_count_once() {
    let mut chunk = Chunk::new(TYPES);
    chunk.event("jdk.JVMInformation", &[&numbers(&[START as u64 / 1_000_000 - 1000, 1])]);
    for number in 2..8 {
        let times = [number * 1_000_000_000, 10_000_000, number];
        add(&mut chunk, "GarbageCollection", times, &["DefNew", "Allocation Failure"]);
        add(&mut chunk, "GCPhasePause", times, &["GC Pause"]);
    }
    // The log's uptime is 30 ms ahead, and that of another JVM drifts away.
    let pauses = |drift: u64| {
        let line =
            |n: u64| format!("[{}.{:03}s][info][gc] GC({n}) Pause Young 9M->1M(9M) 10.100ms\n", n + 1, 40 + drift * n);
        let log: String = (0..10).map(line).collect();
        let engine = try_open(&[("app.jfr", &chunk.bytes()), ("gc.log", log.as_bytes())]).unwrap();
        let pauses = engine.trace().gc.iter().flat_map(|run| run.pauses());
        (pauses.count(), engine.trace().duration.0 / 1_000_000)
    };
    // On one clock, the ten seconds of the recording cover the log.
    assert_eq!((pauses(0), pauses(5).0), ((10, 10_000), 16));
}

#[test]
fn dumps_that_overlap_add_up_to_their_recording() {
    const SECOND: u64 = 1_000_000_000;
    let chunk = |index: u64| {
        let mut chunk =
            Chunk::new(&[TYPES, &["jdk.ThreadSleep startTime:long duration:long stackTrace:*StackTrace"]].concat());
        chunk.start += (index * 10 * SECOND) as i64;
        chunk.event("jdk.JVMInformation", &[&numbers(&[START as u64 / 1_000_000, 7])]);
        chunk.stack(1, "App", &text("run"), "()V");
        for n in 0..30 {
            let (start, number) = (123 + n * SECOND / 4, 40 * index + n + 1);
            chunk.sample(start + 5000, 1);
            add(&mut chunk, "GarbageCollection", [start, 1000, number], &["G1New", "G1 Evacuation Pause"]);
            add(&mut chunk, "GCPhasePause", [start, 1000, number], &["GC Pause"]);
        }
        // A wait and the steps of a cycle are written when they end, which may be in a later chunk.
        if index > 0 {
            chunk.event("jdk.ThreadSleep", &[&numbers(&[SECOND.wrapping_neg(), 2 * SECOND + index, 1])]);
            add(&mut chunk, "GCPhasePause", [(4 * SECOND).wrapping_neg(), 500, 40 * index], &["Pause Remark"]);
        }
        chunk.bytes()
    };
    let (first, second) = ([chunk(0), chunk(1)].concat(), [chunk(1), chunk(2)].concat());
    let mut dumps = try_open(&[("b.jfr", &first), ("a.jfr", &second)]).unwrap();
    let answer = dumps.answer();
    assert_eq!(answer.problems(), json!({"shared_records": 1, "repeated_run": 1}));
    assert_eq!(
        answer.cells("gc.by_kind", "kind count total"),
        json!([["Pause Young", 90, 90_000], ["Pause Remark", 2, 1000]])
    );
    let totals = answer.cells("profile.measures", "name total");
    for total in [json!(["cpu", 90]), json!(["sleep", 4 * SECOND + 3])] {
        assert!(totals.as_array().unwrap().contains(&total), "{totals}");
    }
}
