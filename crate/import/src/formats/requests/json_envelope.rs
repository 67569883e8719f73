//! Finds the spans in whatever a producer has wrapped them in, and says whose they are.

use tracedrop_trace::{Fragment, Names, ProblemKind};

use super::json_spans;
use super::recorder::Recorder;
use super::span::{Span, Text};
use crate::ImportError;
use crate::format::{Importer, Input};
use crate::parse::json::walk::{End, Visitor, Walker};
use crate::parse::json::{Cursor, Stop, Value};

pub const TRUNCATED: ProblemKind = ProblemKind::truncated(
    "The file is cut short. Every whole span before the cut was read; whatever followed is missing.",
);
const DAMAGED: ProblemKind = ProblemKind::damaged(
    "Parts of the file are not valid JSON. Each was skipped up to the next line that starts a document.",
);
const PARTIAL: ProblemKind =
    ProblemKind::lost("partial_trace", "partial traces", "The server says that it sent only a part of a trace.");
const OTHER_SIGNALS: ProblemKind = ProblemKind::unread("unread_signals", "The file's logs and metrics are not read.");

const ZIPKIN_1: &str = "is in version 1 of Zipkin's format; download it again from /api/v2";

/// What an open container is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A request body, an answer of a server, or one trace of Jaeger.
    Document,
    Documents,
    Resources,
    Resource,
    Scopes,
    Scope,
    Spans,
}

struct Envelope {
    recorder: Recorder,
    places: Vec<Place>,
    /// Whether the container that is about to open is an object.
    is_object: bool,
    refusal: Option<&'static str>,
    /// An empty list that is lent to each span, so that no span allocates.
    room: Vec<(Text<'static>, Text<'static>)>,
}

pub fn importer(format: &'static str, input: &Input<'_>) -> Box<dyn Importer> {
    let envelope = Envelope {
        recorder: Recorder::new(format, input),
        places: Vec::new(),
        is_object: false,
        refusal: None,
        room: Vec::new(),
    };
    Box::new(Feeder { walker: Walker::of_sequence(input.offset), envelope, unused: Names::default() })
}

impl Visitor for Envelope {
    #[inline]
    fn read_whole(&mut self, key: &[u8], cursor: &mut Cursor<'_>, offset: u64) -> Result<bool, Stop> {
        self.is_object = cursor.is_at_object();
        match (self.places.last().filter(|_| self.is_object), key) {
            (Some(Place::Spans), _) => {
                let mut span = Span { attributes: std::mem::take(&mut self.room), ..Span::default() };
                json_spans::read_span(cursor, &mut span)?;
                self.refusal = self.refusal.or(span.is_zipkin_1.then_some(ZIPKIN_1));
                self.recorder.add(&mut span, offset);
                // Collecting keeps the list's memory, and gives it a new lifetime.
                span.attributes.clear();
                self.room = span.attributes.into_iter().map(|_| Default::default()).collect();
            }
            (Some(Place::Resource), b"resource") => {
                let (list, mut attributes) = (cursor.value(0)?.member("attributes"), Vec::new());
                json_spans::attributes(&mut Cursor::at(list.bytes, 0), &mut attributes).ok();
                self.recorder.describe_owner(b"", None, &attributes);
            }
            (Some(Place::Document), b"processes") => {
                for (id, process) in cursor.value(0)?.members() {
                    let mut attributes = Vec::new();
                    json_spans::attributes(&mut Cursor::at(process.member("tags").bytes, 0), &mut attributes).ok();
                    self.recorder.describe_owner(&id, Some(&process.member("serviceName").text()), &attributes);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn open(&mut self, key: &[u8]) -> bool {
        let place = match (self.places.last(), key) {
            (None | Some(Place::Documents), _) if self.is_object => Place::Document,
            (None | Some(Place::Spans), _) | (Some(Place::Document | Place::Scope), b"spans") => Place::Spans,
            (Some(Place::Document), b"trace" | b"result") => Place::Document,
            (Some(Place::Document), b"data") => Place::Documents,
            (Some(Place::Document), b"resourceSpans" | b"resource_spans" | b"batches") => Place::Resources,
            (Some(Place::Resources), _) => Place::Resource,
            (Some(Place::Resource), b"scopeSpans" | b"scope_spans" | b"instrumentationLibrarySpans") => Place::Scopes,
            (Some(Place::Scopes), _) => Place::Scope,
            (Some(Place::Document), b"resourceLogs" | b"resourceMetrics" | b"resourceProfiles") => {
                self.recorder.fragment.problems.record(&OTHER_SIGNALS, None);
                return false;
            }
            _ => return false,
        };
        self.places.push(place);
        true
    }

    fn value(&mut self, key: &[u8], value: Value<'_>, _: &mut Names) {
        if key == b"status" && value.bytes == b"PARTIAL" {
            self.recorder.fragment.problems.record(&PARTIAL, None);
        }
    }

    fn close(&mut self) {
        if matches!(self.places.pop(), Some(Place::Resource | Place::Document)) || self.places.is_empty() {
            self.recorder.assign_owners();
        }
    }

    fn abandon(&mut self, offset: u64) {
        self.places.clear();
        self.recorder.assign_owners();
        let fragment = &mut self.recorder.fragment;
        fragment.problems.record(&DAMAGED, fragment.file_offset(offset));
    }
}

struct Feeder {
    walker: Walker,
    envelope: Envelope,
    /// The envelope has the fragment, and so its own names.
    unused: Names,
}

impl Importer for Feeder {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        self.walker.push(chunk, &mut self.envelope, &mut self.unused);
        self.envelope.refusal.map_or(Ok(()), |refusal| Err(ImportError::Unusable(refusal.to_owned())))
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let end = self.walker.finish(&mut self.envelope, &mut self.unused);
        self.push(&[])?;
        let (fragment, offset) = (&mut self.envelope.recorder.fragment, self.walker.offset);
        match end {
            End::Whole => {}
            End::Cut | End::Damaged => fragment.problems.record(&TRUNCATED, fragment.file_offset(offset)),
            End::PastLimit(what) => return Err(ImportError::PastLimit { what, offset }),
        }
        self.envelope.recorder.finish()
    }
}
