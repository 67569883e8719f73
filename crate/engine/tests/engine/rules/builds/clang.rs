//! The rules on clang.

use serde_json::{Value, json};
use tracedrop_engine::Engine;

use super::{MS, assert_says, span};
use crate::support::{Answer, Ask, open_in_corpus, try_open};

fn event(name: &str, detail: &str, start: i64, duration: i64) -> Value {
    span(1, "", name, start, duration, json!({"detail": detail}))
}

fn standard(name: &str, start: i64, duration: i64) -> Value {
    event("Source", &format!("/usr/include/c++/12/{name}"), start, duration)
}

/// Compilations by their duration and their events. They are called `0.cc`, `1.cc` and so on.
fn engine(units: &[(i64, Vec<Value>)]) -> Engine {
    let file = |(index, (duration, events)): (usize, &(i64, Vec<Value>))| {
        let own =
            [event("ExecuteCompiler", "", 0, *duration), event("OptModule", &format!("{index}.cc"), duration - 1, 1)];
        let mut events = [&own[..], events].concat();
        events.iter_mut().for_each(|event| event["pid"] = index.into());
        (format!("{index}.json"), json!({"beginningOfTime": 0, "traceEvents": events}).to_string())
    };
    let files: Vec<_> = units.iter().enumerate().map(file).collect();
    try_open(&files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>()).unwrap()
}

fn compile(units: &[(i64, Vec<Value>)]) -> Answer {
    engine(units).answer()
}

fn through_two_headers(name: &str) -> Engine {
    let inner = standard("bits/part.h", 30, 300);
    let events =
        vec![event("Source", "model.h", 0, 520), event("Source", "util.h", 10, 500), standard(name, 20, 400), inner];
    engine(&[(1000, events.clone()), (1000, events)])
}

#[test]
fn a_heavy_header_is_named_with_its_includers() {
    let answer = through_two_headers("regex").answer();
    answer.assert_verdict("clang.headers", json!({"name": "/usr/include/c++/12/regex", "total": 800 * MS}));
    assert_says(&answer, "included by “util.h”, which is included by “model.h”, which is included by 2 source files");
    assert_eq!(
        answer.cells("clang.includes", "name includer count total"),
        json!([
            ["util.h", "model.h", 2, 1000 * MS],
            ["/usr/include/c++/12/regex", "util.h", 2, 800 * MS],
            ["model.h", "0.cc", 1, 520 * MS],
            ["model.h", "1.cc", 1, 520 * MS],
        ])
    );
    let description = answer.block("clang.headers")["description"].as_str().unwrap();
    assert!(description.starts_with("Total includes the time spent in nested headers. Self excludes it."));
    through_two_headers("regex").between(400 * MS, 1000 * MS).assert_silent("clang.headers");
}

#[test]
fn an_everyday_standard_header_is_not_blamed() {
    let answer = through_two_headers("string").answer();
    answer.assert_verdict("clang.healthy", json!({"total": 2000 * MS, "headers": 1040 * MS}));
}

#[test]
fn a_header_that_includes_many_standard_headers_is_blamed() {
    let with = |count| {
        let nested = (0..count).map(|index| standard(&format!("h{index}"), 1 + index * 70, 70));
        compile(&[(1000, nested.chain([event("Source", "all.h", 0, 600)]).collect())])
    };
    with(8).assert_verdict("clang.headers", json!({"name": "all.h", "total": 600 * MS}));
    with(7).assert_silent("clang.headers");
}

#[test]
fn async_headers_nest_by_time_and_the_blame_stops_at_a_library() {
    let parse = |path: &str, start: i64, end: i64| {
        [("b", start), ("e", end)].map(|(ph, ms)| {
            json!({"ph": ph, "pid": 1, "tid": 1, "id": 0, "cat": "Source", "name": "Source", "ts": ms * 1000, "args": {"detail": path}})
        })
    };
    let parses =
        [parse("/usr/include/lib/detail.h", 20, 590), parse("/usr/include/lib/lib.h", 10, 600), parse("a.h", 0, 610)];
    let answer = compile(&[(1000, parses.concat())]);
    answer.assert_verdict("clang.headers", json!({"name": "/usr/include/lib/lib.h", "total": 590 * MS}));
    assert_says(&answer, "included by “a.h”, which is included by “0.cc”");
}

#[test]
fn a_header_that_instantiates_a_template_says_so() {
    let answer =
        compile(&[(1000, vec![event("Source", "a.h", 0, 700), event("InstantiateClass", "Grid<9>", 10, 600)])]);
    assert_says(&answer, "Most of that time goes to instantiating the template “Grid”.");
}

#[test]
fn a_recursive_template_counts_its_time_once() {
    let with = |time| {
        let events =
            vec![event("InstantiateClass", "Fib<2>", 0, time), event("InstantiateClass", "Fib<1>", 1, time - 2)];
        compile(&[(2000, events), (100, vec![]), (101, vec![])])
    };
    let answer = with(1500);
    answer.assert_verdict("clang.templates", json!({"name": "Fib", "total": 1500 * MS, "file": "0.cc"}));
    answer.assert_silent("clang.slowest_file");
    with(400).assert_silent("clang.templates");
}

#[test]
fn a_function_is_charged_with_its_passes_and_its_code_generation() {
    let with = |time| {
        let symbol = "_ZN2vm3runEv";
        let events = vec![
            event("ModuleInlinerWrapperPass", "0.cc", 0, 1000),
            event("DevirtSCCRepeatedPass", &format!("({symbol})"), 1, time),
            event("GVNPass", symbol, 2, time - 2),
            event("OptFunction", symbol, 1000, 200),
            event("RunPass", "Scheduler", 1001, 190),
        ];
        compile(&[(2000, events)])
    };
    with(600).assert_verdict("clang.slow_function", json!({"name": "vm::run", "total": 800 * MS}));
    assert_eq!(with(600).cells("clang.functions", "name"), json!([["vm::run"]]));
    with(250).assert_silent("clang.slow_function");
}

#[test]
fn constant_expressions_add_up() {
    let with = |time| {
        let events = vec![
            event("EvaluateAsInitializer", "table", 0, 250),
            event("EvaluateAsInt", "<a.cc:3:9, col:20>", 300, time),
        ];
        compile(&[(1000, events)])
    };
    with(200).assert_verdict("clang.constants", json!({"name": "table", "total": 450 * MS}));
    assert_eq!(with(200).cells("clang.constants", "name"), json!([["table"], ["a.cc:3:9"]]));
    with(20).assert_silent("clang.constants");
}

#[test]
fn a_slow_file_stands_out_from_the_median() {
    let with =
        |others| compile(&[(3000, vec![event("Backend", "", 500, 2500)]), (others, vec![]), (others - 1, vec![])]);
    let answer = with(500);
    answer.assert_verdict("clang.slowest_file", json!({"name": "0.cc", "total": 3000 * MS}));
    assert_says(&answer, "The back end takes 2.50 s");
    assert_eq!(answer.cells("clang.files", "name back_end")[0], json!(["0.cc", 2500 * MS]));
    with(800).assert_silent("clang.slowest_file");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_a_build_that_gained_a_heavy_header() {
    let answer = open_in_corpus("clang-build/after").answer();
    answer.assert_finds("clang.headers", json!({"total": 1.2858e9}));
    assert!(answer.findings().concat().contains("included by “common.h”"));
    assert_eq!(open_in_corpus("clang-build/before").answer().verdict()["rule"], "clang.healthy");
}

#[test]
fn a_front_end_that_names_nothing_is_not_called_unremarkable() {
    let title = |header| compile(&[(1400, vec![event("Source", "a.h", 0, header)])]).verdict()["title"].clone();
    assert_eq!(title(100), "Most of the time is unexplained work of the front end.");
    assert_eq!(title(290), "Nothing stands out in this compilation.");
}
