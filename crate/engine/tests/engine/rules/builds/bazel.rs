//! The rules on Bazel.

use serde_json::{Value, json};
use tracedrop_engine::Engine;

use super::{MS, assert_says, span};
use crate::support::{Answer, Ask, open, open_in_corpus, try_open};

fn action(thread: i64, name: &str, start: i64, duration: i64) -> Value {
    span(thread, "action processing", name, start, duration, json!({"target": format!("//:{thread}")}))
}

/// An action, and its copy on the critical path.
fn step(thread: i64, name: &str, start: i64, duration: i64) -> Vec<Value> {
    let copy = span(0, "critical path component", &format!("action '{name}'"), start, duration, json!({}));
    vec![action(thread, name, start, duration), copy]
}

fn other(thread: i64, category: &str, name: &str, start: i64, duration: i64) -> Vec<Value> {
    vec![span(thread, category, name, start, duration, json!({}))]
}

fn profile(events: &[Vec<Value>]) -> String {
    json!({"otherData": {"build_id": "b", "output_base": "o"}, "traceEvents": events.concat()}).to_string()
}

fn build(events: &[Vec<Value>]) -> Answer {
    open(profile(events)).answer()
}

/// `b` waits in a queue while `a` runs, and both end at 2 s.
fn queued(category: &str, wait: i64) -> Engine {
    open(profile(&[vec![action(1, "a", 0, 2000)], step(2, "b", 0, 2000), other(2, category, "wait", 0, wait)]))
}

#[test]
fn time_in_a_queue_is_told_from_work() {
    for (category, awaited, advice) in [
        ("action resource lock", "a free CPU or memory", "--local_resources"),
        ("borrowing a worker", "a persistent worker", "--worker_max_instances"),
        ("Remote execution queuing time", "a remote executor", "remote executors"),
    ] {
        let answer = queued(category, 1200).answer();
        answer.assert_verdict("bazel.queued", json!({"name": "b", "queued": 1200 * MS, "length": 2000 * MS}));
        assert_says(&answer, &format!("“b” of //:2 waits 1.20 s for {awaited}, and runs for 800 ms."));
        assert!(answer.verdict()["advice"].as_str().unwrap().contains(advice));
        assert_eq!(answer.cells("bazel.totals", "running queued"), json!([[2800 * MS, 1200 * MS]]));
    }
    queued("action resource lock", 450).answer().assert_silent("bazel.queued");
    queued("action resource lock", 1200).between(1000 * MS, 2000 * MS).assert_silent("bazel.queued");
}

#[test]
fn a_namesake_does_not_lend_its_wait_to_the_path() {
    let namesake = [vec![action(1, "a", 0, 1500)], other(1, "action resource lock", "wait", 0, 1400)].concat();
    assert_eq!(build(&[namesake, step(2, "a", 0, 2000)]).cells("bazel.critical_path", "queued"), json!([[0]]));
}

#[test]
fn a_long_action_is_blamed_only_if_it_runs_alone() {
    let answer = build(&[step(1, "link", 0, 5000), vec![action(2, "b", 0, 1000)]]);
    answer.assert_verdict("bazel.long_action", json!({"name": "link", "running": 5000 * MS}));
    assert_says(&answer, "For 4.00 s of that time, no other action runs.");
    assert_eq!(answer.cells("bazel.critical_path", "narrow"), json!([[4000 * MS]]));
    answer.assert_silent("bazel.critical_path");
    build(&[step(1, "link", 0, 5000), vec![action(2, "b", 0, 3000)]]).assert_silent("bazel.long_action");
}

#[test]
fn a_chain_needs_more_than_a_first_and_a_last_action() {
    let answer = build(&[step(1, "a", 0, 1000), step(1, "b", 1000, 1500), step(1, "c", 2500, 1000)]);
    answer.assert_verdict("bazel.critical_path", json!({"name": "b", "length": 3500 * MS, "longest": 1500 * MS}));
    answer.assert_silent("bazel.long_action");
    let wide = vec![action(2, "b2", 1000, 1500)];
    build(&[step(1, "a", 0, 1000), step(1, "b", 1000, 1500), wide, step(1, "c", 2500, 1000)])
        .assert_silent("bazel.critical_path");
}

/// Six rounds of independent actions of 1 s.
fn rounds(jobs: i64) -> Vec<Vec<Value>> {
    let others = (1..6 * jobs).map(|index| action(1 + index % jobs, &format!("a{index}"), index / jobs * 1000, 1000));
    vec![step(1, "a0", 0, 1000), others.collect()]
}

#[test]
fn one_job_is_a_problem_and_two_busy_jobs_are_not() {
    build(&rounds(1)).assert_verdict("bazel.one_job", json!({"execution": 6000 * MS, "length": 1000 * MS}));
    let answer = build(&rounds(2));
    answer.assert_verdict("bazel.healthy", json!({"execution": 6000 * MS, "length": 1000 * MS}));
    assert_eq!(answer.verdict()["title"], "The build keeps 2 jobs busy.");
}

#[test]
fn the_profiles_of_two_builds_are_not_judged_as_one() {
    let profile = profile(&rounds(1));
    let other = profile.replace("a0", "b0");
    let answer = try_open(&[("one.json", profile.as_bytes()), ("two.json", other.as_bytes())]).unwrap().answer();
    assert!(!answer.rules().iter().any(|rule| rule.starts_with("bazel.")));
}

#[test]
fn pauses_of_the_server_are_a_problem_and_concurrent_collections_are_not() {
    let with = |name| build(&[rounds(2).concat(), other(9, "gc notification", name, 0, 2500)]);
    with("major GC").assert_verdict("bazel.gc", json!({"paused": 2500 * MS}));
    with("concurrent GC").assert_silent("bazel.gc");
}

#[test]
fn a_slow_fetch_is_named_and_a_cold_start_is_no_warning() {
    let with = |fetch| {
        build(&[
            other(1, "Fetching repository", "@@sdk", 0, fetch),
            other(1, "Starlark user function call", "_impl", 0, fetch - 1),
            step(2, "a", 8000, 500),
        ])
    };
    with(6000).assert_verdict("bazel.phases", json!({"name": "Fetching @@sdk", "duration": 8000 * MS}));
    assert!(with(4500).alarms().is_empty());
    assert_eq!(with(1000).verdict()["rule"], "bazel.healthy");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_a_queued_build() {
    let answer = open_in_corpus("spec/bazel-queued.json").answer();
    answer.assert_verdict("bazel.queued", json!({"queued": 1000 * MS, "length": 2000 * MS}));
    assert!(!answer.0.to_string().contains("No number of workers"));
}

#[test]
fn the_all_clear_does_not_pass_over_most_of_the_build() {
    let beside = build(&[step(1, "link", 0, 5000), vec![action(2, "b", 0, 3000)]]);
    assert_eq!(beside.verdict()["title"], "One action takes most of the execution, but others run beside it.");
    let prepared = build(&[other(1, "Starlark user function call", "m", 0, 4000), step(1, "a", 4000, 500)]);
    prepared.assert_verdict("bazel.phases", json!({"duration": 4000 * MS}));
}
