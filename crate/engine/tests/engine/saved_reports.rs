//! A report that was saved as JSON opens again, and is the same.

use serde_json::{Value, json};
use tracedrop_engine::runs::compare_sides;
use tracedrop_engine::{Engine, Opened, ReportForm};
use tracedrop_report::{Query, Report};

use crate::support::{LINE_LOGS, fixture, fixture_text, gzip, open, project_root, try_open};

fn reopen(json: &[u8]) -> Result<Report, String> {
    let mut loader = Engine::loader();
    loader.read("saved", &mut &*json);
    match Opened::new(loader).map_err(|error| error.to_string())? {
        Opened::Saved(report) => Ok(*report),
        Opened::Trace(_) => panic!("it was taken for a trace"),
    }
}

fn assert_survives(report: &Report, name: &str) {
    let json = ReportForm::Json.write(report).unwrap();
    let reopened = reopen(&json).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(ReportForm::Json.write(&reopened).unwrap() == json, "{name}");
    assert!(ReportForm::Html.write(&reopened).unwrap() == ReportForm::Html.write(report).unwrap(), "{name}");
}

#[test]
fn every_section_of_every_fixture_and_sample_is_the_same_to_the_byte() {
    let files = ["tests/fixtures", "www/samples"].map(|folder| project_root().join(folder).read_dir().unwrap());
    let mut count = 0;
    for path in files.into_iter().flatten().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let Ok(mut engine) = try_open(&[("trace", &std::fs::read(&path).unwrap())]) else { continue };
        assert_survives(&engine.report_of(&Query::default(), &engine.section_ids()), &path.to_string_lossy());
        count += 1;
    }
    assert!(count > LINE_LOGS.len());
}

#[test]
fn a_comparison_is_the_same_too() {
    let (before, after) = (open(fixture("build.json")), open(fixture("build-slower.json")));
    assert_survives(&compare_sides([&mut before.into(), &mut after.into()], &Query::default()).0, "a comparison");
}

/// Fields may be added, but none may be lost or changed.
fn assert_holds(found: &Value, stored: &Value, path: &str) {
    match (found, stored) {
        (Value::Object(found), Value::Object(stored)) => stored.iter().for_each(|(key, stored)| {
            assert_holds(
                found.get(key).unwrap_or_else(|| panic!("{path}.{key} is lost")),
                stored,
                &format!("{path}.{key}"),
            )
        }),
        (Value::Array(found), Value::Array(stored)) if found.len() == stored.len() => {
            found.iter().zip(stored).for_each(|(found, stored)| assert_holds(found, stored, path))
        }
        _ => assert_eq!(found, stored, "{path}"),
    }
}

#[test]
fn the_reports_of_version_1_open_whole() {
    for name in ["build", "hotspot", "comparison"] {
        let stored = fixture(&format!("version-1/{name}.json"));
        let found = serde_json::to_value(reopen(&stored).unwrap()).unwrap();
        assert_holds(&found, &serde_json::from_slice(&stored).unwrap(), name);
    }
}

#[test]
fn it_may_have_been_sorted_indented_packed_or_redirected() {
    let stored = fixture_text("version-1/build.json");
    let sorted = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&stored).unwrap()).unwrap();
    let (head, sections) = stored.trim_end().split_once(r#","sections":"#).unwrap();
    let sections_first = format!(r#"{{"sections":{},{}}}"#, &sections[..sections.len() - 1], &head[1..]);
    let utf16 = format!("\u{feff}{stored}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        sorted.into(),
        sections_first.into(),
        utf16,
        gzip(stored.as_bytes()),
        format!("$ tracedrop report a.json\n{stored}").into(),
    ] {
        assert_eq!(reopen(&saved).unwrap().table("spans.by_name").unwrap().rows[0][0], "Link ü".into());
    }
}

#[test]
fn one_that_cannot_be_opened_says_why() {
    let stored = fixture_text("version-1/build.json");
    let newer = json!({"version": 2, "findings": "of another shape"}).to_string();
    assert!(
        reopen(newer.as_bytes())
            .unwrap_err()
            .starts_with("saved is a report of version 2, and this tracedrop reads up to version 1")
    );
    assert!(reopen(&stored.as_bytes()[..2000]).unwrap_err().contains("cut short or damaged"));
    assert!(reopen(stored.replace(r#"["Compile",3,"#, "[").as_bytes()).unwrap_err().contains("do not fit its columns"));
}

#[test]
fn one_that_was_saved_as_html_points_to_json() {
    let html = ReportForm::Html.write(&open(fixture("build.json")).report(&Query::default())).unwrap();
    assert!(reopen(&html).unwrap_err().starts_with("saved is a report saved as HTML"));
}
