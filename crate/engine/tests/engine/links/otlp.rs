//! Writes synthetic OTLP.

use serde_json::{Value, json};

use super::MS;
use crate::support::{Answer, Ask, open};

pub const EPOCH: i64 = 1_767_225_600_000_000_000;
pub const SERVER: i64 = 2;
pub const CLIENT: i64 = 3;

/// A span of OTLP, with times in milliseconds. Its parent is 0 if it has none.
pub fn span(trace: i64, (id, parent): (i64, i64), name: &str, kind: i64, (start, end): (i64, i64)) -> Value {
    let time = |ms: i64| (EPOCH + (trace * 10_000 + ms) * MS).to_string();
    json!({"traceId": format!("{:032x}", trace + 1), "spanId": format!("{id:016x}"), "parentSpanId": format!("{parent:016x}"),
        "name": name, "kind": kind, "startTimeUnixNano": time(start), "endTimeUnixNano": time(end)})
}

pub fn with(mut span: Value, key: &str, value: &str) -> Value {
    span["attributes"] = json!([{"key": key, "value": {"stringValue": value}}]);
    span
}

pub fn failed(mut span: Value) -> Value {
    span["status"] = json!({"code": 2});
    span
}

pub fn otlp(service: &str, spans: impl IntoIterator<Item = Value>) -> String {
    let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": service}}]});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": Value::from_iter(spans)}]}]}).to_string()
        + "\n"
}

pub fn requests(count: i64, spans: impl Fn(i64) -> Vec<Value>) -> String {
    otlp("api", (0..count).flat_map(spans))
}

pub fn judge(count: i64, spans: impl Fn(i64) -> Vec<Value>) -> Answer {
    open(requests(count, spans)).answer()
}
