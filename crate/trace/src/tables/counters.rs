//! Values that change over time, such as the size of a heap.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, NameId, Nanos, Order, SourceId, TRACK_COLUMNS, TimeRange, Track, TrackId, columns, values};

/// The series of a JVM's own share of its machine's CPUs, in percent.
pub const JVM_LOAD: &str = "JVM";
/// The series of the number of a JVM's live threads.
pub const JVM_THREADS: &str = "live Java threads";
/// The series that counts the exceptions that a JVM has created since its start.
pub const JVM_EXCEPTIONS: &str = "throwables";

/// The samples of one counter series.
#[derive(Clone, Debug)]
pub struct Counter {
    /// The process that it belongs to.
    pub track: TrackId,
    /// Series with one name belong in one chart.
    pub name: NameId,
    /// What this series measures.
    pub series: NameId,
    /// Times and finite values. In a trace they are in time order.
    pub samples: Vec<(Nanos, f64)>,
}

impl TableEntry for Counter {
    fn source(&self, tracks: &[Track]) -> SourceId {
        tracks[self.track.index()].source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        (self.track, self.name, self.series) = (ids.track(self.track), ids.name(self.name), ids.name(self.series));
    }

    fn shift_times(&mut self, by: Nanos) {
        self.samples.iter_mut().for_each(|(time, _)| *time += by);
    }

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        self.samples.iter().map(|&(time, _)| TimeRange::at(time))
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        self.samples.retain(|&(time, _)| filter.keeps_time(time, None));
        !self.samples.is_empty()
    }
}

/// Joins the parts of each series that lies in several files of one group, and puts all samples in time order.
#[inline(never)]
pub fn join_series(counters: &mut Vec<Counter>) {
    let mut indices = rustc_hash::FxHashMap::default();
    for part in std::mem::take(counters) {
        let index = *indices.entry((part.track, part.name, part.series)).or_insert(counters.len());
        match counters.get_mut(index) {
            Some(known) => known.samples.extend(part.samples),
            None => counters.push(part),
        }
    }
    counters.iter_mut().for_each(|counter| counter.samples.order_by_key(|&(time, _)| time));
}

pub const EXPORTS: &[Export] = &[Export {
    name: "counters",
    columns: [TRACK_COLUMNS, columns!(name: Text, series: Text, time_ns: Int, value: Float)],
    write_rows: |trace, out| {
        trace.counters.iter().try_for_each(|counter| {
            let (track, name, series) =
                (trace.track(counter.track), &trace.names[counter.name], &trace.names[counter.series]);
            let leading = trace.track_values(track, track.source);
            counter.samples.iter().try_for_each(|&(time, value)| out.row(&leading, &values![name, series, time, value]))
        })
    },
}];
