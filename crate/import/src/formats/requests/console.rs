//! The spans that the console exporter of OpenTelemetry for Python prints among the program's own output. A span may
//! start in the middle of a line, such as that of a progress bar.

use memchr::memmem;
use tracedrop_trace::{Fragment, ProblemKind};

use super::MAX_SPAN_BYTES;
use super::json_envelope::TRUNCATED;
use super::recorder::Recorder;
use super::span::{Span, Text, id, kind};
use crate::ImportError;
use crate::format::{Importer, Input, Start};
use crate::parse::dates::iso_time;
use crate::parse::json::{Cursor, Value};
use crate::parse::lines::OTHER_OUTPUT;
use crate::parse::scan::Scan;

const DAMAGED: ProblemKind =
    ProblemKind::damaged("Spans are not valid JSON or are larger than 1 MB, and were skipped.");
/// The second and the third line of a span start in this way.
const NAME: &[u8] = b"\n    \"name\": ";
const CONTEXT: &[u8] = b"\n    \"context\": {";
const END: &[u8] = b"\n}";
/// The brace, and perhaps spaces and a carriage return, come before the name.
const BEFORE_NAME: usize = 16;

pub fn starts_here(start: &Start<'_>) -> bool {
    let mut later = start.bytes.split(|&byte| byte == b'\n').skip(1);
    start.line().trim_ascii_end().ends_with(b"{")
        && [NAME, CONTEXT].iter().all(|prefix| later.next().is_some_and(|line| line.starts_with(&prefix[1..])))
}

pub struct Feeder {
    recorder: Recorder,
    /// The bytes that may belong to a span whose end has not come.
    held: Vec<u8>,
    /// Where they start.
    offset: u64,
    /// Where the other output since the last span starts.
    other_output: Option<u64>,
}

impl Feeder {
    pub fn new(format: &'static str, input: &Input<'_>) -> Feeder {
        Feeder { recorder: Recorder::new(format, input), held: Vec::new(), offset: input.offset, other_output: None }
    }

    fn report(&mut self, kind: &'static ProblemKind, offset: u64) {
        let fragment = &mut self.recorder.fragment;
        fragment.problems.record(kind, fragment.file_offset(offset));
    }

    fn pass(&mut self, other: &[u8]) -> usize {
        let first = other.iter().position(|byte| !byte.is_ascii_whitespace());
        self.other_output = self.other_output.or(first.map(|at| self.offset + at as u64));
        other.len()
    }

    fn report_other_output(&mut self) {
        self.other_output.take().into_iter().for_each(|offset| self.report(&OTHER_OUTPUT, offset));
    }

    /// Reads a span or some other output, and says how long that is. It is 0 if more bytes are needed.
    fn step(&mut self, bytes: &[u8]) -> usize {
        let Some(name) = memmem::find(bytes, NAME) else {
            return self.pass(&bytes[..bytes.len().saturating_sub(NAME.len() + BEFORE_NAME)]);
        };
        match bytes[..name].trim_ascii_end() {
            [b'{'] => {}
            [other @ .., b'{'] => return self.pass(other),
            _ => return self.pass(&bytes[..=name]),
        }
        let bytes = &bytes[..bytes.len().min(MAX_SPAN_BYTES as usize)];
        // A program that is killed leaves a part of a span, and its next run may append to the file.
        let next = memmem::find(&bytes[name + 1..], NAME).map(|at| name + 1 + at);
        let end = memmem::find(&bytes[..next.unwrap_or(bytes.len())], END).map(|at| at + END.len());
        let is_too_long = bytes.len() == MAX_SPAN_BYTES as usize;
        let next = next.map(|next| next.saturating_sub(BEFORE_NAME).max(name + 1));
        let Some(length) = end.or(next).or(is_too_long.then_some(bytes.len())) else { return 0 };
        self.report_other_output();
        match Cursor::at(&bytes[..length], 0).value(0).ok().and_then(read) {
            Some((mut span, resource)) => {
                self.recorder.add(&mut span, self.offset);
                self.recorder.describe_owner(b"", None, &resource);
                self.recorder.assign_owners();
            }
            None if memmem::find(&bytes[..length], b"\"span_id\"").is_some() => self.report(&DAMAGED, self.offset),
            None => self.other_output = Some(self.offset),
        }
        length
    }
}

impl Importer for Feeder {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        let (mut held, mut used) = (std::mem::take(&mut self.held), 0);
        held.extend_from_slice(chunk);
        while let length @ 1.. = self.step(&held[used..]) {
            (used, self.offset) = (used + length, self.offset + length as u64);
        }
        held.drain(..used);
        self.held = held;
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let rest = std::mem::take(&mut self.held);
        match memmem::find(&rest, NAME) {
            Some(_) => self.report(&TRUNCATED, self.offset),
            None => drop(self.pass(&rest)),
        }
        self.report_other_output();
        self.recorder.finish()
    }
}

/// The span and the attributes of its resource. `None` for any other object.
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
