//! Every case of the corpus's Ark and HotSpot folders.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use tracedrop_engine::Engine;

use crate::support::{Answer, Ask, Case, assert_close, list, open, open_path};

fn open_case(case: &Case) -> Engine {
    eprintln!("{}", case.name());
    if case.stem.is_dir() { open_path(&case.stem) } else { open(case.read(&format!("{}.log", case.name()))) }
}

fn milliseconds(nanoseconds: &Value) -> Value {
    nanoseconds.as_f64().map(|time| time / 1e6).into()
}

/// The corpus's summary of some rows.
fn summary<'a>(rows: impl IntoIterator<Item = &'a Value>) -> Value {
    let rows = rows.into_iter().collect_vec();
    let all = |column: &'static str| rows.iter().map(move |row| row[column].as_i64().unwrap());
    let [total, min, max] =
        [Some(all("total").sum()), all("min").min(), all("max").max()].map(|it| milliseconds(&it.into()));
    json!({"count": all("count").sum::<i64>(), "total_ms": total, "min_ms": min, "max_ms": max})
}

fn summaries(rows: &[Value], key: &str) -> Value {
    let groups = rows.iter().into_group_map_by(|row| row[key].as_str().unwrap());
    groups.into_iter().map(|(name, rows)| (name, summary(rows))).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn hotspot_and_its_neighbours() {
    for case in Case::all("hotspot-gc") {
        let (mut engine, expected) = (open_case(&case), &with_nested_pauses_once(case.expected.clone()));
        let answer = engine.answer();
        let (kinds, stalls) = (answer.rows("gc.by_kind"), answer.rows("gc.stalls"));
        // The corpus leaves out nested phases, and those of the debug level whose names it does not know.
        let mut phases = answer.rows("gc.phases");
        phases.retain(|row| row["depth"] == 0 || row["path"].as_str().unwrap().starts_with("Phase "));
        phases.retain(|row| {
            !["ClassLoaderData", "Report Object Count", "Trigger cleanups"].map(Value::from).contains(&row["name"])
        });
        let concurrent = answer.rows("gc.concurrent");
        let paused = answer.sum("gc.collections", "pause");
        let count = |table| answer.sum(table, "count");
        let forced = answer.rows("gc.collections").iter().filter(|row| row["cause"] == "forced").count();
        let found = json!({
            "pauses": summary(&kinds),
            "pauses_by_kind": summaries(&kinds, "kind"),
            "phases": summaries(&phases, "name"),
            "concurrent": summaries(&concurrent, "name"),
            "zgc_cycles": count("gc.cycles"),
            "allocation_stalls": summary(stalls.iter().filter(|row| row["name"] == "Allocation Stall")),
            "safepoints": summary(&answer.rows("gc.safepoints")),
            "span_s": answer.0["source"]["duration_ns"].as_f64().unwrap() / 1e9,
            "collections": answer.rows("gc.collections").len(),
            "forced": forced,
            "stw_total_ms": paused as f64 / 1e6,
            "concurrent_total_ms": summary(&concurrent)["total_ms"],
        });
        for (key, expected) in expected.as_object().unwrap() {
            match key.as_str() {
                "jdk" | "flags" | "independent" | "files_oldest_first" => {}
                "pause_list" => assert_close(&pause_list(&engine, expected), expected, 1e-6, key),
                "runs" => {
                    let run = |number| summary(&engine.choosing(&[("gc.run", number)]).rows("gc.by_kind"));
                    assert_close(&json!(["1", "2"].map(run)), expected, 1e-6, key);
                }
                _ => assert_close(&found[key], expected, 1e-6, key),
            }
        }
        assert_eq!(paused, answer.sum("gc.by_kind", "total"));
        assert_eq!(answer.problems().get("damaged"), None);
    }
}

/// The corpus counts a full collection inside a young one twice, as logged. The program stops once, for the young one.
fn with_nested_pauses_once(mut expected: Value) -> Value {
    let Some(mut pauses) = expected["pause_list"].as_array().cloned() else { return expected };
    let is = |pause: &Value, kind| pause[1].as_str().unwrap().starts_with(kind);
    let is_nested = |pair: &[Value]| {
        is(&pair[0], "Pause Full") && is(&pair[1], "Pause Young") && pair[1][0].as_i64() < pair[0][0].as_i64()
    };
    let Some(first) = pauses.windows(2).position(is_nested) else { return expected };
    let young = pauses.remove(first + 1);
    pauses[first] = json!([pauses[first][0], pauses[first][1], young[2], young[3], young[4]]);
    let row = |pause: &Value| {
        let (kind, time) =
            (pause[1].as_str().unwrap().split(" (").next(), (pause[2].as_f64().unwrap() * 1e6).round() as i64);
        json!({"kind": kind, "count": 1, "total": time, "min": time, "max": time})
    };
    let rows = pauses.iter().map(row).collect_vec();
    (expected["pauses"], expected["pauses_by_kind"]) = (summary(&rows), summaries(&rows, "kind"));
    expected["pause_list"] = pauses.into();
    with_nested_pauses_once(expected)
}

/// Ends are compared where the corpus has them, and in the first run alone, since later ones are moved.
fn pause_list(engine: &Engine, expected: &Value) -> Value {
    let trace = engine.trace();
    let pauses = trace.gc.iter().flat_map(|run| run.pauses().map(move |(_, pause)| (run, pause)));
    let rows = pauses.enumerate().map(|(index, (run, pause))| {
        let sizes =
            [pause.heap.before, pause.heap.after, pause.heap.capacity].map(|size| size.get().map(|it| it >> 20));
        let end = (pause.range().end + trace.sources[run.source.index()].origin).as_seconds();
        let end = if expected[index][4].is_null() || run.follows { expected[index][4].clone() } else { end.into() };
        json!([
            pause.number,
            &trace.names[pause.label.name],
            pause.duration.0 as f64 / 1e6,
            sizes[0].map(|_| sizes),
            end
        ])
    });
    rows.collect()
}

#[test]
#[ignore = "needs the corpus"]
fn job_5_is_on_the_first_screen() {
    let case = Case::named("hotspot-gc", "jdk17-g1-rotated");
    let answer = open_case(&case).answer();
    assert_eq!(answer.cells("summary.figures", "count max"), json!([[79, 156_305_000]]));
    assert!(answer.findings()[0].contains("The longest pause takes 156.3 ms: GC 61"));
    answer.assert_finds("gc.off_cpu", json!({"elapsed": 1.65e9, "cpu": 240_000_000}));
}

fn ark_phases(answer: &Answer) -> Value {
    let (overall, by_mode) = (answer.rows("gc.phases"), answer.rows("gc.phases_by_mode"));
    let sum = |rows: &[&Value], column| rows.iter().map(|row| row[column].as_i64().unwrap()).sum::<i64>();
    let phase = |(name, rows): (&str, Vec<&Value>)| {
        let mut modes = BTreeMap::from([("none".to_owned(), sum(&rows, "count"))]);
        for row in by_mode.iter().filter(|row| row["name"] == name) {
            *modes.entry(row["mode"].as_str().unwrap().to_uppercase()).or_default() += sum(&[row], "count");
            *modes.get_mut("none").unwrap() -= sum(&[row], "count");
        }
        modes.retain(|_, count| *count > 0);
        let [cpu, elapsed] = ["cpu_total", "total"].map(|column| sum(&rows, column) as f64 / 1e6);
        (
            name.to_owned(),
            json!({"count": sum(&rows, "count"), "first_total_ms": cpu, "second_total_ms": elapsed, "count_by_mode": modes}),
        )
    };
    overall.iter().into_group_map_by(|row| row["name"].as_str().unwrap()).into_iter().map(phase).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn ark() {
    for case in Case::all("ark-gc") {
        let (answer, expected) = (open_case(&case).answer(), &case.expected);
        let rows = answer.rows("gc.collections");
        assert_eq!(rows.len(), expected["collection_count"]);
        assert_close(
            &milliseconds(&answer.sum("gc.collections", "pause").into()),
            &expected["pause_total_ms"],
            1e-6,
            "pauses",
        );
        assert_close(&ark_phases(&answer), &expected["phases"], 1e-6, "phases");
        for ((row, it), ordinal) in rows.iter().zip(list(&expected["collections"])).zip(1..) {
            let paused: f64 = it["pauses_ms"].as_object().unwrap().values().map(|it| it.as_f64().unwrap()).sum();
            let before = it["used_bytes"].as_i64().unwrap() + it["freed_bytes"].as_i64().unwrap();
            let (number, kind) = (it["n"].as_i64().unwrap_or(ordinal), it["mode"].as_str().unwrap_or("GC"));
            let sizes = ["heap_before", "heap_after", "heap_capacity"].map(|column| &row[column]);
            assert_close(
                &json!([row["number"], row["kind"], row["cause"], milliseconds(&row["pause"]), sizes]),
                &json!([number, kind, it["cause"], paused, [before, it["used_bytes"], it["limit_bytes"]]]),
                1e-6,
                "collection",
            );
        }
    }
}
