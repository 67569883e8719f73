//! Text from a trace stays text in every output.

use serde_json::json;
use tracedrop_report::render::{self, Markdown, Style, Text};
use tracedrop_report::{Query, Report};

use crate::support::open;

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
