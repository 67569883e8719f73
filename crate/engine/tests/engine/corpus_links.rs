//! Every case of the corpus's links gives its expected figures, and a verdict that agrees with its answer.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tracedrop_engine::Engine;

use crate::support::{Answer, Ask, corpus, list, open_path};

/// Each case's rule, and words that its verdict must hold.
const VERDICTS: &str = "\
    android-sched | cpu.healthy | no single wait is over 6.13 ms
    cargo-2020 | build.long_step | openssl-sys v0.9.58 custom-build (run)” takes 34.4 s
    cargo-workspace | build.long_step | codec_sys v0.1.0 build-script (run)” takes 12.0 s
    go-build | path.bound | 3.01 s of the 3.98 s critical path
    jaeger-hotrod | requests.largest_part | SQL SELECT” is 306 ms
    ninja-codegen | build.long_step | “gen/tables.c” takes 3.51 s of the
    ninja-recompacted | build.healthy | 14 steps
    ninja-three-builds | build.long_step | “obj/tables.o” takes 7.86 s
    otlp-search | requests.healthy | shard-c
    otlp-shop | requests.slow_attribute | cache.hit = false
    pytorch-alexnet-cuda | pytorch.warm_up | cudaDeviceGetStreamPriorityRange
    pytorch-nccl | gpu.communication | takes 396 ms of 1.22 s
    pytorch-straggler | pytorch.straggler | Data loading
    sched-starved | cpu.run_queue | 385 ms of that thread's 1.19 s
    sched-starved-compact | cpu.run_queue | 385 ms of that thread's 1.19 s
    tempo-checkout | requests.healthy | rates
    tiny-flows | path.bound | “resize” is 45.0 ms
    tiny-flows-proto | path.bound | “work” is 27.0 ms
    tiny-jaeger-edges | requests.healthy | “api: handle” is 45.0 ms
    tiny-otlp-spellings | requests.healthy | “db: read” is 26.0 ms
    tiny-request | requests.healthy | query” is 30.0 ms
    tiny-request-proto | requests.healthy | query” is 30.0 ms
    zipkin-search | requests.healthy | shard-c
    zipkin-skew | requests.healthy | async
    zipkin-yelp | requests.healthy | api proxy";

/// A column by another column, as an object.
fn by(answer: &Answer, table: &str, key: impl Fn(&Value) -> String, column: &str) -> BTreeMap<String, Value> {
    answer.rows(table).iter().map(|row| (key(row), row[column].clone())).collect()
}

fn name(row: &Value) -> String {
    row["name"].as_str().unwrap().to_owned()
}

/// Collects the differences, so that one run shows them all.
struct Check<'a> {
    case: &'a str,
    faults: &'a mut Vec<String>,
}

impl Check<'_> {
    fn equal(&mut self, what: &str, found: impl serde::Serialize, expected: &Value) {
        if !expected.is_null() && json!(found) != *expected {
            self.faults.push(format!("{}: {what} is {}, not {expected}", self.case, json!(found)));
        }
    }

    /// The expected object holds only the largest entries.
    fn among(&mut self, what: &str, found: impl FnOnce() -> BTreeMap<String, Value>, expected: &Value) {
        let Some(expected) = expected.as_object().filter(|it| !it.is_empty()) else { return };
        let found = found();
        expected.iter().for_each(|(key, value)| self.equal(&format!("{what} of {key}"), found.get(key), value));
    }

    fn links_and_path(&mut self, engine: &mut Engine, answer: &Answer, expected: &Value) {
        let extra = &expected["extra"];
        if answer.blocks().any(|block| block["id"] == "links.by_kind") {
            let kinds = by(answer, "links.by_kind", |row| row["kind"].as_str().unwrap().to_owned(), "count");
            self.equal("links by kind", kinds, &extra["links_by_kind"]);
            self.equal("links", answer.sum("links.by_kind", "count"), &expected["links"]);
        } else {
            self.equal("links", 0, &expected["links"]);
        }
        if let Some(path) = expected["critical_path"].as_object() {
            let of = extra["path_of"]["tid"].as_i64().map_or(String::new(), |tid| format!("thread:{tid}"));
            let answer = engine.choosing(&[("path.of", &of)]);
            let rows = answer
                .rows("path.by_name")
                .into_iter()
                .take(20)
                .map(|row| json!({"name": row["name"], "ns": row["time"]}));
            self.equal("the path", rows.collect::<Vec<_>>(), &path["by_name"]);
            self.equal("the path's length", answer.sum("path.by_name", "time"), &path["length_ns"]);
        }
        let kinds = "duplicates duplicate_span orphans orphan_span dangling dangling_link shifted skewed_span clipped \
                     clipped_span outside outside_span cut truncated no_span flow_no_span no_start flow_no_start";
        for pair in kinds.split(' ').collect::<Vec<_>>().chunks(2).filter(|_| extra["problems"].is_object()) {
            self.equal(
                pair[0],
                engine.trace().problems.count(pair[1]),
                extra["problems"].get(pair[0]).unwrap_or(&json!(0)),
            );
        }
        let pair = |row: &Value| format!("{} -> {}", row["source"].as_str().unwrap(), row["target"].as_str().unwrap());
        self.among("links", || by(answer, "links.by_pair", pair, "count"), &extra["links_by_pair"]);
        self.among("the wait", || by(answer, "links.waits", name, "total"), &extra["wait_ns_by_target"]);
    }

    fn requests(&mut self, answer: &Answer, extra: &Value) {
        self.equal("requests", by(answer, "requests.by_endpoint", name, "count"), &extra["requests_by_root"]);
        let first = &answer.rows("requests.by_endpoint")[0];
        self.equal("the root", &first["name"], &extra["root"]);
        self.equal("failed requests", &first["failed"], &extra["failed_requests"]);
        self.equal("origins", by(answer, "requests.errors", name, "count"), &extra["error_origins"]);
        let mut repeats = answer.rows("requests.repeats");
        for row in repeats.iter_mut().map(|row| row.as_object_mut().unwrap()) {
            let time = row.remove("time").unwrap();
            row.insert("ns".to_owned(), time);
        }
        self.equal("repeats", repeats, &extra["repeats"]);
        self.among("the excess", || by(answer, "requests.slow", name, "excess"), &extra["slow"]["excess_ns_by_name"]);
        if extra["slow"].is_object() {
            self.equal("attributes", answer.rows("requests.attributes"), &extra["slow"]["attributes"]);
        }
    }

    fn build(&mut self, engine: &Engine, answer: &Answer, extra: &Value) {
        self.equal(
            "wall and work",
            answer.cells("build.totals", "wall work"),
            &json!([[extra["wall_ns"], extra["work_ns"]]]),
        );
        self.equal("the chain", answer.rows("build.chain").iter().map(name).collect::<Vec<_>>(), &extra["chain"]);
        self.equal(
            "builds",
            engine.trace().builds.iter().map(|it| it.steps.len()).collect::<Vec<_>>(),
            &extra["steps_by_build"],
        );
        for (output, expected) in extra["weighted_ns_by_output"].as_object().unwrap() {
            let rows = answer.rows("build.steps").into_iter().filter(|row| row["name"] == **output);
            let error = rows.map(|row| row["weighted"].as_i64().unwrap()).sum::<i64>() - expected.as_i64().unwrap();
            self.equal(&format!("the weighted time of {output} is right"), error.abs() <= 1, &json!(true));
        }
    }

    fn gpu(&mut self, answer: &Answer, extra: &Value) {
        let devices = answer.rows("gpu.summary");
        for (column, key) in [
            ("busy", "busy"),
            ("idle", "idle"),
            ("compute", "compute"),
            ("communication", "comm"),
            ("overlap", "overlap"),
        ] {
            self.equal(column, &devices[0][column], &extra[format!("gpu_{key}_ns")]);
            let of_rank = || by(answer, "gpu.summary", |row| name(row).replace("Rank ", ""), column);
            self.among(column, of_rank, &extra[format!("gpu_{key}_ns_by_rank")]);
        }
        let waits = || by(answer, "gpu.summary", |row| name(row).replace("Rank ", ""), "waited");
        self.among("the wait", waits, &extra["comm_wait_ns_by_rank"]);
        self.among("GPU time", || by(answer, "gpu.by_operator", name, "time"), &extra["gpu_ns_by_operator"]);
        self.among(
            "outer GPU time",
            || by(answer, "gpu.by_outer_operator", name, "time"),
            &extra["gpu_ns_by_outer_operator"],
        );
        let reasons = |row: Value| {
            (
                row["stream"].to_string(),
                json!({"host_wait": row["host_wait"], "kernel_wait": row["kernel_wait"], "other": row["other"]}),
            )
        };
        self.among(
            "idle time",
            || answer.rows("gpu.idle").into_iter().map(reasons).collect(),
            &extra["gpu_idle_ns_by_stream"],
        );
    }

    fn scheduler(&mut self, answer: &Answer, extra: &Value) {
        let tid = |row: &Value| row["tid"].to_string();
        self.equal("woken time", answer.sum("cpu.run_queue", "woken"), &extra["woken_ns"]);
        self.equal("wake-ups", answer.sum("cpu.wakers", "count"), &extra["wakeups"]);
        self.among("woken time", || by(answer, "cpu.by_thread", tid, "woken"), &extra["woken_ns_by_thread"]);
        let pair = |row: &Value| format!("{} -> {}", row["waker_tid"], row["tid"]);
        self.among("wake-ups", || by(answer, "cpu.wakers", pair, "count"), &extra["wakes_by_pair"]);
        let longest = by(answer, "cpu.run_queue", tid, "max");
        self.equal("the longest wait", longest.get(&tid(&extra["longest_woken"])), &extra["longest_woken"]["ns"]);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_case_gives_its_expected_figures_and_verdict() {
    let (folder, mut faults, mut count) = (corpus("links"), Vec::new(), 0);
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Some(case) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".expected.json") else { continue };
        let expected: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let (mut engine, extra) = (open_path(&folder.join(expected["input"].as_str().unwrap())), &expected["extra"]);
        let (answer, mut check) = (engine.answer(), Check { case, faults: &mut faults });
        check.links_and_path(&mut engine, &answer, &expected);
        match () {
            () if extra["root"].is_string() => check.requests(&answer, extra),
            () if extra["chain"].is_array() => check.build(&engine, &answer, extra),
            () if extra["links_by_kind"]["launch"].is_number() => check.gpu(&answer, extra),
            () if extra["wake_event"].is_string() => check.scheduler(&answer, extra),
            () => {}
        }
        // The stages of an old async span are instants here, while the expected count leaves them out.
        if !extra["wake_event"].is_string() && extra["old_async"].is_null() {
            let trace = engine.trace();
            check.equal("spans", trace.spans.len() + trace.instants.len() + trace.unfinished.len(), &expected["spans"]);
        }
        for line in
            VERDICTS.lines().map(|line| line.trim().split(" | ").collect::<Vec<_>>()).filter(|line| line[0] == case)
        {
            let verdict = answer.verdict();
            if verdict["rule"] != line[1] || !verdict["text"].as_str().unwrap().contains(line[2]) {
                faults.push(format!("{case}: the verdict is {}: {}", verdict["rule"], verdict["text"]));
            }
        }
        count += usize::from(!list(&answer.0["findings"]).is_empty());
    }
    assert!(faults.is_empty() && count >= 29, "{count} cases\n{}", faults.join("\n"));
}
