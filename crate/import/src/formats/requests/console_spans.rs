//! Reads one span as the console exporter of OpenTelemetry for Python prints it.

use super::span::{Span, Text, id, kind};
use crate::parse::dates::iso_time;
use crate::parse::json::Value;
use crate::parse::scan::Scan;

/// The span and the attributes of its resource. `None` for an object that the program printed itself.
pub fn read(object: Value<'_>) -> Option<(Span<'_>, Vec<(Text<'_>, Text<'_>)>)> {
    let (mut span, mut resource) = (Span::default(), Vec::new());
    let time = |value: Value<'_>| Some(iso_time(&mut Scan(value.bytes))?.0.0);
    for (key, value) in object.members() {
        match &*key {
            b"name" => span.name = value.text(),
            b"context" => (span.trace, span.id) = ids(value),
            b"parent_id" if value.is_string() => span.parent = prefixed_id(value)[1],
            b"kind" => span.kind = kind(value.bytes.strip_prefix(b"SpanKind.").unwrap_or_default()),
            b"start_time" => span.start = time(value),
            b"end_time" => span.end = time(value),
            b"status" => {
                span.is_error = value.member("status_code").bytes == b"ERROR";
                span.status_message = value.member("description").text();
            }
            b"attributes" => span.attributes = pairs(value),
            b"links" => span.references.extend(value.objects().map(|link| ids(link.member("context")))),
            b"resource" => resource = pairs(value.member("attributes")),
            _ => {}
        }
    }
    (span.id != 0).then_some((span, resource))
}

fn pairs(object: Value<'_>) -> Vec<(Text<'_>, Text<'_>)> {
    object.members().map(|(key, value)| (key, value.text())).collect()
}

fn prefixed_id(value: Value<'_>) -> [u64; 2] {
    id(value.bytes.strip_prefix(b"0x").unwrap_or_default())
}

fn ids(context: Value<'_>) -> ([u64; 2], u64) {
    (prefixed_id(context.member("trace_id")), prefixed_id(context.member("span_id"))[1])
}
