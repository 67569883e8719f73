//! A row's detail, and one span of it.

use std::sync::Arc;

use serde_json::json;
use tracedrop_engine::Engine;

use crate::support::{Answer, gzip, list, open, query, section, spans, tar};

fn detail(engine: &mut Engine, row: &str, span: &str) -> Answer {
    section(engine, "detail", &query(&[("detail.table", "spans.by_name"), ("detail.row", row), ("detail.span", span)]))
}

#[test]
fn a_row_has_its_callers_callees_and_slowest_spans() {
    let mut engine = open(spans("1 main 0 100; 1 get 10 20; 1 read 12 5; 1 read 20 3; 1 get 40 50; 2 get 0 8"));
    let answer = detail(&mut engine, "get", "slowest");
    assert_eq!(answer.cells("detail.callers", "name count total"), json!([["main", 2, 70_000]]));
    assert_eq!(answer.cells("detail.callees", "name count total"), json!([["read", 2, 8_000]]));
    assert_eq!(
        answer.cells("detail.slowest", "start duration"),
        json!([[40_000, 50_000], [10_000, 20_000], [0, 8_000]])
    );
    let bins = list(&answer.block("detail.histogram")["series"][0]["points"]);
    assert_eq!(bins[..bins.len() - 1].iter().map(|bin| bin[1].as_f64().unwrap()).sum::<f64>(), 3.0);
    let as_range = answer.blocks().find(|block| block["text"] == "Make it the range").unwrap();
    assert_eq!(as_range["link"]["range"], json!({"from_ns": "40000", "to_ns": "90000"}));
    assert_eq!(detail(&mut engine, "get", "1").cells("detail.span", "duration self"), json!([[20_000, 12_000]]));
    assert!(detail(&mut engine, "gone", "99").notes().starts_with("No row “gone”"));
}

#[test]
fn arguments_are_read_again_from_a_file_however_it_is_packed() {
    let json = r#"[{"ph":"X","name":"ü","ts":0,"dur":1},{"ph":"X","name":"get","ts":2,"dur":1,"args":{"a":{"b":"ü\n"},"c":[1]}}]"#;
    let utf16: Vec<u8> = format!("\u{feff}{json}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let archive = tar(&[("other", b"[]"), ("t.json.gz", &gzip(json.as_bytes()))]);
    for bytes in [json.into(), format!("banner\n{json}").into(), gzip(json.as_bytes()), utf16, gzip(&archive), archive]
    {
        let mut loader = Engine::loader();
        loader.open("trace", Arc::new(bytes));
        let answer = detail(&mut Engine::new(loader).unwrap(), "get", "slowest");
        assert_eq!(answer.cells("detail.arguments", "key value"), json!([["a.b", "ü\n"], ["c", "[1]"]]));
    }
    assert!(detail(&mut open(json), "get", "slowest").notes().contains("standard input or a pipe cannot be read"));
}
