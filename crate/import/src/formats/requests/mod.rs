//! Distributed traces: OTLP as JSON and as protobuf, Jaeger and Zipkin. Each is a bag of spans with ids.

mod attributes;
mod console;
mod json_envelope;
mod json_spans;
mod protobuf;
mod recorder;
mod span;
mod subjects;

use std::io::Read;

use crate::format::{ArgumentReader, Format, Pairs};
use crate::parse::binary::{Bytes, Records};
use crate::parse::json::Cursor;
use crate::parse::json::signs::has_sign;

const MAX_SPAN_BYTES: u64 = 1 << 20;

/// A collector's file may start with logs or metrics.
const OTLP_SIGNS: &[&str] = &[
    "/resourceSpans",
    "/resource_spans",
    "/resourceLogs",
    "/resourceMetrics",
    "/batches//resource",
    "/batches//scopeSpans",
    "/batches//instrumentationLibrarySpans",
    "/trace/resourceSpans",
    "/result/resourceSpans",
];
const JAEGER_SIGNS: &[&str] = &["/data//traceID", "/data//spans", "/data//processes", "/spans//spanID"];
const ZIPKIN_SIGNS: &[&str] = &["//traceId", "///traceId"];

pub const OTLP_JSON: Format = Format {
    id: "otlp-json",
    title: "OTLP JSON",
    starts: |start| has_sign(start, OTLP_SIGNS),
    importer: |input| json_envelope::importer(OTLP_JSON.id, &input),
};

pub const OTLP_PROTOBUF: Format = Format {
    id: "otlp-protobuf",
    title: "OTLP protobuf",
    starts: |start| start.is_first && protobuf::starts(start.bytes),
    importer: |input| Box::new(Records::new(protobuf::Reader(recorder::Recorder::new(OTLP_PROTOBUF.id, &input)))),
};

pub const CONSOLE: Format = Format {
    id: "otel-console",
    title: "OpenTelemetry's console output",
    starts: console::starts_here,
    importer: |input| Box::new(console::Feeder::new(CONSOLE.id, &input)),
};

pub const JAEGER: Format = Format {
    id: "jaeger",
    title: "Jaeger JSON",
    starts: |start| has_sign(start, JAEGER_SIGNS),
    importer: |input| json_envelope::importer(JAEGER.id, &input),
};

pub const ZIPKIN: Format = Format {
    id: "zipkin",
    title: "Zipkin JSON",
    starts: |start| has_sign(start, ZIPKIN_SIGNS),
    importer: |input| json_envelope::importer(ZIPKIN.id, &input),
};

pub const fn argument_reader(format: &'static str) -> ArgumentReader {
    ArgumentReader { format, needs_all: false, read: arguments }
}

/// The offset of a span is that of its opening brace in JSON, and that of its field in protobuf.
fn arguments(file: &mut dyn Read, _offset: u64) -> Option<Pairs> {
    let mut bytes = Vec::new();
    // What was read before a failure may still hold the span.
    file.take(MAX_SPAN_BYTES).read_to_end(&mut bytes).ok();
    let span = match bytes.first()? {
        b'{' if let Some((span, _)) = Cursor::at(&bytes, 0).value(0).ok().and_then(console::read) => span,
        b'{' => {
            let mut span = span::Span::default();
            json_spans::read_span(&mut Cursor::at(&bytes, 0), &mut span).ok()?;
            span
        }
        _ => protobuf::span(Bytes(&bytes[1..]).counted()?.0)?,
    };
    Some(span.into_pairs())
}
