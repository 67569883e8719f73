//! Events that have a time and no duration.

use crate::schema::export::Columns;
use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{
    Column, Export, FileOffset, LabelId, Nanos, RowWriter, SourceId, TRACK_COLUMNS, TimeRange, Trace, Track, TrackId,
    columns, values,
};

/// An instant, or the begin of a span that never ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstantEvent {
    /// When it happened.
    pub time: Nanos,
    /// The track that it is on.
    pub track: TrackId,
    /// The event's name and category.
    pub label: LabelId,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
}

impl TableEntry for InstantEvent {
    fn source(&self, tracks: &[Track]) -> SourceId {
        tracks[self.track.index()].source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        (self.track, self.label) = (ids.track(self.track), ids.label(self.label));
    }

    fn shift_times(&mut self, by: Nanos) {
        self.time += by;
    }

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::once(TimeRange::at(self.time))
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        filter.keeps_time(self.time, Some(self.file_offset))
    }
}

pub const COLUMNS: [Columns; 2] = [TRACK_COLUMNS, columns!(name: Text, category: Text, time_ns: Int)];
pub const EXPORTS: &[Export] =
    &[Export { name: "instants", columns: COLUMNS, write_rows: |trace, out| write_rows(trace, &trace.instants, out) }];

pub fn write_rows(trace: &Trace, instants: &Column<InstantEvent>, out: &mut dyn RowWriter) -> std::io::Result<()> {
    instants.iter().try_for_each(|instant| {
        let leading = trace.track_values(trace.track(instant.track), instant.file_offset.source());
        out.row(&leading, &values![trace.name_of(instant.label), trace.category_of(instant.label), instant.time])
    })
}
