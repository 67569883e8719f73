//! Every case of the corpus's CLOG2 folder, as the binary file and as `clog2_print`'s text.

use serde_json::{Value, json};

use crate::support::{Ask, Case, assert_close, list, open};

fn check(bytes: &[u8], expected: &Value, error_in_seconds: f64) {
    let mut engine = open(bytes);
    let (answer, seconds) = (engine.answer(), |time: &Value| json!(time.as_f64().unwrap() / 1e9));
    let records: u64 = expected["records"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    let (source, log) = (engine.source(), &engine.trace().mpi[0]);
    let origin: i64 = source.origin_ns.parse().unwrap();
    let ends = [origin, origin + source.duration_ns].map(|time| seconds(&time.into()));
    assert_close(&json!(ends), &json!([expected["min_ts"], expected["max_ts"]]), error_in_seconds, "extent");

    let (states, by_rank) = (answer.rows("spans.by_name"), answer.rows("mpi.by_rank"));
    assert_eq!(states.len(), expected["states"].as_object().unwrap().len());
    for state in &states {
        let (name, count) = (state["name"].as_str().unwrap(), state["count"].as_f64().unwrap());
        let it = &expected["states"][name];
        let ranks =
            by_rank.iter().filter(|row| row["name"] == name).map(|row| (row["rank"].to_string(), row["count"].clone()));
        assert_eq!((&state["count"], &ranks.collect()), (&it["count"], &it["count_by_world_rank"]), "{name}");
        assert_close(&seconds(&state["total"]), &it["total_s"], error_in_seconds * count, name);
        assert_close(
            &json!([seconds(&state["min"]), seconds(&state["max"])]),
            &json!([it["min_s"], it["max_s"]]),
            error_in_seconds,
            name,
        );
    }

    let counts = |table, key: &str| -> Value {
        let rows = answer.rows(table).into_iter();
        rows.map(|row| (row[key].to_string().trim_matches('"').to_owned(), row["count"].clone())).collect()
    };
    let defined = log.states.iter().map(|&state| &engine.trace().names[state]);
    let mut unused: Vec<_> = defined.filter(|&name| states.iter().all(|state| state["name"] != name)).collect();
    unused.sort_unstable();
    let mut sends = answer.rows("mpi.messages");
    sends.sort_by_key(|row| (row["sender"].as_i64(), row["receiver"].as_i64()));
    let send = |row: &Value| json!({"src": row["sender"], "dst": row["receiver"], "count": row["count"], "bytes": row["bytes"]});
    let problems = &engine.trace().problems;
    let found = json!({
        "world_size": log.ranks,
        "complete": problems.count("truncated") == 0,
        "defined_but_no_interval": unused,
        "solo_events": counts("mpi.solo_events", "name"),
        "undefined_event_ids": counts("mpi.undefined", "id"),
        "stops_without_start": problems.count("unmatched_end"),
        "starts_without_stop": problems.count("unfinished"),
        "sends": sends.iter().map(send).collect::<Value>(),
        "receives": log.receives,
    });
    found.as_object().unwrap().iter().for_each(|(key, found)| assert_eq!(found, &expected[key], "{key}"));
    assert_eq!((source.events, problems.count("damaged") + problems.count("other_output")), (records, 0));
}

#[test]
#[ignore = "needs the corpus"]
fn every_log_in_both_forms() {
    for case in Case::all("clog2") {
        eprintln!("{}", case.name());
        check(&case.read(&format!("{}.clog2", case.name())), &case.expected, 1.001e-9);
        if case.expected["complete"] == true {
            check(&case.read(&format!("{}.expected.txt", case.name())), &case.expected, 1.001e-6);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn job_6_finds_no_straggler_in_the_swift_t_run() {
    let case = Case::named("clog2", "public-swift-t-adlb");
    let answer = open(case.read("public-swift-t-adlb.clog2")).answer();
    assert_eq!(answer.0["sections"][1]["id"], "mpi");
    assert!(answer.findings()[0].contains("No rank holds the job up"));
    assert!(list(&answer.0["findings"]).iter().all(|finding| finding["tone"] == "plain"));
    assert!(!answer.findings().concat().contains("ADLB_wkr_get"));
}
