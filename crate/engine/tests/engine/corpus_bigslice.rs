//! The bigslice corpus, against slicetrace's own reports.

use serde_json::{Value, json};

use crate::support::{Ask, Case, list, try_open};

#[test]
#[ignore = "needs the corpus"]
fn every_report_is_slicetraces_byte_for_byte_and_the_tables_have_its_figures() {
    for case in Case::all("bigslice").iter().filter(|case| !case.name().starts_with("bad-")) {
        let expected = case.read(&format!("{}.expected.txt", case.name()));
        let mut engine = match try_open(&[("trace", &case.read(case.expected["file"].as_str().unwrap()))]) {
            Err(error) if error.is_empty_trace() && expected.is_empty() => continue,
            opened => opened.unwrap(),
        };
        assert_eq!(tracedrop_compat::slicetrace(engine.analyzer()), expected, "{}", case.name());

        let (answer, invocations) = (engine.answer(), list(&case.expected["invocations"]));
        if invocations.is_empty() {
            continue;
        }
        // slicetrace drops the tasks of an invocation that has no event. The tables keep them.
        let known = |table, columns: &str| -> Value {
            let is_known = |row: &&Value| invocations.iter().any(|each| each["index"] == row[0]);
            let rows = answer.cells(&format!("bigslice.{table}"), &format!("invocation {columns}"));
            list(&rows).iter().filter(is_known).cloned().collect()
        };
        let expected = |keys: &str| -> Value {
            let row = |invocation: &Value, op: &Value| -> Value {
                [&invocation["index"]].into_iter().chain(keys.split(' ').map(|key| &op[key])).cloned().collect()
            };
            invocations.iter().flat_map(|each| list(&each["ops"]).iter().map(move |op| row(each, op))).collect()
        };
        for (table, columns, keys) in [
            ("slices", "op shards attempts failed start duration", "op shards attempts failed start_ns duration_ns"),
            ("io", "op total read write", "op total_ns read_ns write_ns"),
            ("quartiles", "op min q1 median q3 max", "op min_ns q1_ns q2_ns q3_ns max_ns"),
        ] {
            assert_eq!(known(table, columns), expected(keys), "{} {table}", case.name());
        }
        let locations: Value = invocations.iter().map(|each| json!([each["index"], each["location"]])).collect();
        assert_eq!(known("invocations", "location"), locations);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn files_that_slicetrace_refuses_print_what_they_can() {
    for (name, problem) in [
        ("bad-bare-array", None),
        ("bad-fractional-ts", None),
        ("bad-no-location", Some("bigslice_no_location")),
        ("bad-shard-count", Some("bigslice_shard_count")),
        ("bad-truncated", Some("truncated")),
    ] {
        let case = Case::named("bigslice", name);
        let engine = case.open();
        assert!(
            String::from_utf8(tracedrop_compat::slicetrace(engine.analyzer()))
                .unwrap()
                .contains("# inv1:task:quartile"),
            "{name}"
        );
        assert_eq!(engine.source().problems.first().map(|problem| problem.kind.as_str()), problem, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn long_tails_are_named_and_an_even_job_raises_no_alarm() {
    let uneven = Case::named("bigslice", "syn-multi-hour");
    let answer = uneven.open().answer();
    let seconds = |op: &str, column: &str| {
        let rows = answer.rows("bigslice.tails");
        (rows.iter().find(|row| row["op"] == op).unwrap()[column].as_f64().unwrap() / 1e9).round()
    };
    assert_eq!([seconds("reader_map", "t90"), seconds("reader_map", "t100")], [5974.0, 9273.0]);
    assert_eq!([seconds("cogroup_flatmap", "tail"), seconds("map_filter", "tail")], [4982.0, 7132.0]);
    for op in ["reader_map", "cogroup_flatmap", "map_filter"] {
        let is_tail_of_op =
            |it: &Value| it["rule"] == "bigslice.long_tail" && it["figures"]["name"].as_str().unwrap().ends_with(op);
        assert!(list(&answer.0["findings"]).iter().any(is_tail_of_op), "{op}");
    }

    let even = Case::named("bigslice", "real-150-shards").open().answer();
    assert!(!even.rules().contains(&"bigslice.long_tail"));
}
