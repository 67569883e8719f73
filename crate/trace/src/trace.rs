//! The assembled trace.

use crate::tables::with_tables;
use crate::{
    Arguments, Column, LabelId, Labels, Names, Nanos, Problems, Source, SpanId, Spans, TimeRange, Track, TrackId,
    TrackKind,
};

macro_rules! define_trace {
    ($($(#[$doc:meta])* $table:ident: $entry:ident in $in_fragment:ident => $in_trace:ident,)*) => {
        /// Everything that was read, sorted, paired and nested. Times count from the trace's origin.
        #[derive(Debug, Default)]
        pub struct Trace {
            /// The files, by [`crate::SourceId`].
            pub sources: Vec<Source>,
            /// Every string.
            pub names: Names,
            /// Every pair of name and category.
            pub labels: Labels,
            /// The tracks, by [`TrackId`].
            pub tracks: Vec<Track>,
            /// Finished spans.
            pub spans: Spans,
            $($(#[$doc])* pub $table: $in_trace<crate::$entry>,)*
            /// What waited for what.
            pub links: Column<crate::SpanLink>,
            /// The spans of distributed traces, as trees.
            pub requests: crate::Requests,
            /// For each track, each change of its state in order. It is empty if the trace has no wake-ups.
            pub run_states: Vec<Vec<(Nanos, crate::RunState)>>,
            /// The arguments that were asked for.
            pub arguments: Arguments,
            /// What was skipped, repaired or left unread.
            pub problems: Problems,
            /// The time from the first event to the last.
            pub duration: Nanos,
            /// Whether some files share no clock and were each made to start at zero. The duration is then no wall time.
            pub is_placed_by_guess: bool,
        }
    };
}
with_tables!(define_trace);

impl Trace {
    /// The time range of the whole trace.
    pub fn range(&self) -> TimeRange {
        TimeRange { start: Nanos::ZERO, end: self.duration }
    }

    /// The track with this id.
    pub fn track(&self, id: TrackId) -> &Track {
        &self.tracks[id.index()]
    }

    /// The track that a span is on.
    pub fn track_of(&self, span: SpanId) -> &Track {
        self.track(self.track_id_of(span))
    }

    /// The id of the track that a span is on.
    pub fn track_id_of(&self, span: SpanId) -> TrackId {
        TrackId::new(self.tracks.partition_point(|track| track.spans.end <= span.index()))
    }

    /// The tracks of one kind.
    pub fn tracks_of(&self, kind: TrackKind) -> impl Iterator<Item = (TrackId, &Track)> {
        let tracks = self.tracks.iter().enumerate().filter(move |(_, track)| track.key.kind == kind);
        tracks.map(|(index, track)| (TrackId::new(index), track))
    }

    /// A label's name.
    pub fn name_of(&self, label: LabelId) -> &str {
        &self.names[self.labels[label].name]
    }

    /// A label's category.
    pub fn category_of(&self, label: LabelId) -> &str {
        &self.names[self.labels[label].category]
    }
}
