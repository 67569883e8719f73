//! Links, which say what waited for what.

use crate::{Export, LabelId, Nanos, SOURCE_COLUMNS, SpanId, Trace, TrackId, columns, values};

/// Why one thing waits for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LinkKind {
    /// A span of a request calls another, and waits for its end.
    Child,
    /// A span of a request refers to another that it does not wait for.
    Follows,
    /// A span posts work that another takes up.
    Flow,
    /// A call starts work on a GPU.
    Launch,
    /// A call or a stream waits for work on a GPU.
    Sync,
    /// A step of a build gives another step the last thing that it lacked.
    Unblock,
    /// A thread wakes another.
    Wake,
}

impl LinkKind {
    /// The name in reports and exports.
    pub fn name(self) -> &'static str {
        ["child", "follows", "flow", "launch", "sync", "unblock", "wake"][self as usize]
    }
}

/// What a link leaves or arrives at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    /// A finished span.
    Span(SpanId),
    /// A row of the instants.
    Instant(u32),
    /// A row of the unfinished spans.
    Unfinished(u32),
    /// A thread, whatever it is doing.
    Thread(TrackId),
}

/// A link leaves one place at one time and arrives at another, no earlier. The time between is its wait.
#[derive(Clone, Copy, Debug)]
pub struct SpanLink {
    /// The cause.
    pub from: Anchor,
    /// The effect.
    pub to: Anchor,
    /// When it leaves the cause.
    pub leaves: Nanos,
    /// When it arrives at the effect.
    pub arrives: Nanos,
    /// Why the effect waits.
    pub kind: LinkKind,
    /// Whether it was worked out from times, and not recorded.
    pub is_inferred: bool,
}

impl SpanLink {
    /// A recorded link.
    pub fn new(kind: LinkKind, (from, leaves): (Anchor, Nanos), (to, arrives): (Anchor, Nanos)) -> SpanLink {
        SpanLink { from, to, leaves, arrives, kind, is_inferred: false }
    }

    /// The time from its leaving to its arrival.
    pub fn wait(&self) -> Nanos {
        self.arrives - self.leaves
    }
}

impl Anchor {
    /// The span, if it is a finished one.
    pub fn span(self) -> Option<SpanId> {
        if let Anchor::Span(id) = self { Some(id) } else { None }
    }

    /// The track that it is on.
    pub fn track(self, trace: &Trace) -> TrackId {
        match self {
            Anchor::Span(id) => trace.track_id_of(id),
            Anchor::Instant(row) => trace.instants[row as usize].track,
            Anchor::Unfinished(row) => trace.unfinished[row as usize].track,
            Anchor::Thread(thread) => thread,
        }
    }

    /// Its label and its start. A thread has neither.
    pub fn label_and_start(self, trace: &Trace) -> Option<(LabelId, Nanos)> {
        let event = match self {
            Anchor::Span(id) => return Some((trace.spans.get(id).label, trace.spans.get(id).start)),
            Anchor::Instant(row) => trace.instants[row as usize],
            Anchor::Unfinished(row) => trace.unfinished[row as usize],
            Anchor::Thread(_) => return None,
        };
        Some((event.label, event.time))
    }

    /// The name of its span, its instant or its thread.
    pub fn name(self, trace: &Trace) -> &str {
        match self.label_and_start(trace) {
            Some((label, _)) => trace.name_of(label),
            None => &trace.names[trace.track(self.track(trace)).name.unwrap_or_default()],
        }
    }
}

pub const EXPORT: Export = Export {
    name: "links",
    columns: [
        SOURCE_COLUMNS,
        columns!(kind: Text, from_id: Int, from_name: Text, from_tid: Text, to_id: Int, to_name: Text, to_tid: Text,
            leaves_ns: Int, arrives_ns: Int, is_inferred: Bool),
    ],
    write_rows: |trace, out| {
        trace.links.iter().try_for_each(|link| {
            let end = |it: Anchor| {
                (it.span().map(SpanId::index), it.name(trace), &trace.names[trace.track(it.track(trace)).key.tid])
            };
            let (from, to, source) = (end(link.from), end(link.to), trace.track(link.to.track(trace)).source);
            let row = values![
                link.kind.name(),
                from.0,
                from.1,
                from.2,
                to.0,
                to.1,
                to.2,
                link.leaves,
                link.arrives,
                link.is_inferred
            ];
            out.row(&trace.source_values(source), &row)
        })
    },
};
