//! The spans of distributed traces as their files have them, and the requests that assembling makes of them.

use std::ops::Range;

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Column, Export, FileOffset, LabelId, NameId, Nanos, SOURCE_COLUMNS, SourceId, SpanId, TimeRange, Track};
use crate::{columns, values};

/// The upper and the lower half of a trace id. Some formats drop the upper half.
pub type TraceId = [u64; 2];

/// Keys with their values.
pub type Attributes = Box<[(NameId, AttributeValue)]>;

/// What is kept of an attribute's value. A key that takes many values keeps only their magnitudes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributeValue {
    /// The value itself.
    Text(NameId),
    /// How many binary digits a whole number has.
    Magnitude(u8),
    /// Nothing.
    Dropped,
}

impl AttributeValue {
    /// The value itself, if it is kept.
    pub fn text(self) -> Option<NameId> {
        if let AttributeValue::Text(text) = self { Some(text) } else { None }
    }

    /// How many binary digits the whole number in `text` has. A number of ten or more digits is an id or a date.
    #[inline]
    pub fn magnitude_of(text: &[u8]) -> Option<u8> {
        let add = |number: u32, byte: &u8| byte.is_ascii_digit().then(|| 10 * number + u32::from(byte - b'0'));
        let number = matches!(text.len(), 1..10).then_some(text)?.iter().try_fold(0, add)?;
        Some((u32::BITS - number.leading_zeros()) as u8)
    }
}

/// Which side of a call a span is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum SpanKind {
    #[default]
    Internal,
    Server,
    Client,
    Producer,
    Consumer,
}

impl SpanKind {
    /// Every kind, with its name.
    pub const NAMED: [(SpanKind, &str); 5] = [
        (SpanKind::Internal, "internal"),
        (SpanKind::Server, "server"),
        (SpanKind::Client, "client"),
        (SpanKind::Producer, "producer"),
        (SpanKind::Consumer, "consumer"),
    ];
}

/// What a span of a request has beside its name and its times.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpanFacts {
    /// The span's id, or 0.
    pub id: u64,
    /// The position of its [`Attributes`].
    pub attributes: u32,
    /// The position of the [`Attributes`] of the process that recorded it, such as its host and its version.
    pub resource: u32,
    /// What a client span asks for, or the route of a server span that is named only by its method. Each id is `N`.
    pub subject: NameId,
    /// Which side of a call it is.
    pub kind: SpanKind,
    /// Whether it ended with an error.
    pub is_error: bool,
}

impl SpanFacts {
    /// The key under which the message of an error's status is kept among the attributes.
    pub const STATUS_MESSAGE: &str = "otel.status_description";
    /// The keys under which a database's client records its statement. The newest convention comes first.
    pub const STATEMENT_KEYS: [&str; 3] = ["db.query.text", "db.statement", "sql.query"];
}

/// A span whose parent is known only by its id.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoggedSpan {
    /// The trace that it is in.
    pub trace: TraceId,
    /// Its parent's id, or 0.
    pub parent: u64,
    /// When it ran.
    pub range: TimeRange,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
    /// Its name, with its service as the category.
    pub label: LabelId,
    /// In Zipkin, a hash of its service and a hash of its whole endpoint.
    pub endpoint: [u32; 2],
    /// Whether it is the server's half of a call whose two sides have one id.
    pub is_shared: bool,
    /// Whether its parent does not wait for it.
    pub only_follows: bool,
    /// The rest.
    pub facts: SpanFacts,
}

/// The spans of one file. Assembling moves them into the spans table and into [`Requests`].
#[derive(Debug, Default)]
pub struct RequestLog {
    /// The file.
    pub source: SourceId,
    /// The spans, in file order.
    pub spans: Column<LoggedSpan>,
    /// The references other than parents: the referring span's record, and the ids of the other span.
    pub references: Vec<(FileOffset, TraceId, u64)>,
    /// The distinct sets of attributes.
    pub attributes: Vec<Attributes>,
}

impl TableEntry for RequestLog {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        for span in self.spans.iter_mut() {
            (span.label, span.facts.subject) = (ids.label(span.label), ids.name(span.facts.subject));
        }
        for (key, value) in self.attributes.iter_mut().flatten() {
            *key = ids.name(*key);
            if let AttributeValue::Text(text) = value {
                *text = ids.name(*text);
            }
        }
    }

    // No log is left by the time that clocks are aligned.
    fn shift_times(&mut self, _: Nanos) {}

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        self.spans.iter().map(|span| span.range)
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        self.spans.retain_mut(|span| filter.keeps_record(span.range, Some(span.file_offset)));
        true
    }
}

/// The spans of all files as trees. Each tree is a stretch of the spans table, with parents before their children.
#[derive(Debug, Default)]
pub struct Requests {
    /// Each span that no other span waits for, with all below it.
    pub all: Vec<Request>,
    /// The distinct sets of attributes.
    pub attributes: Vec<Attributes>,
    pub(crate) members: Column<Member>,
    pub(crate) first_row: usize,
}

/// One tree of spans.
#[derive(Clone, Debug)]
pub struct Request {
    /// The trace that it is a part of.
    pub trace: TraceId,
    /// Its rows of the spans table. The first is its root.
    pub rows: Range<usize>,
}

/// A span's place in its request.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// The span that waits for it.
    pub parent: Option<SpanId>,
    /// Its start and its end on the critical path, counted from the start of its request. A skewed clock is corrected,
    /// and the span is cut to its parent.
    pub on_path: TimeRange,
    /// What its file says.
    pub facts: SpanFacts,
}

impl Request {
    /// The span that no other span waits for.
    pub fn root(&self) -> SpanId {
        SpanId::new(self.rows.start)
    }

    /// The trace id in hexadecimal, as tracing systems show it.
    pub fn trace_id(&self) -> String {
        match self.trace {
            [0, low] => format!("{low:016x}"),
            [high, low] => format!("{high:016x}{low:016x}"),
        }
    }
}

impl Requests {
    /// The span in a row of some request.
    #[inline]
    pub fn member(&self, row: usize) -> &Member {
        &self.members[row - self.first_row]
    }

    /// The position of the request that a span is in.
    pub fn position_of(&self, span: SpanId) -> Option<usize> {
        let position = self.all.partition_point(|request| request.rows.end <= span.index());
        self.all.get(position).filter(|request| request.rows.contains(&span.index())).map(|_| position)
    }
}

pub const EXPORTS: &[Export] = &[Export {
    name: "requests",
    columns: [
        SOURCE_COLUMNS,
        columns!(id: Int, parent_id: Int, root_id: Int, trace_id: Text, span_id: Text, kind: Text, subject: Text,
            is_error: Bool),
    ],
    write_rows: |trace, out| {
        for request in &trace.requests.all {
            let trace_id = request.trace_id();
            for row in request.rows.clone() {
                let Member { parent, facts, .. } = *trace.requests.member(row);
                let span_id = if facts.id == 0 { String::new() } else { format!("{:016x}", facts.id) };
                let (kind, subject) = (SpanKind::NAMED[facts.kind as usize].1, &trace.names[facts.subject]);
                let (parent, root) = (parent.map(SpanId::index), request.rows.start);
                let leading = trace.source_values(trace.spans.file_offset(SpanId::new(row)).source());
                out.row(&leading, &values![row, parent, root, &*trace_id, &*span_id, kind, subject, facts.is_error])?;
            }
        }
        Ok(())
    },
}];
