//! OTLP in protobuf: request bodies end to end, each with or without the collector's length prefix.

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_trace::{Fragment, ProblemKind, SpanKind, TraceId};

use super::recorder::Recorder;
use super::span::{Span, Text};
use crate::ImportError;
use crate::parse::binary::{Bytes, Framed, RecordReader};
use crate::parse::protobuf::{Field, fields};

const DAMAGED: ProblemKind = ProblemKind::damaged("Messages are not valid protobuf. The rest of each was skipped.");

/// The tag of `resourceSpans`. No length prefix starts with it, since that length would be over 160 MB.
const RESOURCE_SPANS: u8 = 0x0a;
const PREFIX_BYTES: usize = 4;

/// The content of the first field with a number, of which the bytes may hold only the start.
fn start_of(message: &[u8], number: u64) -> Option<&[u8]> {
    let mut all = fields(message);
    if let Some(field) = all.by_ref().find(|field| field.number == number) {
        return field.bytes;
    }
    let mut rest = Bytes(all.rest());
    (rest.varint()? == number * 8 + 2).then(|| rest.varint()).flatten().map(|_| rest.0)
}

/// Perfetto's files start with the same byte, so this looks for a span's ids, or for a resource that names its service.
pub fn starts(bytes: &[u8]) -> bool {
    let body = if bytes.first() == Some(&RESOURCE_SPANS) { bytes } else { Bytes(bytes).at(PREFIX_BYTES).0 };
    let Some(resource) = start_of(body, 1).filter(|_| body[0] == RESOURCE_SPANS) else { return false };
    let span = start_of(resource, 2).and_then(|scope| start_of(scope, 2)).unwrap_or_default();
    let has_ids = [1, 2].map(|number| start_of(span, number).map(<[u8]>::len)) == [Some(16), Some(8)];
    let mut attributes = fields(start_of(resource, 1).unwrap_or_default()).all(1);
    has_ids || attributes.any(|attribute| attribute.fields().bytes(1) == b"service.name")
}

pub struct Reader(pub Recorder);

impl RecordReader for Reader {
    const CUT: ProblemKind =
        ProblemKind::truncated("The file is cut short. Its last batch of spans is missing, with whatever followed.");

    fn read(&mut self, bytes: Bytes<'_>, offset: u64) -> Framed {
        if bytes.0[0] != RESOURCE_SPANS {
            return match bytes.0.get(..=PREFIX_BYTES) {
                None => Framed::Needs(PREFIX_BYTES as u64 + 1),
                Some([.., RESOURCE_SPANS] | [0, 0, 0, 0, _]) => Framed::Read(PREFIX_BYTES),
                Some(_) => Framed::Broken,
            };
        }
        let mut rest = bytes.at(1);
        let Some(length) = rest.varint() else {
            return if bytes.0.len() > 10 { Framed::Broken } else { Framed::Needs(0) };
        };
        let header = bytes.0.len() - rest.0.len();
        match rest.take(length) {
            Some(message) => {
                self.take_resource(message.0, offset + header as u64);
                Framed::Read(header + message.0.len())
            }
            None => Framed::Needs(length.saturating_add(header as u64)),
        }
    }

    fn finish(self) -> Result<Vec<Fragment>, ImportError> {
        self.0.finish()
    }
}

impl Reader {
    fn take_resource(&mut self, message: &[u8], offset: u64) {
        let (mut parts, mut is_whole) = (fields(message), true);
        for part in parts.by_ref() {
            match part.number {
                1 => self.0.describe_owner(b"", None, &part.fields().all(1).map(attribute).collect_vec()),
                // The spans of a scope were field 1000 for a while.
                2 | 1000 => {
                    let mut scope = part.fields();
                    while let (start, Some(field)) = (scope.rest().as_ptr().addr(), scope.next()) {
                        match (field.number == 2).then(|| span(field.text())) {
                            Some(Some(mut span)) => {
                                self.0.add(&mut span, offset + (start - message.as_ptr().addr()) as u64)
                            }
                            Some(None) => is_whole = false,
                            None => {}
                        }
                    }
                    is_whole &= scope.is_whole();
                }
                _ => {}
            }
        }
        if !is_whole || !parts.is_whole() {
            self.0.fragment.problems.record(&DAMAGED, self.0.fragment.file_offset(offset));
        }
        self.0.assign_owners();
    }
}

fn id(bytes: &[u8]) -> TraceId {
    let bits = bytes.iter().fold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
    [(bits >> 64) as u64, bits as u64]
}

pub fn span(message: &[u8]) -> Option<Span<'_>> {
    let (mut span, mut all) = (Span::default(), fields(message));
    for field in all.by_ref() {
        match field.number {
            1 => span.trace = id(field.text()),
            2 => span.id = id(field.text())[1],
            4 => span.parent = id(field.text())[1],
            5 => span.name = field.text().into(),
            6 => {
                span.kind =
                    SpanKind::NAMED.get((field.value as usize).wrapping_sub(1)).map_or(SpanKind::Internal, |it| it.0)
            }
            7 => span.start = field.value.try_into().ok(),
            8 => span.end = field.value.try_into().ok(),
            9 => span.attributes.push(attribute(field)),
            13 => span.references.push((id(field.fields().bytes(1)), id(field.fields().bytes(2))[1])),
            15 => {
                (span.is_error, span.status_message) =
                    (field.fields().value(3) == Some(2), field.fields().bytes(2).into())
            }
            _ => {}
        }
    }
    all.is_whole().then_some(span)
}

fn attribute(field: Field<'_>) -> (Text<'_>, Text<'_>) {
    (field.fields().bytes(1).into(), value(field.fields().bytes(2), true))
}

/// An `AnyValue` as text. A list within a list is left out.
fn value(message: &[u8], is_outermost: bool) -> Text<'_> {
    let Some(field) = fields(message).next() else { return Cow::default() };
    let text = match field.number {
        1 => return field.text().into(),
        2 => (field.value != 0).to_string(),
        3 => (field.value as i64).to_string(),
        4 => f64::from_bits(field.value).to_string(),
        5 if is_outermost => field.fields().all(1).map(|it| Bytes(&value(it.text(), false)).text()).join(", "),
        _ => "…".to_owned(),
    };
    text.into_bytes().into()
}
