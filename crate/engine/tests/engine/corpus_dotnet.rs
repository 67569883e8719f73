//! Every .NET case of the corpus: events, collections, each heap's stages, and rankings.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use tracedrop_engine::Engine;
use tracedrop_engine::gc_joins::{Chapter, Joins, Wanted};
use tracedrop_report::Query;
use tracedrop_trace::{Collection, Nanos};

use crate::support::{Ask, Case, assert_close, list, open_path};

const ERROR_MS: f64 = 0.001;

fn ms(time: Nanos) -> f64 {
    time.0 as f64 / 1e6
}

fn pick(rows: &Value, keys: &str) -> Value {
    list(rows).iter().map(|row| keys.split(' ').map(|key| row[key].clone()).collect::<Value>()).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_gives_its_expected_values() {
    for case in Case::all("dotnet") {
        eprintln!("{}", case.name());
        let (mut engine, expected) = (open_path(&case.inputs()[0]), &case.expected);
        let answer = engine.answer();
        let by_name = answer
            .rows("events.by_name")
            .into_iter()
            .map(|row| (row["name"].as_str().unwrap().to_owned(), row["count"].clone()));
        assert_eq!(by_name.collect::<Value>(), expected["event_counts"]);
        let (source, problems) = (&answer.0["source"], answer.problems());
        let found =
            json!([source["events"], problems["lost_events"].as_u64().unwrap_or(0), problems["truncated"].is_null()]);
        assert_eq!(found, pick(&json!([expected["trace"]]), "events lost_events complete")[0]);
        assert!(problems["damaged"].is_null());
        let with_gcs = list(&expected["processes"]).iter().filter(|process| process["gc_count"] != 0).collect_vec();
        assert_eq!(engine.trace().gc.iter().filter(|run| run.pid.is_some()).count(), with_gcs.len());
        for process in with_gcs {
            let complete: Value = list(&process["gcs"]).iter().filter(|gc| gc["complete"] == true).cloned().collect();
            let rows = answer.rows("gc.collections").into_iter().filter(|row| row["pid"] == process["pid"]);
            let in_ms = |value: &Value| value.as_f64().unwrap() / 1e6;
            let rows: Value = rows
                .map(|row| json!([row["number"], in_ms(&row["start"]), in_ms(&row["pause"]), row["heap_after"]]))
                .collect();
            assert_close(
                &rows,
                &pick(&complete, "number pause_start_ms pause_ms heap_size_after"),
                ERROR_MS,
                "collections",
            );
            check_process(&mut engine, process, list(&complete));
        }
    }
}

fn check_process(engine: &mut Engine, process: &Value, complete: &[Value]) {
    let (run, query) =
        (engine.trace().gc.iter().position(|run| run.pid == process["pid"].as_i64()).unwrap(), Query::default());
    let (trace, collections) = (engine.trace(), &engine.trace().gc[run].joins.as_ref().unwrap().collections);
    let kinds: BTreeMap<_, _> =
        collections.iter().map(|gc| (gc.number, trace.names[gc.label.kind].to_owned())).collect();
    let joins = engine.joins(run, &query).unwrap();
    assert!(process["name"].as_str().is_none_or(|name| name == joins.run.name), "{}", joins.run.name);
    let counts =
        json!([joins.log.is_server, joins.log.join_events, joins.log.collections.len() + joins.log.incomplete.len()]);
    assert_eq!(counts, pick(&json!([process]), "server_gc join_events gc_count")[0]);
    assert_eq!(joins.obstacle().is_none(), process["join_analysis"] == "ok");
    for (gc, expected) in joins.log.collections.iter().zip(complete) {
        let found = json!([gc.heaps, ms(gc.range.start), ms(gc.range.length())]);
        assert_close(&found, &pick(&json!([expected]), "heaps start_ms duration_ms")[0], ERROR_MS, "times");
        // TraceEvent's pause differs only for a collection that is announced as background but runs blocking.
        let is_background = expected["type"] == 1 && expected["traceevent_pause_ms"].is_null();
        assert_eq!(kinds[&gc.number].ends_with("background"), is_background, "GC {}", gc.number);
        assert_eq!(gc.has_all_joins, expected["joins_complete"] == true, "GC {}", gc.number);
        if gc.has_all_joins {
            assert_close(&per_heap(&joins, gc), &expected["per_heap"], ERROR_MS, &format!("GC {}", gc.number));
        }
    }
    if joins.obstacle().is_some() {
        return;
    }
    let worst = joins
        .worst_joins(10)
        .into_iter()
        .map(|it| json!([it.gc.number, it.thread.heap, it.stage.id, ms(it.stage.start), ms(it.stage.end)]));
    assert_close(
        &worst.collect(),
        &pick(&process["worst_joins"], "gc heap stage start_ms end_ms"),
        ERROR_MS,
        "worst joins",
    );
    assert_eq!(joins.has_switches(), !process["worst_stolen"].is_null());
    if joins.has_switches() {
        let thefts = joins.preemptions(joins.collections()).into_iter().map(|it| {
            let ([pid, name, tid], number) = (joins.preempted_by(&it), |id: &str| id.parse::<i64>().ok());
            let (start, length, switch) = (ms(it.range.start), ms(it.range.length()), it.switch);
            json!([
                it.at.gc.number,
                it.at.thread.heap,
                start,
                length,
                it.at.thread.tid,
                number(tid),
                switch.old_priority,
                switch.new_priority,
                number(pid),
                name,
                it.interrupted.name(),
                it.at.stage.id,
                switch.cpu
            ])
        });
        let keys = "gc heap start_ms duration_ms old_tid new_tid old_priority new_priority new_pid new_process prior_state stage processor";
        assert_close(&thefts.collect(), &pick(&process["worst_stolen"], keys), ERROR_MS, "stolen");
    }
}

/// In the layout of the expected files.
fn per_heap(joins: &Joins<'_>, gc: &Collection) -> Value {
    let chapters =
        joins.break_down(gc, Wanted { stages: true, phases: true, least_percent: 0.0, max_heaps: usize::MAX });
    let heap = |index: usize| {
        let rows = |names: Vec<Value>, is_wanted: fn(&&Chapter) -> bool| -> Value {
            let steps =
                chapters.iter().filter(is_wanted).flat_map(|chapter| &chapter.steps).map(|step| &step.heaps[index]);
            let times = steps.map(|it| {
                [it.start, it.start + it.times[0]].into_iter().chain(it.times[1..].to_vec()).map(|time| json!(ms(time)))
            });
            names
                .into_iter()
                .zip_eq(times)
                .map(|(name, times)| [name].into_iter().chain(times).collect::<Value>())
                .collect()
        };
        let [foreground, background] = [false, true].map(|kind| gc.threads_of(kind).get(index));
        let [foreground_ids, background_ids] =
            [foreground, background].map(|it| it.iter().flat_map(|it| &it.stages).map(|it| json!(it.id)).collect());
        json!({
            "heap": foreground.unwrap().heap,
            "foreground_tid": foreground.unwrap().tid,
            "background_tid": background.map(|it| it.tid),
            "foreground_stages": rows(foreground_ids, |it| it.phase.is_some()),
            "background_stages": rows(background_ids, |it| it.is_background),
            "phases": rows(gc.phases().iter().map(|(name, _)| json!(name)).collect(), |it| it.phase.is_none() && !it.is_background),
        })
    };
    (0..gc.threads_of(false).len()).map(heap).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn job_5_is_on_the_first_screen() {
    let case = Case::named("dotnet", "server8-cswitch");
    let answer = open_path(&case.inputs()[0]).answer();
    assert!(answer.findings()[0].contains("The longest pause takes 241.9 ms: GC 3"));
    answer.assert_finds("joins.slow_heap", json!({"number": 3, "heap": 0, "phase": "mark"}));
    assert_eq!(answer.block("joins.foreground")["lanes"][0]["name"], "▶ heap 0");
    assert!(answer.block("gc.pause_phases")["description"].as_str().unwrap().contains("overlap across heaps"));
    answer.assert_finds("joins.stolen_time", json!({"total": 171e6, "process": "scanner.exe", "by_process": 70.5e6}));
}
