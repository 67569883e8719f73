//! The events of kernel and .NET traces, listed by name.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, NameId, Nanos, PackedColumn, SOURCE_COLUMNS, SourceId, TimeRange, Track, columns, values};

/// The events of one name in one file.
#[derive(Debug, Default)]
pub struct Events {
    /// The file.
    pub source: SourceId,
    /// The name that the events share.
    pub name: NameId,
    /// The times of the events that have a time, in no promised order.
    pub times: PackedColumn<Nanos, 1>,
    /// How many events have no time.
    pub untimed: u64,
}

impl TableEntry for Events {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        self.name = ids.name(self.name);
    }

    fn shift_times(&mut self, by: Nanos) {
        self.times.add_to_field(0, by.0);
    }

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        self.times.iter().map(TimeRange::at)
    }

    fn extent(&self) -> Option<TimeRange> {
        None
    }

    /// An event with a stray time loses its time, and stays in the count.
    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        let count = self.times.len();
        self.times.retain_mut(|time| filter.keeps_underlying(TimeRange::at(*time)));
        self.untimed += (count - self.times.len()) as u64;
        true
    }
}

pub const EXPORTS: &[Export] = &[Export {
    name: "events",
    columns: [SOURCE_COLUMNS, columns!(name: Text, time_ns: Int)],
    write_rows: |trace, out| {
        trace.events.iter().try_for_each(|events| {
            let (leading, name) = (trace.source_values(events.source), &trace.names[events.name]);
            let mut times = events.times.iter().map(Some).chain((0..events.untimed).map(|_| None));
            times.try_for_each(|time| out.row(&leading, &values![name, time]))
        })
    },
}];
