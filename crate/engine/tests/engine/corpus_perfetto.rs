//! The Perfetto corpus, against the answers of Perfetto's own trace processor.

use itertools::Itertools;
use serde_json::{Value, json};
use tracedrop_trace::Trace;

use crate::corpus_chrome_json::figures;
use crate::support::{Ask, Case, compared, list, query, section};

/// The CPU, the thread's id and the length of each last run that is not idle and whose thread is not seen again.
fn last_runs(trace: &Trace) -> Vec<[i64; 3]> {
    let end = trace.sources[0].extent.unwrap().end - trace.sources[0].origin;
    let last_switches = trace.switches.iter().into_grouping_map_by(|it| it.cpu).max_by_key(|_, it| it.time);
    let runs = last_switches.into_values().filter_map(|last| {
        let tid = trace.names[trace.track(last.new).key.tid].parse().unwrap();
        let is_seen_again = trace.switches.iter().any(|it| it.time > last.time && [it.old, it.new].contains(&last.new));
        (tid != 0 && !is_seen_again && end > last.time).then_some([last.cpu.into(), tid, (end - last.time).0])
    });
    runs.collect()
}

/// The same for each CPU's first run, if it starts at a compact switch, which names no old thread.
fn first_compact_runs(trace: &Trace) -> Vec<[i64; 3]> {
    let tid = |thread| trace.names[trace.track(thread).key.tid].parse::<i64>();
    let firsts = trace.switches.iter().filter(|it| tid(it.old).is_err()).map(|first| {
        let later = trace.switches.iter().filter(|it| it.cpu == first.cpu && it.time > first.time);
        let length = later.map(|it| (it.time - first.time).0).min().unwrap();
        let tid = tid(first.new).unwrap();
        [first.cpu.into(), tid, if tid == 0 { 0 } else { length }]
    });
    firsts.collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_gives_its_expected_values() {
    for case in Case::all("perfetto") {
        let mut engine = case.open();
        let answer = engine.answer();
        let (mut found, slices) = figures(&answer, engine.trace());
        let expected: Value =
            serde_json::from_str(&case.expected.to_string().replace(r#""name":null"#, r#""name":"[No name]""#))
                .unwrap();
        let mut expect = expected["expect"].clone();
        if let Some(top) = expect.get_mut("top_running") {
            *top = list(top).iter().map(|it| json!([it["tid"], it["runs"], it["running_ns"]])).collect();
            // Perfetto gives a CPU's last run no length and drops its first compact switch, so those runs are taken out
            // of tracedrop's figures.
            let first_runs = first_compact_runs(engine.trace());
            let last_runs = [last_runs(engine.trace()), first_runs.clone()].concat();
            let switches = |it: &Value| {
                it["switches"].as_i64().unwrap() - first_runs.iter().filter(|run| it["cpu"] == run[0]).count() as i64
            };
            let without_last = |time: &Value, key: usize, id: &Value| {
                let lengths = last_runs.iter().filter(|run| *id == run[key]).map(|run| run[2]).collect_vec();
                (lengths.len() as i64, time.as_i64().unwrap() - lengths.iter().sum::<i64>())
            };
            let threads = answer.rows("cpu.by_thread").into_iter().map(|it| {
                let (extra_runs, running) = without_last(&it["running"], 1, &it["tid"]);
                (running, it["tid"].clone(), it["runs"].as_i64().unwrap() - extra_runs)
            });
            let ranked = threads.filter(|it| it.2 > 0).sorted_by_key(|it| -it.0).take(10);
            found["top_running"] = ranked.map(|(running, tid, runs)| json!([tid, runs, running])).collect();
            let cpu = |it: &Value| json!({"cpu": it["cpu"], "switches": switches(it), "busy_ns": without_last(&it["busy"], 0, &it["cpu"]).1});
            found["cpus"] = answer.rows("cpu.by_cpu").iter().map(cpu).collect();
        }
        for (key, expected) in expect.as_object().unwrap() {
            assert_eq!(&found[key], expected, "{} {key}", case.name());
        }
        if let Some(all) = expected.get("all_slices") {
            let all = list(all)
                .iter()
                .map(|slice| json!(["name", "thread", "ts_ns", "dur_ns"].map(|key| &slice[key])).to_string());
            let found = slices.iter().map(|slice| json!(list(slice)[..4]).to_string());
            assert_eq!(found.sorted().collect_vec(), all.sorted().collect_vec(), "{}", case.name());
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_json_trace_compares_with_a_protobuf_one() {
    let json = Case::named("chrome-json", "chromium-toplevel");
    let answer = compared(json.open(), Case::named("perfetto", "chromium-toplevel").open(), &[]);
    let rows = answer.rows("compare.by_name");
    let tasks = rows.iter().find(|row| row["name"] == "ThreadControllerImpl::RunTask").unwrap();
    assert!(tasks["count_before"] == 5404 && tasks["count_after"].as_i64() > Some(0));
    assert!(!answer.rules().contains(&"compare.unrelated"));
}

#[test]
#[ignore = "needs the corpus"]
fn every_grouping_and_section_works_on_every_case() {
    for case in Case::all("perfetto") {
        let mut engine = case.open();
        let whole = engine.answer().sum("spans.by_name", "self");
        if engine.trace().spans.is_empty() {
            continue;
        }
        for key in ["folded", "category", "thread", "process", "file"] {
            let answer = engine.choosing(&[("spans.group_by", key), ("spans.view", "plain")]);
            assert_eq!(answer.sum("spans.work", "self"), whole, "{} {key}", case.name());
        }
        assert!(!list(&section(&mut engine, "timeline", &query(&[])).block("timeline.lanes")["lanes"]).is_empty());
        assert_eq!(section(&mut engine, "detail", &query(&[("detail.span", "0")])).rows("detail.span").len(), 1);
        if whole > 0 {
            assert_eq!(section(&mut engine, "flame", &query(&[])).block("flame.graph")["x"]["max"], whole as f64);
        }
    }
}
