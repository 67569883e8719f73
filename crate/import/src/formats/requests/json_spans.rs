//! Reads one span of OTLP, Jaeger or Zipkin in JSON. Their keys hardly overlap, so one reader serves all three.

use tracedrop_trace::TraceId;

use super::span::{Owner, Span, Text, id, kind};
use crate::parse::decimal::scaled;
use crate::parse::json::{Cursor, Stop, Value};

/// The cursor is at the span's opening brace.
pub fn read_span<'a>(cursor: &mut Cursor<'a>, span: &mut Span<'a>) -> Result<(), Stop> {
    let (mut references, start) = (Vec::new(), cursor.position);
    // Most writers of OTLP start a span in this way, which spares the search for each key's end and meaning.
    expect(br#"{"traceId":"#, cursor, span)?;
    cursor.position = cursor.position.max(start + 1);
    expect(br#","spanId":"#, cursor, span)?;
    expect(br#","parentSpanId":"#, cursor, span)?;
    expect(br#","flags":"#, cursor, span)?;
    expect(br#","name":"#, cursor, span)?;
    expect(br#","kind":"#, cursor, span)?;
    expect(br#","startTimeUnixNano":"#, cursor, span)?;
    expect(br#","endTimeUnixNano":"#, cursor, span)?;
    while let Some(key) = cursor.key()? {
        match key.bytes {
            b"attributes" => attributes(cursor, &mut span.attributes)?,
            b"tags" if cursor.is_at_object() => {
                span.attributes.extend(cursor.value(0)?.members().map(|(key, value)| (key, value.text())));
                span.is_error = span.attributes.iter().any(|(key, _)| **key == *b"error") || has_error_status(span);
            }
            b"tags" => {
                attributes(cursor, &mut span.attributes)?;
                let tag =
                    |name: &[u8]| span.attributes.iter().find(|(key, _)| **key == *name).map_or(&[][..], |tag| &tag.1);
                (span.kind, span.is_error) =
                    (kind(tag(b"span.kind")), tag(b"error") == b"true" || has_error_status(span));
            }
            b"status" | b"events" | b"links" if cursor.pass_text(b"{}") || cursor.pass_text(b"[]") => {}
            b"references" | b"links" => references.extend(cursor.value(0)?.objects().map(reference)),
            key => take_member(span, key, cursor.value(0)?),
        }
    }
    span.end = span.end.or_else(|| span.start?.checked_add(span.duration?));
    if !references.is_empty() {
        take_parent(span, references);
    }
    Ok(())
}

/// Reads the member that `prefix` starts, if it comes next.
#[inline(always)]
fn expect<'a, const N: usize>(prefix: &[u8; N], cursor: &mut Cursor<'a>, span: &mut Span<'a>) -> Result<(), Stop> {
    if cursor.pass_text(prefix) {
        take_member(span, &prefix[2..N - 2], cursor.value(0)?);
    }
    Ok(())
}

#[inline(always)]
fn take_member<'a>(span: &mut Span<'a>, key: &[u8], value: Value<'a>) {
    match key {
        b"traceId" | b"traceID" | b"trace_id" => span.trace = id(&value.text()),
        b"spanId" | b"spanID" | b"span_id" | b"id" => span.id = id(&value.text())[1],
        b"parentSpanId" | b"parentSpanID" | b"parent_span_id" | b"parentId" => span.parent = id(&value.text())[1],
        b"name" | b"operationName" => span.name = value.text(),
        b"kind" => span.kind = kind(value.bytes),
        b"startTimeUnixNano" | b"start_time_unix_nano" => span.start = scaled(value.bytes, 0),
        b"endTimeUnixNano" | b"end_time_unix_nano" => span.end = scaled(value.bytes, 0),
        b"startTime" | b"timestamp" => {
            (span.start, span.duration) = (scaled(value.bytes, 3), span.duration.or(Some(0)))
        }
        b"duration" => span.duration = scaled(value.bytes, 3).or(span.duration),
        b"status" if value.bytes.len() > 2 => {
            let code = value.member("code").bytes;
            span.is_error = code == b"STATUS_CODE_ERROR" || scaled(code, 0) == Some(2);
            span.status_message = value.member("message").text();
        }
        b"processID" if !matches!(span.owner, Owner::Endpoint(..)) => span.owner = Owner::Process(value.text()),
        b"localEndpoint" | b"process" if !value.is_absent() => {
            span.owner = Owner::Endpoint(value.member("serviceName").text(), value.bytes);
        }
        b"shared" => span.is_shared = value.bytes == b"true",
        b"binaryAnnotations" => span.is_zipkin_1 = true,
        _ => {}
    }
}

/// OpenTelemetry for JavaScript writes Zipkin's tag `error` only if the error has a message.
fn has_error_status(span: &Span<'_>) -> bool {
    span.attributes.iter().any(|(key, value)| **key == *b"otel.status_code" && **value == *b"ERROR")
}

/// Jaeger's `refType`, which is empty for a link of OTLP, and the ids of the other span.
type Reference<'a> = (&'a [u8], TraceId, u64);

fn reference(object: Value<'_>) -> Reference<'_> {
    let mut reference = Reference::default();
    for (key, value) in object.members() {
        match &*key {
            b"refType" => reference.0 = value.bytes,
            b"traceID" | b"traceId" | b"trace_id" => reference.1 = id(&value.text()),
            b"spanID" | b"spanId" | b"span_id" => reference.2 = id(&value.text())[1],
            _ => {}
        }
    }
    reference
}

/// Jaeger's parent is the first `CHILD_OF` within the trace, or else the first `FOLLOWS_FROM` within it.
fn take_parent(span: &mut Span<'_>, mut references: Vec<Reference<'_>>) {
    let first = |kind: &[u8]| references.iter().position(|it| it.0 == kind && it.1[1] == span.trace[1]);
    if let Some(position) = first(b"CHILD_OF").or(first(b"FOLLOWS_FROM")) {
        let (kind, _, parent) = references.remove(position);
        (span.parent, span.only_follows) = (parent, kind != b"CHILD_OF");
    }
    span.references.extend(references.into_iter().map(|(_, trace, id)| (trace, id)));
}

/// Reads a list of objects with a `key` and a `value`. OTLP wraps the value in an object that names its type.
#[inline]
pub fn attributes<'a>(cursor: &mut Cursor<'a>, all: &mut Vec<(Text<'a>, Text<'a>)>) -> Result<(), Stop> {
    if !cursor.enter(b'[')? {
        return Ok(());
    }
    while cursor.has_element()? {
        let (mut name, mut value) = (Value::default(), Value::default());
        // Most attributes are written in exactly this way, which spares the search for the ends of three keys.
        if cursor.pass_text(br#"{"key":"#) {
            name = cursor.value(0)?;
            if cursor.pass_text(br#","value":{"stringValue":"#) || cursor.pass_text(br#","value":{"intValue":"#) {
                value = cursor.value(0)?;
                if cursor.pass_text(b"}}") {
                    all.push((name.text(), value.text()));
                    continue;
                }
                while cursor.key()?.is_some() {
                    value = cursor.value(0)?;
                }
            }
        } else if !cursor.enter(b'{')? {
            continue;
        }
        while let Some(key) = cursor.key()? {
            match key.bytes {
                b"key" => name = cursor.value(0)?,
                b"value" if cursor.is_at_object() => {
                    cursor.position += 1;
                    while cursor.key()?.is_some() {
                        value = cursor.value(0)?;
                    }
                }
                b"value" => value = cursor.value(0)?,
                _ => drop(cursor.value(0)?),
            }
        }
        all.push((name.text(), value.text()));
    }
    Ok(())
}
