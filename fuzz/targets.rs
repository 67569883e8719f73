//! Every fuzz target. A target is the id of a format, or `whole` for the way from any bytes to each rendered report.
//!
//! The input of a format of several files is those files with [`NEXT_FILE`] between them.

use std::collections::BTreeMap;
use std::io::sink;
use std::sync::Arc;

use tracedrop_engine::runs::compare_sides;
use tracedrop_engine::{ChunkParser, Engine, Loader, Opened, ReportForm, Request, Schedule, Screen};
use tracedrop_report::render::{self, Style, Text};
use tracedrop_report::{Query, Range, Report};

const NEXT_FILE: &[u8] = b"\n--next--\n";

/// Gives whether the fuzzer should keep the input, which it should not if another format has claimed the input.
pub fn run(target: &str, bytes: &[u8]) -> bool {
    match target {
        "whole" | "report" => whole(bytes),
        "ctf" => parser(
            target,
            bytes,
            set(bytes, |index| if index == 0 { "t/metadata".into() } else { format!("t/{index}") }),
        ),
        "strace-ff" => parser(target, bytes, set(bytes, |index| format!("log.{}", index + 100))),
        "tsc-types" => with_tsc_trace(bytes),
        _ => {
            let summary = |size| Engine::new(pushed(bytes, size)).map(|engine| format!("{:?}", engine.source())).ok();
            assert_eq!(summary(bytes.len() % 997 + 1), summary(usize::MAX));
            parser(target, bytes, pushed(bytes, usize::MAX))
        }
    }
}

/// A list of types is read only beside a trace, which names some of its types.
fn with_tsc_trace(types: &[u8]) -> bool {
    let trace = br#"[{"ph":"X","cat":"program","name":"createProgram","ts":0,"dur":1},
        {"ph":"X","cat":"check","name":"checkSourceFile","ts":1,"dur":9e6,"args":{"path":"a.ts"}},
        {"ph":"X","cat":"checkTypes","name":"structuredTypeRelatedTo","ts":2,"dur":8e6,"args":{"sourceId":2,"targetId":3}}]"#;
    let mut loader = pushed(types, types.len() % 997 + 1);
    loader.open("trace.json", Arc::new(trace.to_vec()));
    if let Ok(mut engine) = Engine::new(loader) {
        engine.report_of(&Query::default(), &["summary", "tsc"]);
    }
    true
}

fn pushed(bytes: &[u8], size: usize) -> Loader {
    let mut loader = Engine::loader();
    let (mut file, mut parser, mut schedule) = (loader.begin("trace"), ChunkParser::default(), Schedule::new(1));
    for (index, mut chunk) in bytes.chunks(size).enumerate() {
        let task = schedule.next_turn(&file).expect("no chunk is under way").task;
        let parsed =
            task.map_or(Vec::new(), |task| parser.perform(task, loader.options(), chunk, (index * size) as u64));
        schedule.push(&mut file, &mut chunk, &parsed);
    }
    loader.end(file);
    loader
}

fn set(mut bytes: &[u8], name: fn(usize) -> String) -> Loader {
    let mut loader = Engine::loader();
    for index in 0.. {
        let end = bytes.windows(NEXT_FILE.len()).position(|window| window == NEXT_FILE).unwrap_or(bytes.len());
        loader.open(&name(index), Arc::new(bytes[..end].to_vec()));
        let Some(rest) = bytes.get(end + NEXT_FILE.len()..) else { break };
        bytes = rest;
    }
    loader
}

/// The analyses are where a format's extreme numbers overflow, but slow, so they get a quarter of the inputs.
fn parser(target: &str, bytes: &[u8], loader: Loader) -> bool {
    let Ok(mut engine) = Engine::new(loader) else { return true };
    if !target.starts_with(&engine.source().format) {
        return false;
    }
    if bytes.len().is_multiple_of(4) {
        engine.report_of(&Query { width: 100, ..Query::default() }, &engine.section_ids());
        tracedrop_compat::slicetrace(engine.analyzer());
    }
    true
}

fn whole(bytes: &[u8]) -> bool {
    let Ok(opened) = Opened::new(set(bytes, |_| "trace".into())) else { return true };
    let mut query = Query { width: 100, ..Query::default() };
    if let Opened::Trace(engine) = &opened {
        let length = engine.source().duration_ns;
        query.range = bytes.len().is_multiple_of(2).then_some(Range { from_ns: length / 3, to_ns: length / 2 });
        query.choices.insert("detail.span".into(), vec!["0".into()]);
        query.choices.insert("detail.table".into(), vec!["spans.by_name".into()]);
    }
    let (mut screen, tables) = (Screen::new(opened), &BTreeMap::new());
    let request = Request { query: &query, section: "", tables, skip_findings: false };
    let tabs = screen.view(request).tabs;
    let section = &tabs[bytes.len() / 2 % tabs.len()].id;
    screen.view(Request { section, ..request });
    let json = screen.report(&query, section, tables, ReportForm::Json).unwrap();
    let reopened = Report::from_json(&json).unwrap();
    assert!(ReportForm::Json.write(&reopened).unwrap() == json);
    render_in_every_form(&reopened);
    if let (Ok(before), Ok(after)) =
        [bytes, &bytes[..bytes.len() / 2]].map(|it| Engine::new(pushed(it, usize::MAX))).into()
    {
        render_in_every_form(&compare_sides([&mut before.into(), &mut after.into()], &query).0);
    }
    true
}

fn render_in_every_form(report: &Report) {
    let mut text = Vec::new();
    Text::default().report(report, 20, &mut text).unwrap();
    report.tables().for_each(|table| render::csv(table, &mut sink()).unwrap());
    render::html(report, 20, &mut text).unwrap();
    assert!(!text.contains(&0x1b) && !ReportForm::Markdown.write(report).unwrap().contains(&b'<'));

    let json = ReportForm::Json.write(report).unwrap();
    assert!(ReportForm::Json.write(&Report::from_json(&json).unwrap()).unwrap() == json);
}
