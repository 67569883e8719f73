//! The shared corpus's inputs with reported traits and with producers' oddities, through the built command.

mod support;

use std::path::Path;

use serde_json::{Value, json};
use support::{command, corpus, run};

const MS: i64 = 1_000_000;

struct Report(Value);

impl Report {
    fn of(path: &Path) -> Report {
        let (status, out, errors) = run(command("report --format json").arg(path));
        assert_eq!(status, 0, "{}: {errors}", path.display());
        Report(serde_json::from_str(&out).unwrap())
    }

    /// A table's rows, as objects by column id.
    fn rows(&self, id: &str) -> Vec<Value> {
        let list = |value: &Value| value.as_array().unwrap().clone();
        let mut blocks = list(&self.0["sections"]).into_iter().flat_map(|section| list(&section["blocks"]));
        let table = blocks.find(|block| block["id"] == id).unwrap_or_else(|| panic!("the report has no {id}"));
        let ids: Vec<_> = list(&table["columns"]).iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect();
        list(&table["rows"]).iter().map(|row| ids.iter().cloned().zip(list(row)).collect()).collect()
    }

    fn cells(&self, id: &str, columns: &str) -> Value {
        self.rows(id)
            .iter()
            .map(|row| columns.split(' ').map(|column| row[column].clone()).collect::<Value>())
            .collect()
    }

    fn losses(&self) -> Vec<&str> {
        let problems = self.0["source"]["problems"].as_array().unwrap().iter();
        problems.filter(|it| it["severity"] == "lost").map(|it| it["kind"].as_str().unwrap()).collect()
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_reported_case_holds() {
    let folder = corpus("reported");
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    for case in cases {
        let text = |key: &str| case[key].as_str().unwrap();
        let mut rows = Report::of(&folder.join(text("input"))).rows(text("table"));
        rows.retain(|row| case["where"].as_object().into_iter().flatten().all(|(key, value)| row[key] == *value));
        let values = rows.iter().map(|row| row[text("column")].as_f64().unwrap());
        let found = if text("check") == "count" { rows.len() as f64 } else { values.sum() };
        let (want, within) = (case["want"].as_f64().unwrap(), case["within"].as_f64().unwrap());
        assert!((found - want).abs() <= want * within, "{case}: found {found}");
        assert!(text("check") != "value" || rows.len() == 1, "{case}: {} rows", rows.len());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_row_of_the_producers_oddities_holds() {
    let folder = corpus("spec");
    let markers = |file| {
        [
            (file, "spans.by_name", "name total", json!([["frame", 5 * MS]])),
            (file, "spans.async", "name total", json!([["decode", 500 * MS]])),
            (file, "spans.instants", "name", json!([["cache miss"], ["tap"]])),
            (file, "counters.by_series", "last", json!([[5.0]])),
        ]
    };
    let rows = [
        ("node-26-incremental.log", "gc.summary", "count total max", json!([[4, 100 * MS, 90 * MS]])),
        ("node-last-few-gcs.log", "gc.collections", "run pause", json!([[1, 10 * MS], [1, 200 * MS], [1, 300 * MS]])),
        ("go-leak-check.log", "gc.summary", "count total", json!([[6, 4_400_000]])),
        ("hotspot-async-dropped.log", "gc.summary", "count", json!([[2]])),
        ("hotspot-async-dropped.log", "problems.all", "count", json!([[40]])),
        ("zgc-sub-pause.log", "gc.summary", "count total", json!([[3, 500_000]])),
        ("bazel-queued.json", "bazel.critical_path", "duration queued", json!([[2000 * MS, 1000 * MS]])),
        ("bazel-queued.json", "bazel.mnemonics", "running queued", json!([[2000 * MS, 1000 * MS]])),
        ("bazel-stopped-early.json", "bazel.phases", "duration", json!([[10 * MS], [5000 * MS]])),
        ("async-scope.json", "spans.async", "name count min max", json!([["load", 2, MS, MS]])),
        ("atrace-compressed.ctrace", "spans.by_name", "name total", json!([["frame", 5 * MS]])),
        ("atrace-event-zero.txt", "spans.by_name", "name total", json!([["frame", 5 * MS]])),
        (
            "perfetto-same-name-counters.pftrace",
            "counters.by_series",
            "min max",
            json!([[10.0, 10.0], [1000.0, 1000.0]]),
        ),
        ("perfetto-extra-counters.pftrace", "spans.by_name", "name total", json!([["work", 10 * MS]])),
        ("perfetto-extra-counters.pftrace", "counters.by_series", "min last", json!([[10.0, 30.0], [0.5, 1.5]])),
        ("perfetto-buffer-full.pftrace", "spans.by_name", "name total", json!([["work", 10 * MS]])),
        ("trace-cmd-ts-diff.txt", "io.by_thread", "read written", json!([[512, 512]])),
        ("trace-cmd-instance.txt", "io.by_thread", "name", json!([["dd"]])),
        ("tracefs-exit-both.txt", "io.by_thread", "read", json!([[512]])),
        (
            "strace-arg-names.strace",
            "io.files",
            "name read written",
            json!([["/data/in.bin", 1050, 0], ["/data/out.bin", 0, 650]]),
        ),
        ("strace-yy-eventfd.strace", "io.files", "name", json!([])),
        ("strace-verbose-constants.strace", "io.files", "name written", json!([["out.bin", 700]])),
        ("strace-secontext.strace", "io.files", "name read", json!([["/data/in.bin", 1000]])),
        ("strace-unnamed-errno.strace", "io.failures", "error", json!([["errno 600"]])),
        ("zip-deflate64.zip", "gc.summary", "count total", json!([[4, 400_000]])),
    ];
    let rows = rows.into_iter().chain(markers("atrace-tracks.txt")).chain(markers("perfetto-atrace-tracks.pftrace"));
    for (file, table, columns, expected) in rows {
        let report = Report::of(&folder.join(file));
        assert_eq!(report.cells(table, columns), expected, "{file}");
        // The log in the zip file has Go's collections 1 and 3, and lacks collection 2.
        let reports_loss =
            ["zip-deflate64.zip", "hotspot-async-dropped.log", "perfetto-buffer-full.pftrace"].contains(&file);
        assert_eq!(!report.losses().is_empty(), reports_loss, "{file}: {:?}", report.losses());
    }

    let report = |file: &str| Report::of(&folder.join(file));
    assert!(report("zip-stored-damaged.zip").losses().contains(&"damaged"));
    let clocks = report("perfetto-ftrace-clock.pftrace");
    assert_eq!(clocks.0["source"]["duration_ns"], 10 * MS);
    let threads = report("perf-exited-thread.txt").rows("cpu.by_thread");
    let first = threads.iter().find(|row| row["tid"] == 1).unwrap();
    assert_eq!([&first["name"], &first["running"]], [&json!("systemd"), &json!(20 * MS)]);
    let others = report("strace-yy-eventfd.strace").cells("io.other_descriptors", "read written");
    assert!(others.as_array().unwrap().len() == 2 && others.as_array().unwrap().contains(&json!([8, 16])), "{others}");
    let namespaces = report("strace-pidns.strace");
    let spans = namespaces.rows("spans.by_name");
    assert_eq!(spans.iter().map(|row| row["count"].as_i64().unwrap()).sum::<i64>(), 4);
    assert_eq!([&spans[0]["name"], &spans[0]["total"]], [&json!("clone"), &json!(50 * MS)]);
    assert!(namespaces.rows("threads.busy").iter().any(|row| row["tid"] == 501 && row["name"] == "job"));
}
