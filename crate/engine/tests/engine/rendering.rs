//! Text from a trace stays text in every output.

use serde_json::json;
use tracedrop_engine::ReportForm;
use tracedrop_report::render::{self, Markdown, Style, Text};
use tracedrop_report::{Query, Report};

use crate::support::{fixture, open, tar};

fn report_about(name: &str) -> Report {
    open(json!([{"ph": "X", "name": name, "ts": 0, "dur": 1}]).to_string()).report(&Query::default())
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_terminal_gets_no_escapes() {
    let text = written(|out| Text::default().report(&report_about("\u{1b}[2J\r\u{202e}x"), 9, out));
    assert!(text.contains(r"\u{1b}[2J\r\u{202e}x") && !text.contains(['\u{1b}', '\r', '\u{202e}']));
}

#[test]
fn markdown_gets_no_markup() {
    let text = written(|out| Markdown.report(&report_about("<b>|[a](http://x)\n*y*"), 9, out));
    assert!(text.contains(r"| &lt;b&gt;\|\[a\](http\://x)\\n\*y\* | 1 |"), "{text}");
}

#[test]
fn a_spreadsheet_gets_no_formula() {
    let text = written(|out| render::csv(report_about("=cmd|\"x\",1").table("spans.by_name").unwrap(), out));
    assert!(text.lines().nth(1).unwrap().starts_with(r#""'=cmd|""x"",1",1,1000,"#), "{text}");
}

/// The fixture with each `word`, in UTF-8 or UTF-16, replaced by as many characters of markup.
fn with_markup(name: &str, word: &str) -> Vec<u8> {
    let markup: String = "<q>|&\u{7}".chars().chain(std::iter::repeat('x')).take(word.len()).collect();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let mut bytes = fixture(name);
    for (old, new) in [(word.into(), markup.clone().into_bytes()), (wide(word), wide(&markup))] {
        while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
            bytes[at..at + old.len()].copy_from_slice(&new);
        }
    }
    bytes
}

#[test]
fn a_name_stays_text_whatever_its_format() {
    let ctf = ["metadata", "channel0_0", "channel0_1"]
        .map(|name| (name, with_markup(&format!("two-threads-ctf/kernel/{name}"), "_switch")));
    let ctf = tar(&ctf.each_ref().map(|(name, bytes)| (*name, &bytes[..])));
    let others = [
        ("build.json", "Compile"),
        ("bigslice.json", "reader"),
        ("tracks.pftrace", "layout"),
        ("hotspot.log", "Humongous"),
        ("jdk8-gc.log", "Allocation"),
        ("ark.log", "InitialMark"),
        ("node-gc.log", "failure"),
        ("straggler.clog2.log", "checkpoint"),
        ("threads.strace", "collector"),
        ("tracefs.ftrace", "Content"),
        ("two-heaps.etl", "backup"),
    ];
    for (name, bytes) in others.map(|(name, word)| (name, with_markup(name, word))).into_iter().chain([("CTF", ctf)]) {
        let mut engine = open(bytes);
        let report = engine.report_of(&Query::default(), &engine.section_ids());
        let [json, html, markdown] = [ReportForm::Json, ReportForm::Html, ReportForm::Markdown]
            .map(|form| String::from_utf8(form.write(&report).unwrap()).unwrap());
        let text = written(|out| Text::default().report(&report, 99, out));
        assert!(json.contains("<q>|") && html.contains("&lt;q&gt;|"), "{name} shows the name nowhere");
        assert!(!html.contains("<q>") && !markdown.contains("<q>") && !markdown.contains("&gt;|"), "{name}");
        assert!(![html, markdown, text].concat().contains('\u{7}'), "{name}");
    }
}
