//! `tracedrop compare --fail-above`, on runs that are broken in every way that a pipeline meets.

mod support;

use std::fs;

use serde_json::{Value, json};
use support::{command, run};

/// Compares two folders with these files at a limit of 10%.
#[track_caller]
fn check(before: &[&str], after: &[&str], expected_status: i32, expected_message: &str) {
    let root = tempfile::tempdir().unwrap();
    for (side, files) in [("before", before), ("after", after)] {
        fs::create_dir(root.path().join(side)).unwrap();
        for (number, text) in files.iter().enumerate() {
            fs::write(root.path().join(format!("{side}/{number}.trace")), text).unwrap();
        }
    }
    let (status, _, errors) = run(command("compare before after --fail-above 10%").current_dir(&root));
    assert_eq!(status, expected_status, "{errors}");
    assert!(errors.contains(expected_message) && errors.is_empty() == expected_message.is_empty(), "{errors}");
}

/// Spans of `dur` microseconds, with 100 between them.
fn spans(count: i64, dur: i64) -> Vec<Value> {
    (0..count).map(|index| json!({"ph": "X", "name": "a", "ts": index * (dur + 100), "dur": dur})).collect()
}

fn edge(phase: &str, name: &str, ts: i64) -> Vec<Value> {
    vec![json!({"ph": phase, "name": name, "ts": ts})]
}

fn list(parts: &[Vec<Value>]) -> String {
    json!(parts.concat()).to_string()
}

fn open_list(parts: &[Vec<Value>]) -> String {
    list(parts).replace(']', ",")
}

fn healthy() -> String {
    list(&[spans(100, 900)])
}

fn gc_log(pause_ms: u32) -> String {
    let line = |number| format!("[{number}.500s][info][gc] GC({number}) Pause Young 9M->1M(9M) {pause_ms}.000ms\n");
    (0..100).map(line).collect()
}

#[test]
fn whole_runs_are_judged_by_their_growth() {
    check(&[&healthy()], &[&list(&[spans(50, 900)])], 0, "");
    check(&[&healthy()], &[&list(&[spans(100, 1900)])], 3, "Past the limit of 10%.");
}

#[test]
fn a_cut_on_either_side_fails() {
    let slow = list(&[spans(100, 1900)]);
    let cut = &slow[..slow.len() / 3];
    check(&[&healthy()], &[cut], 1, "The other run has lost data. The file is cut short.");
    check(&[cut], &[&healthy()], 1, "The baseline has lost data. The file is cut short.");
}

#[test]
fn an_empty_trace_fails_alone_and_in_a_folder() {
    let empty = r#"{"traceEvents":[]}"#;
    check(&[&healthy()], &[empty], 1, "is a trace without any events");
    check(&[&healthy()], &[&healthy(), empty], 1, "1.trace is a trace without any events");
    check(&[&healthy()], &[&healthy(), "Notes on the run"], 0, "");
}

#[test]
fn a_side_with_nothing_to_measure_fails() {
    let hang = list(&[edge("B", "a", 0)]);
    check(&[&healthy()], &[&hang], 1, "The other run has nothing to measure: none of its spans has ended.");
    check(&[&hang], &[&hang], 1, "The baseline has nothing to measure");

    let no_pauses = "[0.003s][info][gc] Using The Z Garbage Collector\n\
                     [9.000s][info][gc] GC(0) Garbage Collection (Warmup) 100M(10%)->20M(2%)\n";
    check(&[&gc_log(100)], &[no_pauses], 1, "The other run has nothing to measure: it has no GC pause.");
    check(&[no_pauses], &[no_pauses], 1, "it has no GC pause");
    check(&[&gc_log(100)], &[&healthy()], 1, "it has no GC pause");

    let instant = list(&[edge("i", "mark", 0)]);
    check(&[&instant], &[&instant], 1, "The runs have no measure in common.");
}

#[test]
fn a_list_that_is_never_closed_fails_if_spans_are_missing() {
    let (whole, half) = (open_list(&[spans(100, 900)]), open_list(&[spans(50, 900)]));
    check(&[&healthy()], &[&open_list(&[spans(99, 900)])], 1, "never closed, and it has 99 finished spans against 100");
    check(&[&whole], &[&half], 1, "The other run seems to be cut short");
    check(&[&healthy()], &[&whole], 0, "never closes its list of events");
    check(&[&whole], &[&open_list(&[spans(99, 1900)])], 3, "never closes its list of events");
}

#[test]
fn an_open_span_fails_if_it_shows_a_crash_or_a_hang() {
    let (begin, end) = (edge("B", "main", 0), edge("E", "main", 100_000));
    let (ended, crashed) = (list(&[begin.clone(), spans(100, 900), end]), list(&[begin, spans(100, 900)]));
    check(&[&ended], &[&crashed], 1, "“main” never ends, and takes 100 ms in the run that ends it");
    check(&[&healthy()], &[&list(&[spans(50, 900), edge("B", "a", 50_000)])], 1, "50 finished spans against 100");
    check(&[&healthy()], &[&crashed], 1, "“main” never ends, and was open for the last 99.9 ms");

    check(&[&crashed], &[&crashed], 0, "");
    check(&[&healthy()], &[&list(&[spans(100, 900), edge("B", "a", 100_000)])], 0, "does not seem to be cut short");
}

#[test]
fn a_counted_loss_fails_only_if_it_could_change_the_verdict() {
    let lossy = |dur, lost| list(&[spans(100, dur), vec![json!({"ph": "X", "name": "a"}); lost]]);
    // The limit is 99 ms of work. Each lost span is taken to be as long as the others.
    check(&[&healthy()], &[&lossy(900, 2)], 0, "has lost 2 records");
    check(&[&healthy()], &[&lossy(980, 1)], 0, "too little to change the verdict");
    check(&[&healthy()], &[&lossy(980, 2)], 1, "enough to change the verdict");
    check(&[&healthy()], &[&lossy(1900, 2)], 3, "too little to change the verdict");
    check(&[&lossy(900, 2)], &[&list(&[spans(100, 1000)])], 1, "The baseline has lost 2 records");
    check(&[&healthy()], &[&lossy(100, 20)], 1, "has lost 20 records");
}

#[test]
fn a_damaged_line_is_a_counted_loss() {
    let line = |time: String, event| format!(" app-20 (20) [000] ...1 {time}: {event}\n");
    let span = |second| {
        line(format!("{second}.000000"), "tracing_mark_write: B|20|frame")
            + &line(format!("{second}.100000"), "tracing_mark_write: E|20")
    };
    let whole: String = (1..100).map(span).collect();
    let damaged = line("1.000000".to_owned(), "sched_switch: prev_comm=app prev_") + &whole;
    check(&[&whole], &[&damaged], 0, "has lost 1 record");
}

#[test]
fn files_placed_by_guess_are_judged_by_their_work() {
    let at = |ts: i64| list(&[vec![json!({"ph": "X", "name": "b", "ts": ts, "dur": 900})]]);
    let spread = |gap: i64| list(&[spans(1, 900), vec![json!({"ph": "X", "name": "a", "ts": gap, "dur": 900})]]);
    check(&[&spread(1000), &at(5)], &[&spread(9000), &at(5)], 0, "");
    check(&[&spread(1000)], &[&spread(9000)], 3, "Wall time went from");
}

#[test]
fn a_guess_about_a_folder_is_refused_only_if_it_decides_the_outcome() {
    let root = tempfile::tempdir().unwrap();
    for (side, names) in
        [("two", &["api", "web"][..]), ("other-two", &["api", "web"]), ("five", &["a", "b", "c", "d", "e"])]
    {
        fs::create_dir(root.path().join(side)).unwrap();
        for (name, count) in names.iter().zip(100..) {
            fs::write(root.path().join(format!("{side}/{name}.json")), list(&[spans(count, 900)])).unwrap();
        }
    }
    let compare = |words: &str| run(command(&format!("compare {words} --fail-above 10%")).current_dir(&root));
    let (status, _, errors) = compare("two five");
    assert!(status == 1 && errors.contains("--runs") && errors.contains("--one-run"), "{errors}");
    let statuses = ["two five --runs", "two five --one-run", "two other-two", "two five --runs --one-run"];
    assert_eq!(statuses.map(|words| compare(words).0), [0, 3, 0, 2]);
    assert!(compare("two five --runs").1.contains("After: five · Chrome JSON · 5 repeated runs"));
    assert!(compare("two five --one-run").1.contains("5 files, read as the parts of one run"));
}

#[test]
fn sides_with_one_file_name_are_named_by_their_paths() {
    let (_, out, _) = run(&mut command("compare version-1/build.json build.json"));
    assert!(out.starts_with("version-1/build.json → build.json"), "{out}");
}

#[test]
fn stalls_fail_although_the_pauses_stay_the_same() {
    let log = |stall_ms: u32| -> String {
        let pause = |n| format!("[{n}.000s][info][gc] GC({n}) Pause Mark Start 0.010ms\n");
        (1..=50)
            .map(|n| pause(n) + &format!("[{n}.500s][info][gc] Allocation Stall (main) {stall_ms}.000ms\n"))
            .collect()
    };
    check(&[&log(10)], &[&log(30)], 3, "Pause and stall time went from");
    check(&[&log(10)], &[&log(19)], 0, "");
}
