//! The rules on tsc.

use serde_json::{Value, json};

use super::{MS, assert_says, span};
use crate::support::{Answer, Ask, open, open_in_corpus};

fn on_file(category: &str, name: &str, path: &str, start: i64, duration: i64) -> Value {
    span(1, category, name, start, duration, json!({"path": path}))
}

pub fn check(path: &str, start: i64, duration: i64) -> Value {
    on_file("check", "checkSourceFile", path, start, duration)
}

fn parse(path: &str, start: i64, duration: i64) -> Value {
    on_file("parse", "createSourceFile", path, start, duration)
}

fn expression(path: &str, start: i64, duration: i64) -> Value {
    span(1, "check", "checkExpression", start, duration, json!({"path": path, "pos": 10, "end": 20}))
}

/// Loading takes the first second, of which the library takes 200 ms. Four small files then take 40 ms.
pub fn trace(events: Vec<Value>) -> String {
    let mut all =
        vec![span(1, "program", "createProgram", 0, 1000, json!({})), parse("/typescript/lib/lib.dom.d.ts", 800, 200)];
    all.extend((0..4).map(|index| check(&format!("/p/s{index}.ts"), 1000 + index * 10, 10)));
    json!([all, events].concat()).to_string()
}

fn compile(events: Vec<Value>) -> Answer {
    open(trace(events)).answer()
}

#[test]
fn a_slow_file_is_named_with_its_expression() {
    let mut engine = open(trace(vec![check("/p/a.ts", 1040, 960), expression("/p/a.ts", 1100, 800)]));
    let answer = engine.answer();
    answer.assert_verdict("tsc.slow_file", json!({"name": "/p/a.ts", "time": 960 * MS, "median": 10 * MS}));
    assert_says(&answer, "960 ms (48.0%) of the 2.00 s");
    assert_says(&answer, "The expression at characters 10 to 20 takes 800 ms.");
    engine.between(0, 1100 * MS).assert_silent("tsc.slow_file");
    compile(vec![check("/p/a.ts", 1040, 170)])
        .assert_verdict("tsc.healthy", json!({"total": 1210 * MS, "check": 210 * MS}));
}

#[test]
fn the_first_file_may_take_longer() {
    let with = |time| {
        open(json!([span(1, "program", "createProgram", 0, 500, json!({})), check("a.ts", 500, time)]).to_string())
    };
    with(450).answer().assert_verdict("tsc.slow_file", json!({"time": 450 * MS}));
    with(350).answer().assert_silent("tsc.slow_file");
}

#[test]
fn many_slow_expressions_are_found_although_no_file_stands_out() {
    let with = |time| {
        let file = |index: i64| (format!("/p/f{index}.ts"), 1040 + index * 200);
        compile(
            (0..10)
                .map(file)
                .flat_map(|(path, start)| [check(&path, start, 200), expression(&path, start + 1, time)])
                .collect(),
        )
    };
    with(150).assert_verdict("tsc.slow_expressions", json!({"count": 10, "time": 1500 * MS}));
    with(110).assert_silent("tsc.slow_expressions");
}

#[test]
fn slow_output_names_its_slowest_file() {
    let with = |time| {
        compile(vec![
            span(1, "emit", "emit", 1040, time, json!({})),
            on_file("emit", "transformNodes", "/p/s1.ts", 1050, 700),
        ])
    };
    with(1500).assert_verdict("tsc.slow_emit", json!({"name": "/p/s1.ts", "time": 1500 * MS}));
    with(900).assert_silent("tsc.slow_emit");
}

#[test]
fn checking_packages_is_a_problem_and_checking_the_library_is_only_mentioned() {
    compile(vec![check("/p/node_modules/@aws/s3/index.d.ts", 1040, 900)])
        .assert_verdict("tsc.lib_check", json!({"name": "@aws/s3", "time": 900 * MS}));
    let answer = compile(vec![check("/p/node_modules/typescript/lib/lib.dom.d.ts", 1040, 900)]);
    assert_eq!(answer.verdict()["rule"], "tsc.healthy");
    assert_says(&answer, "900 ms, which skipLibCheck would save");
}

#[test]
fn a_package_of_many_files_is_named_with_the_file_that_imports_it() {
    let with = |count| {
        let importer = span(1, "program", "findSourceFile", 0, 700, json!({"fileName": "/p/s0.ts"}));
        let files = (0..count).map(|index| parse(&format!("/p/node_modules/icons/{index}.d.ts"), 1 + index * 2, 2));
        compile(files.chain([importer]).collect())
    };
    let answer = with(250);
    answer.assert_verdict("tsc.many_files", json!({"name": "icons", "files": 250, "time": 500 * MS}));
    assert_says(&answer, "first imported through “/p/s0.ts”");
    with(190).assert_silent("tsc.many_files");
}

#[test]
fn two_copies_of_a_package_are_duplicates_and_two_packages_are_not() {
    let with = |second| compile(vec![parse("/p/node_modules/kit/a.d.ts", 0, 400), parse(second, 400, 350)]);
    with("/p/node_modules/x/node_modules/kit/a.d.ts")
        .assert_verdict("tsc.duplicate_package", json!({"name": "kit", "copies": 2, "time": 350 * MS}));
    with("/p/node_modules/x/node_modules/other/a.d.ts").assert_silent("tsc.duplicate_package");
}

#[test]
fn a_trace_that_stops_between_events_names_the_file_being_checked() {
    let begin = json!({"ph": "B", "pid": 1, "tid": 1, "cat": "check", "name": "checkSourceFile", "ts": 1_040_000, "args": {"path": "/p/a.ts"}});
    let whole = trace(vec![begin, expression("/p/a.ts", 1050, 20)]);
    open(&whole[..whole.len() - 1]).answer().assert_verdict("tsc.unfinished", json!({"name": "/p/a.ts"}));
    open(&whole[..whole.len() - 9]).answer().assert_silent("tsc.unfinished");
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_two_large_unions() {
    let answer = open_in_corpus("planted/tsc-big-union.tar.gz").answer();
    answer.assert_verdict("tsc.slow_file", json!({"name": "/srv/app/shop/tsproj/src/routes.ts", "time": 1.4e9}));
    assert_says(&answer, "Comparing “Route” (a union of 3,000 members, routes.ts:3) with “Loose”");
}

#[test]
fn the_traces_of_an_earlier_build_are_named() {
    let with = |other: &str| {
        let [first, second] = [170, 180].map(|time| trace(vec![check("/p/a.ts", 1040, time)]));
        crate::support::try_open(&[("trace.7-1.json", first.as_bytes()), (other, second.as_bytes())]).unwrap().answer()
    };
    with("trace.9-1.json").assert_finds("data.several_builds", json!({"count": 2}));
    with("trace.7-2.json").assert_silent("data.several_builds");
}
