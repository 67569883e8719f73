//! Types get their names from tsc's types.json.

use proptest::prelude::*;
use serde_json::json;

use super::tsc::{check, trace};
use super::{assert_says, span};
use crate::support::{Answer, Ask, open, refusal, seeded, tar, try_open};

const TYPES: &str = r#"[{"id":1,"intrinsicName":"any","flags":["Any"]},
{"id":2,"flags":["StringLiteral"],"display":"\"a\""},
{"id":3,"symbolName":"Route","unionTypes":[1,2,4],"firstDeclaration":{"path":"/p/a.ts","start":{"line":2},"end":{"line":7}}},
{"id":4,"symbolName":"Box","typeArguments":[2],"firstDeclaration":{"path":"/p/b.ts","start":{"line":1},"end":{"line":1}}}]
"#;
const NAMED: &str = "Comparing “Route” (a union of 3 members, a.ts:7) with “Box<\"a\">” (b.ts:1) takes 700 ms.";

fn comparing(args: serde_json::Value) -> String {
    trace(vec![check("/p/a.ts", 1040, 960), span(1, "checkTypes", "structuredTypeRelatedTo", 1100, 700, args)])
}

fn slow_trace() -> String {
    comparing(json!({"sourceId": 3, "targetId": 4}))
}

fn answer(files: &[(&str, &str)]) -> Answer {
    try_open(&files.iter().map(|(name, text)| (*name, text.as_bytes())).collect::<Vec<_>>()).unwrap().answer()
}

#[test]
fn types_are_named_in_a_folder_and_in_an_archive() {
    let trace = slow_trace();
    let in_folder = answer(&[("t/trace.json", &trace), ("t/types.json", TYPES)]);
    assert_says(&in_folder, NAMED);
    assert_eq!(in_folder.problems(), json!({}));
    assert_says(&open(tar(&[("types.json", TYPES.as_bytes()), ("trace.json", trace.as_bytes())])).answer(), NAMED);
}

#[test]
fn a_trace_alone_gives_ids_and_types_alone_are_refused() {
    assert_says(&open(slow_trace()).answer(), "Comparing type 3 with type 4 takes 700 ms. To see the names of types");
    assert!(refusal(TYPES).contains("open it together with the trace.json"));
}

#[test]
fn each_project_and_each_checker_has_its_own_types() {
    let (other, legend) = (TYPES.replace("Route", "Wrong"), r#"[{"configFilePath":"a","tracePath":"trace.7-2.json"}]"#);
    let projects = answer(&[
        ("legend.json", legend),
        ("types.7-1.json", &other),
        ("trace.7-2.json", &slow_trace()),
        ("types.7-2.json", TYPES),
    ]);
    assert_says(&projects, NAMED);
    assert_eq!(projects.rules()[0], "tsc.slow_file");
    let trace = comparing(json!({"sourceId": 3, "targetId": 4, "checkerId": 1}));
    assert_says(&answer(&[("trace.json", &trace), ("types_0.json", &other), ("types_1.json", TYPES)]), NAMED);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_cut_list_names_its_whole_types_and_says_that_it_is_cut(length in 60..TYPES.len() - 2) {
        let answer = answer(&[("trace.json", &slow_trace()), ("types.json", &TYPES[..length])]);
        prop_assert_eq!(&answer.problems()["truncated"], 1);
        let has_route = length >= TYPES.find(",\n{\"id\":4").unwrap();
        prop_assert_eq!(answer.verdict()["text"].as_str().unwrap().contains("“Route”"), has_route);
    }

    #[test]
    fn damage_to_the_list_leaves_the_times_alone(at in 40..TYPES.len(), byte in 0..128u8) {
        let mut types = TYPES.to_owned();
        types.replace_range(at..=at, &char::from(byte).to_string());
        answer(&[("trace.json", &slow_trace()), ("types.json", &types)]).assert_verdict("tsc.slow_file", json!({"time": 960_000_000}));
    }
}
