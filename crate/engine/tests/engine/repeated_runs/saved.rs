//! A saved report stands in for its run.

use serde_json::json;
use tracedrop_engine::ReportForm;
use tracedrop_report::{Query, Range};

use super::{Files, folder, judged, program, try_side};
use crate::support::{fixture, list, open, project_root, query, try_open};

fn alone(bytes: Vec<u8>) -> Files {
    vec![("run".to_owned(), bytes)]
}

pub fn saved(trace: &[u8], query: &Query) -> Vec<u8> {
    ReportForm::Json.write(&open(trace).report(query)).unwrap()
}

#[test]
fn every_sample_is_unchanged_against_its_own_report() {
    let mut count = 0;
    for path in project_root().join("www/samples").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let trace = std::fs::read(&path).unwrap();
        if try_open(&[("run", &trace)]).is_err() {
            continue;
        }
        let report = saved(&trace, &query(&[("gc.run", "all")]));
        let (answer, status) = judged(&alone(report), &alone(trace), &[]);
        for table in answer.blocks().filter(|block| block["kind"] == "table") {
            let is_change = |column: &serde_json::Value| column["id"].as_str().unwrap().ends_with("change");
            let column = list(&table["columns"]).iter().position(is_change).unwrap();
            let changed = list(&table["rows"]).iter().find(|row| row[column] != 0);
            assert_eq!(changed, None, "{} of {}", table["id"], path.display());
            count += list(&table["rows"]).len();
        }
        assert!(status.0 == 0 || answer.0["source"]["is_profile"] == true, "{}: {status:?}", path.display());
    }
    assert!(count > 1000, "{count}");
}

#[test]
fn reports_of_version_1_stand_in_too() {
    let (answer, status) = judged(&alone(fixture("version-1/build.json")), &alone(fixture("build-slower.json")), &[]);
    let expected = json!([["Wall time", 10e9 as i64, 12e9 as i64], ["Work time", 12.5e9 as i64, 14.5e9 as i64]]);
    assert_eq!((answer.cells("compare.totals", "name before after"), status.0), (expected, 3));
    assert_eq!(answer.cells("compare.by_name", "name self_change")[0], json!(["Link ü", 2_000_000_000]));

    let (answer, _) = judged(&alone(fixture("version-1/hotspot.json")), &alone(fixture("hotspot.log")), &[]);
    assert_eq!(answer.cells("compare.totals", "name before change")[1], json!(["Pause time", 500_000_000, 0]));
}

#[test]
fn a_folder_of_reports_gives_what_its_traces_give() {
    let (base, after) = (program(6, [1.0; 3], 1), folder("new", program(6, [1.0, 1.3, 1.0], 2)));
    let reports = folder("base", base.iter().map(|trace| saved(trace, &Query::default())));
    let [of_reports, of_traces] = [reports, folder("base", base)].map(|before| judged(&before, &after, &[]));
    assert_eq!((of_reports.0.tables(), of_reports.1), (of_traces.0.tables(), of_traces.1));
}

#[test]
fn a_report_of_something_other_than_the_whole_run_is_refused() {
    let (trace, kept) = (fixture("build.json"), [("spans.keep", "Link")]);
    let refusal = |report, choices| try_side(&alone(report), None, choices).err().unwrap_or_default();
    let part = Query { range: Some(Range { from_ns: 0, to_ns: 1_000_000 }), ..Query::default() };
    assert!(refusal(saved(&trace, &part), &[]).contains("without a range"));
    assert!(refusal(saved(&trace, &query(&kept)), &[]).contains("other filters"));
    assert!(refusal(saved(&trace, &Query::default()), &kept).contains("other filters"));
    assert!(refusal(fixture("version-1/comparison.json"), &[]).contains("saved comparison"));
    assert_eq!(refusal(saved(&trace, &query(&kept)), &kept), "");
}

#[test]
fn a_crash_fails_against_a_saved_baseline() {
    let events = |end| format!(r#"[{{"ph":"B","name":"main","ts":0}},{{"ph":"X","name":"a","ts":0,"dur":90}}{end}]"#);
    let (whole, crashed) = (events(r#",{"ph":"E","name":"main","ts":100}"#), events(""));
    assert_eq!(judged(&alone(saved(whole.as_bytes(), &Query::default())), &alone(crashed.clone().into()), &[]).1.0, 1);
    assert_eq!(judged(&alone(whole.into()), &alone(saved(crashed.as_bytes(), &Query::default())), &[]).1.0, 1);
}
